"""Whether a transform can stand in for a step's own, for one run."""

from collections.abc import Iterator, Mapping
from typing import Any

from phaser.errors import listing, suggestion
from phaser.graph.errors import GraphOverrideError, GraphTypeError
from phaser.graph.hints import name_of
from phaser.graph.node import Node
from phaser.graph.phase_node import PhaseTransform, as_transform
from phaser.graph.phase_ports import PhaseInput
from phaser.graph.transforms import Transform


def replacements(
    overrides: Mapping[str, object],
    nodes: Mapping[str, Node],
    feeds: Mapping[str, Mapping[str, str]],
) -> dict[str, Transform[..., Any]]:
    checked = {}
    for name, given in overrides.items():
        if name not in nodes:
            raise GraphOverrideError(
                f"transform_overrides has the key {name!r}, which is no step's name. "
                f"The steps are {listing(nodes)}.{suggestion(str(name), nodes)}"
            )
        try:
            new = checked[name] = as_transform(given)
        except GraphTypeError as error:
            raise GraphOverrideError(f"Cannot override step {name!r}: {error}") from None
        feeders = {parameter: nodes[parent] for parameter, parent in feeds[name].items()}
        if problems := list(_differences(nodes[name].transform, new, feeders)):
            heading = f"Cannot override step {name!r} with {new.__name__!r}:"
            raise GraphOverrideError("\n  ".join([heading, *problems]))
    return checked


def _differences(
    old: Transform[..., Any], new: Transform[..., Any], feeders: Mapping[str, Node]
) -> Iterator[str]:
    if bare := [name for name in new.signature.parameters if name not in new.ports]:
        yield f"Its parameters {listing(bare)} have no annotation. Annotate them."
    elif new.inputs.keys() != old.inputs.keys():
        yield f"Its inputs are {listing(new.inputs)}. They must be {listing(old.inputs)}."
    for name, port in new.inputs.items():
        if name not in old.inputs:
            continue
        given = old.inputs[name]
        # A phase takes many types, so what counts is the one that it is fed.
        if isinstance(given, PhaseInput) and name in feeders:
            given = feeders[name].transform.output or given
        if why := given.refusal_by(port):
            yield f"Its input {name!r} takes {port}, but the step takes {given}. {why}"
        if name not in feeders and name in old.defaults and name not in new.defaults:
            yield f"Its input {name!r} is not connected, so it needs a default as the step's has."
    if not (
        old.output.same_as(new.output) if old.output and new.output else old.output is new.output
    ):
        yield f"It returns {new.output}. It must return exactly what the step does: {old.output}."
    known = {port.lookup for port in old.injected.values()}
    for name, injected in new.injected.items():
        if injected.lookup not in known:
            yield (
                f"Its parameter {name!r} injects {name_of(injected.lookup)}, which the step "
                "does not. Use only context types that the step uses."
            )
    if _writes(new) and not _writes(old):
        yield "It has a side effect, and the step has none. Add it as a step of its own."


def _writes(transform: Transform[..., Any]) -> bool:
    return transform.side_effect or (isinstance(transform, PhaseTransform) and transform.writes)

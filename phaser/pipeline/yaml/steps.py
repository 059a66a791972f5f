"""One entry of a pipeline file's `steps`, as a node."""

import glob
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from phaser.columns.base import as_list
from phaser.columns.headers import UNDECLARED
from phaser.contracts import Contract
from phaser.contracts.files.columns import columns_from_dicts
from phaser.formats.base import Request
from phaser.formats.csv import CSV
from phaser.formats.files import output_format
from phaser.formats.json import JSON_LINES
from phaser.formats.options import ReadOptions
from phaser.formats.registry import format_named
from phaser.formats.source import STANDARD_STREAM
from phaser.phase import Phase
from phaser.phase.plan import PhasePlan
from phaser.pipeline.job import DeadLetters, Feed, Node, Target
from phaser.pipeline.yaml.document import Document
from phaser.pipeline.yaml.gate_steps import GateChecks, GateColumns
from phaser.pipeline.yaml.load_checks import load_checks
from phaser.pipeline.yaml.operations import lookup_key, steps_of
from phaser.policy import ON_ERROR_COLLECT, ON_ERROR_DROP_ROW, POLICIES
from phaser.quality.entry import Entry, given
from phaser.steps import Step
from phaser.steps.contract import QualityStep

QUARANTINE = "quarantine"
# The error policies, and the other names that they have in YAML.
POLICY_NAMES = {
    **{policy: policy for policy in POLICIES},
    "fail": ON_ERROR_COLLECT,
    "skip": ON_ERROR_DROP_ROW,
}

_SHARED = ("id", "type", "description", "contract", "on_error", "max_rejected")
_KEYS = {
    "extract": ("source",),
    "transform": ("input", "columns", "undeclared", "operations", "step", "phase"),
    "load": ("input", "target", "quality_checks"),
}


class Pattern(str):
    """A path with wildcards, to be matched when the pipeline runs."""


class _Gate(NamedTuple):
    steps: list[Step]
    policy: str
    dead_letters: DeadLetters | None


def node_of(step: Entry, document: Document) -> Node:
    kind = step.choice("type", _KEYS, needed=True)
    step.only((*_SHARED, *_KEYS[kind]), f"of a step of type {kind}")
    plan = _plan(step, document)
    gate = _gate(step.child("contract"), document) if "contract" in step else None
    if gate:
        # On an extract, the contract's policy also covers lines that cannot be read.
        policy = plan.policy or (gate.policy if kind == "extract" else None)
        plan = replace(plan, steps=[*plan.steps, *gate.steps], policy=policy)
    node = Node(plan, dead_letters=gate.dead_letters if gate else None)
    if kind == "extract":
        return replace(node, feed=_feed(step, document))
    node = replace(node, input=step.text("input", needed=True))
    if kind == "transform":
        sides = list(dict.fromkeys(entry.data[lookup_key(entry)] for entry in lookups(step)))
        sources = {name: holder for name, holder in plan.sources.items() if name not in sides}
        return replace(node, plan=replace(plan, sources=sources), side_inputs=sides)
    if checks := load_checks(step):
        plan = replace(
            plan, steps=[*plan.steps, QualityStep(checks, "load_checks", dry_runs=False)]
        )
    return replace(node, plan=plan, is_final=True, target=_target(step, document))


def lookups(step: Entry) -> list[Entry]:
    return [entry.child("lookup") for entry in step.children("operations") if "lookup" in entry]


def _plan(step: Entry, document: Document) -> PhasePlan:
    name = step.text("id", needed=True)
    policy = step.choice("on_error", POLICY_NAMES)
    options = given(
        error_policy=policy and POLICY_NAMES[policy],
        undeclared=step.choice("undeclared", UNDECLARED),
        max_rejected=step.number("max_rejected"),
    )
    if "phase" in step:
        for key in {"columns", "operations", "step"} & step.data.keys():
            raise step.error("a step that names a phase gets all of this from the phase.", key)
        kind = document.imported(step, "phase", step.text("phase"))
        if not (isinstance(kind, type) and issubclass(kind, Phase)):
            raise step.unexpected("phase", "a subclass of Phase")
        with document.running(step, "phase", kind.__name__):
            phase = kind()
    else:
        steps = [
            made for entry in step.children("operations") for made in steps_of(entry, document)
        ]
        steps += [_step_named(step, name, document) for name in as_list(step.data.get("step"))]
        phase = Phase()
        options |= {
            "steps": steps,
            "columns": columns_from_dicts(step.data.get("columns"), step.at("columns")),
        }
    vars(phase).update(options, name=name)
    with step.blame():
        return PhasePlan.of(phase)


def _step_named(step: Entry, name: Any, document: Document) -> Any:
    found = document.imported(step, "step", name)
    if not isinstance(found, Step) and not hasattr(found, "as_step"):
        advice = "In its module, decorate it with @row_step, @batch_step or @dataframe_step."
        raise step.error(f"{name} is not a step. {advice}", "step")
    return found


def _gate(entry: Entry, document: Document) -> _Gate:
    entry.only(("ref", "validate", "quality", "on_error", "dlq"), "of a step's contract")
    path = _path(entry, "ref", document, "object")
    document.files.append(path)
    try:
        contract = Contract.from_yaml(path, object_name=_file(entry, "ref").text("object"))
    except (OSError, TypeError, ValueError) as error:
        raise entry.error(str(error), "ref") from None
    name = entry.choice("on_error", [*POLICY_NAMES, QUARANTINE]) or "fail"
    policy = POLICY_NAMES.get(name, ON_ERROR_DROP_ROW)
    steps: list[Step] = []
    if entry.flag("validate") is not False:
        kinds = GateColumns, GateChecks
        steps += [kind(contract, policy, policy_given="on_error" in entry) for kind in kinds]
    if entry.flag("quality") is not False and contract.quality:
        steps.append(QualityStep(contract.quality))
    if name != QUARANTINE:
        if "dlq" in entry:
            raise entry.error("only on_error: quarantine writes to it.", "dlq")
        return _Gate(steps, policy, None)
    if "dlq" not in entry:
        raise entry.error("quarantine needs a dlq, with the target for its rows.", "on_error")
    (dlq := entry.child("dlq")).only(("target",), "of dlq")
    path = _path(dlq, "target", document, "format")
    _file(dlq, "target").choice("format", ("jsonl",))
    if path.suffix.lower() not in JSON_LINES.extensions:
        raise dlq.error("dead letters are JSON Lines. Name the file .jsonl.", "target")
    return _Gate(steps, policy, DeadLetters(path, contract.name))


def _file(parent: Entry, key: str) -> Entry:
    """A file is a mapping with a `path`, or just the path."""
    value = parent.get(
        key, lambda found: isinstance(found, str | dict), "a path, or {type: file, path: ...}", True
    )
    return Entry({"path": value} if isinstance(value, str) else value, parent.at(key))


def _path(parent: Entry, key: str, document: Document, *others: str) -> Path:
    entry = _file(parent, key)
    entry.choice("type", ("file",))
    entry.only(("type", "path", *others), f"of {key}")
    path = entry.text("path", needed=True)
    return Path(path) if path == STANDARD_STREAM else document.folder / path


def _feed(step: Entry, document: Document) -> Feed:
    names = [option.name for option in fields(ReadOptions) if option.name != "source_format"]
    source: Any = _path(step, "source", document, "format", *names)
    entry = _file(step, "source")
    if glob.escape(written := entry.data["path"]) != written and not source.exists():
        source = Pattern(Path(glob.escape(str(document.folder)), written))
    with entry.blame():
        format = entry.text("format") and format_named(entry.text("format")).name
        options = ReadOptions.of(
            {name: entry.data.get(name) for name in names} | {"source_format": format}
        )
    return Feed(source, Request(options))


def _target(step: Entry, document: Document) -> Target:
    path = _path(step, "target", document, "format")
    entry = _file(step, "target")
    with entry.blame("format" if "format" in entry else "path"):
        if "format" not in entry:
            return Target(path, output_format(path, CSV))
        return Target(path, format_named(entry.data["format"]))

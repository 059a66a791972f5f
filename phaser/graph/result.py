"""What a run leaves: every step's inputs and output."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from phaser.errors import listing, suggestion
from phaser.graph.errors import GraphTypeError
from phaser.graph.hints import name_of
from phaser.graph.node import Node
from phaser.graph.phase_node import PhaseReport
from phaser.graph.transforms import Transform

T = TypeVar("T")


@dataclass(frozen=True)
class ContextSource:
    """The argument came from this field of the context."""

    field: str


@dataclass(frozen=True)
class DefaultSource:
    """The argument is the parameter's default."""


@dataclass(frozen=True)
class BoundInput:
    """An argument as it was before its marker changed it, and where it came from."""

    value: Any
    source: Node | ContextSource | DefaultSource


@dataclass(frozen=True, eq=False)
class StepInvocation:
    """One step's call. `transform` is the replacement, if the step was overridden."""

    step: Node
    transform: Transform[..., Any]
    inputs: Mapping[str, BoundInput]
    output: Any


class GraphResult(Mapping[str, Any]):
    """Each step's output by its name, leaving out those that are `None`.

    >>> from phaser.graph import Graph, transform
    >>> @transform
    ... def rate(base: float = 0.5) -> float:
    ...     return base * 2
    >>> graph = Graph()
    >>> step = graph.add_step(rate)
    >>> result = graph.run()
    >>> result["rate"], result.get_input(step, "base", float)
    (1.0, 0.5)
    """

    def __init__(
        self, invocations: Iterable[StepInvocation], reports: Mapping[str, PhaseReport]
    ) -> None:
        self._calls = {call.step.name: call for call in invocations}
        self._outputs = {
            n: call.output for n, call in self._calls.items() if call.output is not None
        }
        self._reports = dict(reports)

    def __getitem__(self, step: str | Node) -> Any:
        name = self.get_step_invocation(step).step.name
        if name not in self._outputs:
            raise KeyError(f"Step {name!r} returns None. See get_step_invocation({name!r}).")
        return self._outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def __repr__(self) -> str:
        rejected = sum(report.counts.rows_rejected for report in self._reports.values())
        note = f"; rows rejected: {rejected:,}" if rejected else ""
        return f"<GraphResult of {listing(self)}{note}>"

    @property
    def step_invocations(self) -> tuple[StepInvocation, ...]:
        """Every call in the order it was made, including those that returned `None`."""
        return tuple(self._calls.values())

    @property
    def phase_reports(self) -> dict[str, PhaseReport]:
        """For each step that is a phase, by name: its counts, events and rejected rows."""
        return dict(self._reports)

    def get_step_invocation(self, step: Node | str) -> StepInvocation:
        name = step.name if isinstance(step, Node) else step
        call = self._calls.get(name)
        if call is None:
            raise KeyError(
                f"No step {name!r} ran. The steps that did are {listing(self._calls)}."
                + suggestion(str(name), self._calls)
            )
        if isinstance(step, Node) and call.step is not step:
            raise KeyError(f"The step {name!r} belongs to another graph. Use this graph's step.")
        return call

    @overload
    def get_output(self, step: Node) -> Any: ...

    @overload
    def get_output(self, step: str, value_type: type[T]) -> T: ...

    def get_output(self, step: Node | str, value_type: type | None = None) -> Any:
        """A step's output. By name, it needs the type that is expected."""
        if isinstance(step, Node) and value_type is None:
            return self.get_step_invocation(step).output
        if not isinstance(step, str) or value_type is None:
            raise GraphTypeError("Call get_output(step_object) or get_output(name, value_type).")
        output = self.get_step_invocation(step).output
        return _checked(output, value_type, f"The output of step {step!r}")

    def get_input(self, step: Node | str, parameter_name: str, value_type: type[T]) -> T:
        """An argument as it was before its marker changed it."""
        call = self.get_step_invocation(step)
        if parameter_name not in call.inputs:
            raise KeyError(
                f"Step {call.step.name!r} has no parameter {parameter_name!r}. "
                f"Its parameters are {listing(call.inputs)}."
            )
        what = f"The input {parameter_name!r} of step {call.step.name!r}"
        return _checked(call.inputs[parameter_name].value, value_type, what)

    def get_one_input(self, step: Node | str, value_type: type[T]) -> T:
        """A step's only argument of a type, counting context values and defaults."""
        call = self.get_step_invocation(step)
        found = {n: b.value for n, b in call.inputs.items() if isinstance(b.value, value_type)}
        if len(found) == 1:
            return found.popitem()[1]
        inputs = ", ".join(f"{n}: {name_of(type(b.value))}" for n, b in call.inputs.items())
        raise LookupError(
            f"Step {call.step.name!r} has {len(found)} inputs of type {name_of(value_type)}; "
            f"expected one. Its inputs are {inputs or 'none'}. Name one with get_input."
        )


def _checked(value: object, value_type: type[T], what: str) -> T:
    if not isinstance(value, value_type):
        raise GraphTypeError(f"{what} is {name_of(type(value))}, not {name_of(value_type)}.")
    return value

"""What a graph refuses. Frames that break their marker are bad data; the rest are faults."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from phaser.errors import PhaserError, TableError

if TYPE_CHECKING:
    from phaser.graph.result import GraphResult


class GraphTypeError(PhaserError, TypeError):
    """A `TypeError` that no phase's error policy can hide."""


class GraphValueError(PhaserError, ValueError):
    """A `ValueError` that no phase's error policy can hide."""


class GraphConnectionError(PhaserError):
    """Two steps cannot be connected."""


class GraphCycleError(PhaserError):
    """A connection would make a step depend on itself."""


class GraphOverrideError(PhaserError, ValueError):
    """A replacement does not fit its step."""


class GraphExecutionError(PhaserError, RuntimeError):
    """A run could not start, or a step raised the error that is this one's `__cause__`."""

    # If a step raised: its name, and what ran before it.
    step: str | None = None
    result: "GraphResult | None" = None


class Violation(NamedTuple):
    """One way in which a frame differs from its model. Types are the frame library's own."""

    kind: Literal["missing", "additional", "type_mismatch"]
    path: str
    given: Any
    expected: Any
    remark: str = ""

    def __str__(self) -> str:
        found = "missing" if self.kind == "missing" else f"found {self.given}"
        if self.kind == "additional":
            return f"{self.path}: {found}; {self.remark or 'the model has no such field'}"
        return f"{self.path}: {found}; expected {self.expected}; {self.remark}".removesuffix("; ")


_SHOWN = 30


class SchemaCoercionError(TableError):
    """A frame does not fit its model. `violations` lists every difference."""

    mode = ""
    location = ""
    violations: tuple[Violation, ...] = ()

    # Only a message, because that is all that Polars passes when `collect()` raises one anew.
    def __init__(self, message: str) -> None:
        super().__init__(message, code="schema")

    @classmethod
    def of(cls, mode: str, location: str, violations: Sequence[Violation]) -> Self:
        lines = [f"  {violation}" for violation in violations[:_SHOWN]]
        if len(violations) > _SHOWN:
            lines.append(f"  and {len(violations) - _SHOWN:,} more")
        advice = dict.fromkeys(_advice(violation, mode) for violation in violations)
        heading = f"The frame at {location} does not fit its model ({mode}):"
        error = cls("\n".join([heading, *lines, " ".join(advice)]))
        error.mode, error.location, error.violations = mode, location, tuple(violations)
        return error


def _advice(violation: Violation, mode: str) -> str:
    if violation.kind == "missing":
        return "Add what is missing, or take it out of the model."
    if violation.kind == "additional":
        if violation.remark:
            return "Rename or drop the repeated column."
        return "Add the extra fields to the model, or drop them with Project."
    if mode == "project_cast":
        return "Convert the values yourself, or change the model's type."
    return "Change the model's type, or cast with ProjectCast."


class FrameContractError(TableError):
    """A frame's values break the contract on its marker. `validation` has the details."""

    def __init__(self, message: str, location: str, validation: Any) -> None:
        super().__init__(message, code="contract")
        self.location = location
        self.validation = validation

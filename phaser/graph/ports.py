"""What a step takes and gives: how each kind of value is checked, and what can feed it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from phaser.graph.compare import violations
from phaser.graph.errors import FrameContractError, GraphTypeError, SchemaCoercionError, Violation
from phaser.graph.frames.base import Engine, Target
from phaser.graph.hints import Scope, is_checkable, is_subclass, name_of
from phaser.graph.markers import Marker
from phaser.graph.models import schema_of


class Port:
    """Its `str` is its type as errors and drawings show it."""

    value_type: type

    def check(self, value: Any, location: str) -> Any:
        """The value as the other side is to see it."""
        if not isinstance(value, self.value_type):
            raise GraphTypeError(
                f"At {location}: found {name_of(type(value))}; expected {self}. "
                + conversion(type(value), self.value_type, "Change the value or the annotation.")
            )
        return value

    def refusal(self, output: "Port") -> str | None:
        """What to change so that this input can take `output`, or `None` if it can."""
        return "It is not an input."

    def refusal_by(self, taker: "Port") -> str | None:
        """`refusal`, asked of the output, for kinds of output that inputs do not know."""
        return taker.refusal(self)

    def same_as(self, other: "Port") -> bool:
        """Whether the two outputs promise exactly the same."""
        return other is self


@dataclass(eq=False)
class InstancePort(Port):
    value_type: type

    def refusal(self, output: Port) -> str | None:
        if isinstance(output, FramePort):
            if is_subclass(output.value_type, self.value_type):
                return f"Marked and unmarked frames never match. Mark the input: {output.marker}."
        elif is_subclass(output.value_type, self.value_type):
            return None
        return conversion(
            output.value_type,
            self.value_type,
            f"The output must be {self} or a subclass. Change one of the annotations.",
        )

    def same_as(self, other: Port) -> bool:
        return isinstance(other, InstancePort) and other.value_type is self.value_type

    def __str__(self) -> str:
        return name_of(self.value_type)


@dataclass(eq=False)
class InjectedPort(InstancePort):
    # The type of the context field that fills it.
    lookup: type

    def check(self, value: Any, location: str) -> Any:
        return super().check(value, location) if is_checkable(self.value_type) else value


@dataclass(eq=False)
class FramePort(Port):
    value_type: type
    marker: Marker
    engine: Engine
    scope: Scope

    @cached_property
    def schema(self) -> dict[str, Any]:
        return schema_of(self.marker.model, self.engine.types, self.scope)

    def check(self, value: Any, location: str) -> Any:
        marker, engine = self.marker, self.engine

        def refuse(found: Sequence[Violation]) -> NoReturn:
            raise SchemaCoercionError.of(marker.mode, location, found)

        given = engine.columns(super().check(value, location), self.schema)
        if found := violations(given, self.schema, marker, engine.types):
            refuse(found)
        names = list(self.schema) if marker.drops_columns else [name for name, _ in given]
        target = Target(self.schema, location, refuse) if marker.drops_nested else None
        frame = engine.project(value, target, names)
        if marker.contract is not None:
            _check_values(frame, marker.contract, location)
        return frame

    def refusal(self, output: Port) -> str | None:
        if output.value_type is not self.value_type:
            return conversion(
                output.value_type, self.value_type, f"It needs a {name_of(self.value_type)}."
            )
        if not isinstance(output, FramePort):
            return f"Marked and unmarked frames never match. Mark the output: {self.marker}."
        if output.marker.model is self.marker.model:
            return None
        models = [port.marker.model for port in (output, self)]
        names = [model.__name__ for model in models]
        if names[0] == names[1]:
            names = [f"{model.__module__}.{model.__qualname__}" for model in models]
        return (
            f"{names[0]} and {names[1]} are different model classes. Use one class on both "
            "sides, or add a step that takes the first and returns the second."
        )

    def same_as(self, other: Port) -> bool:
        return (
            isinstance(other, FramePort)
            and self.refusal(other) is None
            and other.marker.mode == self.marker.mode
            and other.marker.contract == self.marker.contract
        )

    def __str__(self) -> str:
        marker = self.marker
        contract = "" if marker.contract is None else ", with a contract"
        return f"{name_of(self.value_type)}[{marker.model.__name__}] ({marker.mode}{contract})"


_CONVERSIONS = {
    ("polars DataFrame", "polars LazyFrame"): ".lazy()",
    ("polars LazyFrame", "polars DataFrame"): ".collect()",
    ("polars DataFrame", "pandas DataFrame"): ".to_pandas()",
    ("polars LazyFrame", "pandas DataFrame"): ".collect().to_pandas()",
    ("pandas DataFrame", "polars DataFrame"): "pl.from_pandas()",
    ("pandas DataFrame", "polars LazyFrame"): "pl.from_pandas().lazy()",
    ("spark DataFrame", "pandas DataFrame"): ".toPandas()",
    ("spark DataFrame", "polars DataFrame"): "pl.from_arrow(frame.toArrow())",
}


def conversion(given: type, expected: type, otherwise: str) -> str:
    """Advice on turning one class of frame into another, if that is the trouble."""
    call = _CONVERSIONS.get((name_of(given), name_of(expected)))
    return f"Frames are never converted for you: call {call} first." if call else otherwise


def _check_values(frame: Any, contract: Any, location: str) -> None:
    validation = contract.validate(frame)
    if validation.all_passed():
        return
    details = ""
    try:
        validation.assert_passing()
    except AssertionError as failure:
        details = f" {failure}"
    raise FrameContractError(
        f"The frame at {location} breaks the contract {contract.name!r}.{details}\n"
        "This error's `validation` has the failing rows.",
        location,
        validation,
    )

"""A phase's columns as the schema of its node.

What they settle is checked at connection. Steps can change any column, and undeclared columns pass
through, so those are checked when the phase runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from phaser.columns import Column
from phaser.errors import listing
from phaser.graph.errors import GraphTypeError
from phaser.graph.hints import name_of
from phaser.graph.models import field_names
from phaser.graph.ports import FramePort, Port, conversion
from phaser.graph.transform_step import is_local_frame
from phaser.phase.plan import PhasePlan
from phaser.table.pandas_frames import is_pandas

_SHOWN_COLUMNS = 6


@dataclass(eq=False)
class PhaseInput(Port):
    plan: PhasePlan
    value_type = pl.DataFrame

    def check(self, value: object, location: str) -> object:
        if isinstance(value, pl.DataFrame) or is_pandas(value):
            return value
        raise GraphTypeError(
            f"At {location}: found {name_of(type(value))}. {_needs_frame(type(value))}"
        )

    def refusal(self, output: Port) -> str | None:
        if not is_local_frame(output) or issubclass(output.value_type, pl.LazyFrame):
            return _needs_frame(output.value_type)
        if isinstance(output, FramePort):
            names = field_names(output.marker.model)
        elif isinstance(output, PhaseOutput) and output.is_closed:
            names = [column.name for column in output.columns]
        else:
            return None
        required = [column for column in self.plan.columns if column.required]
        if missing := [column.name for column in required if not any(map(column.matches, names))]:
            return (
                f"The phase requires the columns {listing(missing)}, and the output declares "
                f"{listing(names)}. Declare them upstream, or use rename= or required=False."
            )
        return None

    def __str__(self) -> str:
        return f"table{_shown(self.plan.columns)}"


@dataclass(eq=False)
class PhaseOutput(Port):
    plan: PhasePlan
    value_type = pl.DataFrame

    @property
    def columns(self) -> list[Column]:
        return [column for column in self.plan.columns if column.save]

    @property
    def is_closed(self) -> bool:
        """Whether it can give no column but those that it declares."""
        return not self.plan.steps and self.plan.undeclared != "keep"

    def refusal_by(self, taker: Port) -> str | None:
        if not isinstance(taker, FramePort) or taker.value_type is not pl.DataFrame:
            return taker.refusal(self)
        model = taker.marker.model.__name__
        declared = {column.name: column for column in self.plan.columns}
        if unsaved := [n for n in taker.schema if n in declared and not declared[n].save]:
            return f"{model} needs {listing(unsaved)}, which the phase drops. Remove save=False."
        if self.plan.steps:
            return None
        if self.is_closed and (missing := [name for name in taker.schema if name not in declared]):
            return f"{model} needs {listing(missing)}. Declare them among the phase's columns."
        extra = [c.name for c in self.columns if c.required and c.name not in taker.schema]
        if extra and not taker.marker.drops_columns:
            return f"{model} has no {listing(extra)}. Add them to it, or drop them with Project."
        for name, expected in taker.schema.items():
            given = _settled_type(declared[name]) if name in declared else None
            if given and given.base_type() != expected.base_type() and not taker.marker.casts:
                return (
                    f"{declared[name]!r} gives {given.base_type()}, and {model} needs {expected}. "
                    "Change one of them, or cast with ProjectCast."
                )
        return None

    def same_as(self, other: Port) -> bool:
        return isinstance(other, PhaseOutput) and other._outline() == self._outline()

    def _outline(self) -> dict[str, object]:
        return {column.name: getattr(column, "dtype", None) for column in self.columns}

    def __str__(self) -> str:
        return f"polars DataFrame{_shown(self.columns)}"


def _settled_type(column: Column) -> pl.DataType | None:
    """The type that a column must end up with. Hooks and fixers can return anything."""
    changed = column.fix_value_fn or column.overrides("cast") or column.overrides("fix_value")
    return None if changed else getattr(column, "dtype", None)


def _needs_frame(given: type) -> str:
    advice = conversion(given, pl.DataFrame, "")
    return f"A phase takes a Polars or pandas DataFrame. {advice}".strip()


def _shown(columns: Sequence[Column]) -> str:
    names = [column.name for column in columns[:_SHOWN_COLUMNS]]
    if len(columns) > _SHOWN_COLUMNS:
        names.append(f"{len(columns) - _SHOWN_COLUMNS} more")
    return f"[{', '.join(names)}]" if names else ""

"""A sheet's numbers, dates and booleans: text to a step, and values to a typed column."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, ClassVar, NamedTuple

import polars as pl

from phaser.table.values import series_of


class TypedCell(str):
    """The text of a cell that was not text."""

    __slots__ = ()
    # A pattern for such text, which Python and Polars read alike.
    spelling: ClassVar[str]

    @property
    def value(self) -> Any:
        raise NotImplementedError


class NumberCell(TypedCell):
    __slots__ = ()
    spelling = r"^-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?$"

    @property
    def value(self) -> int | float:
        return int(self) if self.lstrip("-").isdigit() else float(self)


class DateCell(TypedCell):
    __slots__ = ()
    spelling = "^[0-9]{4}-[0-9]{2}-[0-9]{2}(?: |$)"

    @property
    def value(self) -> date:
        return (date if len(self) == len("2024-01-31") else datetime).fromisoformat(self)


class BooleanCell(TypedCell):
    __slots__ = ()
    spelling = "^(?:true|false)$"

    @property
    def value(self) -> bool:
        return self == "true"


class CellsWanted(NamedTuple):
    """Cells that a column could misread if it had only their text."""

    kind: type[TypedCell]
    # It has its own way to spell them. If not, only the text cells among them can mislead it.
    always: bool
    # Nothing looks at them before it does, so they need not pass for text.
    as_values: bool = False


def still_typed(values: pl.Series, given: Iterable[pl.Series]) -> pl.Series:
    """What an expression made of the columns `given`, with the typed cells that it only copied."""
    sources = [column for column in given if column.dtype == pl.Object]
    if values.dtype != pl.String or not sources:
        return values
    cells = values.to_list()
    for source in reversed(sources):
        pairs = zip(source.to_list(), cells, strict=True)
        cells = [old if isinstance(old, TypedCell) and old == new else new for old, new in pairs]
    return series_of(values.name, cells)

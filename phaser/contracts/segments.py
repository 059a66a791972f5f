"""Splitting a step by the values of a column."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from phaser.contracts.checks import CellCheck
from phaser.contracts.data import Data
from phaser.contracts.methods import METHODS
from phaser.rules.base import by_type


class Segment(NamedTuple):
    column: str
    value: Any
    # The contract names the value. Otherwise it came from a cell, and reports withhold it.
    declared: bool = False


class Segmenting(NamedTuple):
    column: str
    # Each declared value with the check that its rows pass. None means every distinct value.
    values: list[tuple[Any, CellCheck]] | None = None

    def split(self, data: Data) -> Iterator[tuple[Segment, pl.Series]]:
        """Each segment and the positions of its rows."""
        cells = data.column(self.column)
        if self.values is None:
            for value, at in _groups(cells):
                yield Segment(self.column, value), at
        for value, check in self.values or ():
            others = data.frame([self.column]).select(others=check.failing(data)).to_series()
            yield Segment(self.column, value, declared=True), (~others).arg_true()


def _groups(cells: pl.Series) -> list[tuple[Any, pl.Series]]:
    if cells.dtype == pl.Object:
        parts = sorted(by_type(cells.to_list(), lambda cell: cell is None), key=_type_order)
        return [
            (value, at.gather(among))
            for at, alike in parts
            for value, among in _groups(alike if alike.dtype != pl.Object else _spelt(alike))
        ]
    if cells.dtype in (pl.Categorical, pl.Enum, pl.Null):
        cells = cells.cast(pl.String)
    groups = cells.to_frame("value").with_row_index("at").group_by("value").agg("at")
    groups = groups.sort("value", nulls_last=True)
    return list(zip(groups["value"].to_list(), groups["at"], strict=True))


def _type_order(part: tuple[pl.Series, pl.Series]) -> tuple[bool, str]:
    return part[1].dtype == pl.Null, str(part[1].dtype)


def _spelt(objects: pl.Series) -> pl.Series:
    return pl.Series(map(repr, objects.to_list()), dtype=pl.String)


def segmentings_of(given: Any) -> list[Segmenting]:
    if given is None:
        return []
    if isinstance(given, list) and given:
        return [_segmenting(each) for each in given]
    return [_segmenting(given)]


def _segmenting(given: Any) -> Segmenting:
    if isinstance(given, str):
        return Segmenting(given)
    malformed = ValueError(
        f"segments has {given!r}. Give a column's name, a tuple (name, values), or a list of those."
    )
    if not isinstance(given, tuple) or len(given) != 2 or not isinstance(given[0], str):
        raise malformed
    column, values = given
    values = list(values) if isinstance(values, list | tuple) else [values]
    try:
        matching: list[Any] = [
            (value, METHODS["col_vals_in_set"].compiler(column, [value])) for value in values
        ]
    except TypeError:
        raise malformed from None
    if not matching:
        raise malformed
    return Segmenting(column, matching)

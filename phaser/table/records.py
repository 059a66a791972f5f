"""Rows as dicts, and back."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from itertools import chain, repeat
from operator import is_, itemgetter
from typing import Any

import polars as pl

from phaser.table.names import PHASER_ROW_NUM, check_names
from phaser.table.values import ABSENT, nulls, series_of

Record = dict[str, Any]

_CONTAINERS = (list, dict, set, bytearray)


class Row(dict[str, Any]):
    """A dict that knows its row number."""

    __slots__ = ("row_num",)
    row_num: int


def may_be_edited(dtype: pl.DataType) -> bool:
    """Whether a step can change such a value without assigning it."""
    return dtype == pl.Object or dtype.is_nested()


def cells_of(values: pl.Series) -> list[Any]:
    """A column's values, which the caller may edit without changing the column."""
    cells = values.to_list()
    return [detached(cell) for cell in cells] if values.dtype == pl.Object else cells


def detached(value: Any) -> Any:
    """A copy of the lists, dicts and sets in `value`. Other objects are shared."""
    kind = type(value)
    if kind is list:
        return [detached(item) for item in value]
    if kind is dict:
        return {key: detached(item) for key, item in value.items()}
    if kind is tuple:
        return tuple(detached(item) for item in value)
    if not isinstance(value, _CONTAINERS):
        return value
    other = copy(value)
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if (own := detached(item)) is not item:
                other[key] = own  # type: ignore[index]
    return other


def rows_of(
    cells: Mapping[str, list[Any]], height: int, sparse: Sequence[str] = ()
) -> list[Record]:
    """One dict per row. Columns named in `sparse` may have absent cells."""
    # Filling copies of one dict, a column at a time, is three times as fast as dict(zip()).
    rows: list[Record] = list(map(dict.copy, repeat(dict.fromkeys(cells), height)))
    for name, values in cells.items():
        for row, value in zip(rows, values, strict=True):
            row[name] = value
    for name in sparse:
        for row in rows:
            if row[name] is ABSENT:
                del row[name]
    return rows


def object_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name, dtype in frame.schema.items() if dtype == pl.Object]


def records_of(frame: pl.DataFrame, skip: str = PHASER_ROW_NUM) -> list[Record]:
    """The rows of `frame`, without their numbers."""
    cells = {column.name: cells_of(column) for column in frame if column.name != skip}
    return rows_of(cells, frame.height, object_columns(frame))


def numbered(rows: Sequence[Record], numbers: Sequence[int]) -> list[Row]:
    result = list(map(Row, rows))
    for row, number in zip(result, numbers, strict=True):
        row.row_num = number
    return result


def cells_by_name(
    rows: Sequence[Record], gap: Any = ABSENT, skip: Collection[str] = ()
) -> tuple[dict[str, list[Any]], bool]:
    """The rows' values by key, with `gap` where a row lacks one, and whether none does."""
    if not rows:
        return {}, True
    if len(set(map(len, rows))) == 1:
        names = _data_keys(rows[0], skip)
        with suppress(KeyError):
            return {name: list(map(itemgetter(name), rows)) for name in names}, True
    names = _data_keys(dict.fromkeys(chain.from_iterable(rows)), skip)
    return {name: [row.get(name, gap) for row in rows] for name in names}, False


def _data_keys(keys: Collection[str], skip: Collection[str]) -> list[str]:
    check_names(keys)
    return [key for key in keys if key not in skip]


def column_order(old: Sequence[str], found: Collection[str], uniform: bool) -> list[str]:
    """Rows that agree on their keys decide the order; otherwise old columns keep theirs."""
    if uniform:
        return list(found)
    return list(dict.fromkeys([*(name for name in old if name in found), *found]))


def written_back(
    name: str, cells: list[Any], given: list[Any] | None, old: pl.Series | None
) -> pl.Series:
    """The column for `cells`: `old` itself, type and all, if a step left its values alone."""
    if old is not None and given is not None and old.dtype != pl.Object:
        if old.dtype.is_nested():
            if repr(cells) == repr(old.to_list()):
                return old
        elif all(map(is_, cells, given)):
            return old
    new = series_of(name, cells)
    if new.dtype == pl.Null and old is not None and old.dtype != pl.Object:
        return nulls(name, len(cells), old.dtype)
    return new

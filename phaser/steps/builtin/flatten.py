"""Nested dicts as columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from phaser.columns import Column
from phaser.errors import TableError
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import single_name
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.values import is_missing, series_of, tighten


def flatten_column(name: str | Column, deep: bool = True) -> Step:
    """Turn a column of dicts into columns named `parent__child`; with `deep`, at every level.

    >>> flatten_column("size")([{"size": {"w": 2, "h": 3}}])
    [{'size__w': 2, 'size__h': 3}]
    """
    header = single_name("flatten_column", name)
    return BuiltinStep(
        "flatten_column", lambda table, _: _flattened(table, [table.find(header)], deep)
    )


def _flatten_all(table: Table, _: Ledger) -> Table:
    return _flattened(table, table.headers, deep=True)


flatten_all = BuiltinStep("flatten_all", _flatten_all)


def _flattened(table: Table, names: Sequence[str], deep: bool) -> Table:
    if not any(table.schema[name] in (pl.Object, pl.Struct) for name in names):
        return table
    columns: dict[str, pl.Series] = {}
    for header in table.headers:
        values = table.column(header)
        for column in _spread(values, deep) if header in names else [values]:
            if columns.setdefault(column.name, column) is not column:
                raise TableError(
                    f"Flattening would make two columns named {column.name!r}. Rename one.",
                    code="duplicate_column",
                    column=column.name,
                )
    return table.with_frame(pl.DataFrame([*columns.values(), table.column(PHASER_ROW_NUM)]))


def _spread(values: pl.Series, deep: bool) -> Iterator[pl.Series]:
    rest, children = _children(tighten(values))
    if rest is not None:
        yield rest
    for child in children:
        child = child.alias(f"{values.name}__{child.name}")
        yield from _spread(child, deep) if deep else [child]


def _children(values: pl.Series) -> tuple[pl.Series | None, list[pl.Series]]:
    """The cells that are not dicts, if there are any, and a column for each key."""
    if values.dtype == pl.Struct:
        return None, values.alias("").struct.unnest().get_columns()
    cells: list[Any] = values.to_list() if values.dtype == pl.Object else []
    dicts = [cell if isinstance(cell, Mapping) else {} for cell in cells]
    keys = {key: None for cell in dicts for key in cell}
    if not keys:
        return values, []
    others = [None if isinstance(cell, Mapping) else cell for cell in cells]
    rest = None if all(map(is_missing, others)) else series_of(values.name, others)
    return rest, [series_of(str(key), [cell.get(key) for cell in dicts]) for key in keys]

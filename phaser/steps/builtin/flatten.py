"""Nested dicts as columns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from phaser.columns import Column
from phaser.errors import TableError
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import single_name
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.cells import Cells, loading, unify_cells
from phaser.table.values import missing_cells, nulls, series_of, tighten

_Named = Iterable[tuple[str, Sequence[Cells]]]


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
    columns: dict[str, Sequence[Cells]] = {}
    for header in table.headers:
        for name, cells in _columns(header, table.cells(header), deep, wanted=header in names):
            if columns.setdefault(name, cells) is not cells:
                raise TableError(
                    f"Flattening would make two columns named {name!r}. Rename one.",
                    code="duplicate_column",
                    column=name,
                )
    return table.select([]).with_columns(columns)


def _columns(name: str, parts: Sequence[Cells], deep: bool, wanted: bool) -> _Named:
    nested = wanted and parts[0].dtype in (pl.Object, pl.Struct)
    return _spread(name, parts, deep) if nested else [(name, parts)]


def _spread(name: str, parts: Sequence[Cells], deep: bool) -> _Named:
    """The cells that are not dicts, if there are any, and a column for each key."""
    rest: dict[int, Cells] = {}
    children: dict[str, dict[int, Cells]] = defaultdict(dict)
    for index, values in enumerate(loading(parts)):
        others, found = _children(tighten(values))
        if others is not None:
            rest[index] = Cells(others)
        for child in found:
            children[child.name][index] = Cells(child)

    def whole(some: dict[int, Cells]) -> Sequence[Cells]:
        lacking = (Cells(nulls("", len(part))) for part in parts)
        return unify_cells([some.get(index, none) for index, none in enumerate(lacking)])

    if not children:
        yield name, unify_cells([Cells(tighten(values)) for values in loading(parts)])
    elif not all(missing_cells(cells.get()).all() for cells in rest.values()):
        yield name, whole(rest)
    for key, some in children.items():
        yield from _columns(f"{name}__{key}", whole(some), deep, wanted=deep)


def _children(values: pl.Series) -> tuple[pl.Series | None, list[pl.Series]]:
    if values.dtype == pl.Struct:
        return None, values.alias("").struct.unnest().get_columns()
    cells: list[Any] = values.to_list() if values.dtype == pl.Object else []
    dicts = [cell if isinstance(cell, Mapping) else {} for cell in cells]
    keys = {key: None for cell in dicts for key in cell}
    if not cells:
        return values, []
    others = [None if isinstance(cell, Mapping) else cell for cell in cells]
    return series_of("", others), [
        series_of(str(key), [cell.get(key) for cell in dicts]) for key in keys
    ]

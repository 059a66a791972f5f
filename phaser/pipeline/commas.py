"""A decimal comma is noted when a source is read, since its proof may be in rows that are left out.

With only `2,500` to go by, a later phase would otherwise take it for thousands.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from phaser.columns.number import NumberColumn
from phaser.columns.number_text import decimal_mark
from phaser.columns.survey import COMMAS
from phaser.columns.typed import TypedColumn
from phaser.columns.unconverted import survey_of
from phaser.errors import TableError
from phaser.phase.plan import PhasePlan
from phaser.pipeline.wiring import all_columns, first_columns
from phaser.table import Table
from phaser.table.names import header_key

_TEXT = (pl.String, pl.Object)

# Of some headers, those whose cells show a decimal comma.
Finder = Callable[[Table, list[str]], list[str]]


def with_commas_noted(table: Table, plans: Sequence[PhasePlan], find: Finder) -> Table:
    """`plans` get the rows. Only columns that they may read as numbers later are looked at."""
    busy = [plan for plan in plans if plan.columns or plan.steps]
    # With semicolons, a cell like `2,500` needs proof anyway.
    if table.origin.semicolons or not busy:
        return table
    first = [column for column in first_columns(busy[0]) if isinstance(column, TypedColumn)]
    typed = {key for column in first for key in column.header_keys()}
    readers = _readers(busy)
    names = {
        header: readers[key]
        for header, dtype in table.schema.items()
        if (key := header_key(header)) in readers and key not in typed and dtype in _TEXT
    }
    known = table.origin.conventions
    if not (found := {key: True for h in find(table, list(names)) for key in sorted(names[h])}):
        return table
    conventions = {**known, COMMAS: {**known.get(COMMAS, {}), **found}}
    return replace(table, origin=replace(table.origin, conventions=conventions))


def find_commas(table: Table, headers: list[str]) -> list[str]:
    def has_commas(header: str) -> bool:
        try:
            return decimal_mark(survey_of(table, header), whole=False) == ","
        except TableError:
            return True

    return list(filter(has_commas, headers))


def _readers(plans: Sequence[PhasePlan]) -> dict[str, set[str]]:
    """For the key of each header that may be read as numbers, the keys that it may have by then."""
    names: list[str] = []
    renames: list[tuple[str, str]] = []
    for plan in plans:
        for column in all_columns(plan):
            if isinstance(column, NumberColumn) and not column.decimal:
                names.append(column.name)
            renames += [(key, column.name) for key in column.header_keys()]
        for step in plan.steps:
            options = getattr(step, "options", {})
            if "expression" in options or "numerals_as_numbers" in options:
                names += options.get("columns", ())
            names += [name for rule in getattr(step, "rules", ()) for name in rule.named_columns]
            renames += options.get("renames", {}).items()
    readers = {key: {key} for key in map(header_key, names)}
    for old, new in reversed(renames):
        if later := readers.get(header_key(new)):
            readers.setdefault(header_key(old), set()).update(later)
    return readers

"""Cells that a warning left empty. They say nothing about the value that a record holds."""

from collections.abc import Sequence

import polars as pl

from phaser.columns.base import CAST
from phaser.django.fields import Field
from phaser.django.history import is_fed_back, is_from_source, was_warned_about
from phaser.django.layout import Slot
from phaser.errors import PhaserError
from phaser.events import SCHEMA, WARNING, about_cell
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.names import header_key
from phaser.table.values import missing_cells

_FIELDS = ["phase", "step", "type", "row_num", "column", "code"]


def unread_cells(table: Table, slots: Sequence[Slot], ledger: Ledger) -> dict[Field, set[int]]:
    """By field, the numbers of the rows that have such a cell."""
    warnings, found = _warnings(ledger), {}
    earlier_run = is_fed_back(table) or not set(warnings["phase"]) <= set(ledger.context.entered)
    for slot in slots:
        header = slot.header
        names = [
            c for c in warnings["column"].unique() if c and header_key(c) == header_key(header)
        ]
        own = warnings.filter(pl.col("column").is_in(names), code=CAST)
        # What a step makes may have come from any cell of the row, or not have been made at all.
        made = earlier_run or not is_from_source(ledger.context, header)
        rows: set[int] = set()
        if made and warnings.height:
            rows |= _among(_empty(table, header), warnings, table, header, ledger)
        if own.height:
            rows |= _among(
                _empty(table, header) + _defaults(table, slot), own, table, header, ledger
            )
        if was_warned_about(table):
            rows.update(_empty(table, header))
        if rows:
            found[slot.field] = rows
    return found


def unread_keys(header: str, rows: set[int]) -> pl.DataFrame:
    """An event for each row that would otherwise update the record whose key is null."""
    remark = pl.lit("expected a value that can be read, since unique_fields names it")
    return pl.DataFrame({"row_num": sorted(rows)}).with_columns(
        column=pl.lit(header), message=about_cell(pl.lit(header), pl.lit(""), remark)
    )


def _warnings(ledger: Ledger) -> pl.DataFrame:
    """A cell that breaks one of its column's rules keeps its value, so those are left out."""
    lossy = pl.col("step").ne_missing("columns") | (pl.col("code") == CAST)
    batches = [SCHEMA.to_frame().select(_FIELDS), *ledger.log.batches(fields=_FIELDS)]
    return pl.concat(
        b.filter(lossy, pl.col("row_num").is_not_null(), type=WARNING) for b in batches
    )


def _empty(table: Table, header: str) -> list[int]:
    return table.numbers.filter(missing_cells(table.column(header))).to_list()


def _defaults(table: Table, slot: Slot) -> list[int]:
    """A later phase's columns fill an empty cell with the field's default."""
    if not slot.field.has_default() or callable(default := slot.field.default):
        return []
    cells = zip(table.numbers, table.column(slot.header).to_list(), strict=True)
    return [number for number, cell in cells if cell == default]


def _among(
    rows: list[int], warnings: pl.DataFrame, table: Table, header: str, ledger: Ledger
) -> set[int]:
    """Those of `rows` that `warnings` are about."""
    for phase in warnings["phase"].unique(maintain_order=True) if rows else ():
        entry = ledger.context.entered.get(phase)
        if (entry.origin.renumberings if entry else 0) != table.origin.renumberings:
            raise PhaserError(
                f"Rows were renumbered after phase {phase!r} warned about some, so {ledger.step} "
                f"cannot tell a cell of {header!r} that could not be read from one that should "
                "clear the stored value. Use another policy there, or do not renumber."
            )
    return set(rows).intersection(warnings["row_num"].to_list())

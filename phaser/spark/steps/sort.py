"""Sorting."""

import polars as pl
from pyspark.sql import functions as F

from phaser.errors import TableError
from phaser.pipeline.yaml import sql_steps, table_steps
from phaser.quality.metrics import Unmeasurable
from phaser.quality.sql_readings import NUMERAL
from phaser.spark.keys import keyed
from phaser.spark.ledger import SparkLedger
from phaser.spark.loans import loans_for, with_plain_types
from phaser.spark.moving import in_order
from phaser.spark.part import Part
from phaser.spark.sharing import refusal
from phaser.spark.table import SparkTable
from phaser.steps.base import BuiltinStep
from phaser.table.native import native
from phaser.table.values import missing_cells


def sort_by(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    names = list(map(table.blank().table().find, step.options["columns"]))
    flags = step.options["descending"]
    flags = [flags] * len(names) if isinstance(flags, bool) else flags
    typed = table.natively(names)
    mixed = [n for n in names if typed.schema[n] == pl.Object or typed.schema[n].is_nested()]
    by_value = names if step.options.get("numerals_as_numbers") else []
    typed = with_plain_types(table, names) if by_value else typed
    loans = loans_for(typed, {name: name for name in by_value})
    for name in mixed:
        if loans.kinds.get(name) != NUMERAL:
            raise _unsortable(step, table, name)

    def keys_of(part: Part, name: str) -> list[pl.Series]:
        keys = []
        if name in loans.cells:
            try:
                found = table_steps.typed_keys(loans.lent_to(part).table(), name)
            except Unmeasurable as error:
                raise sql_steps.refusal(f"The rows cannot be sorted by {name!r}", error) from None
            keys = [pl.concat(key).head(part.frame.height) for key in found]
        keys = keys or [native(part.frame[name].alias(""))]
        return [pl.select(pl.when(~missing_cells(key)).then(key)).to_series() for key in keys]

    rows = keyed(typed, lambda part: [key for name in names for key in keys_of(part, name)])
    each = [f for n, f in zip(names, flags, strict=True) for _ in keys_of(typed.blank(), n)]
    order = [
        (F.desc_nulls_last if descending else F.asc_nulls_last)(key)
        for key, descending in zip(rows.keys, each, strict=True)
    ]
    return in_order(table, rows, order)


def _unsortable(step: BuiltinStep, table: SparkTable, name: str) -> Exception:
    def kinds(part: Part) -> dict[type, object]:
        cells = part.frame[name].alias("")
        return {type(cell): cell for cell in cells.filter(~missing_cells(cells)).to_list()}

    found = {kind: cell for own in table.ask(kinds).values() for kind, cell in own.items()}
    try:
        sorted(found.values())  # type: ignore[type-var]
    except TypeError as error:
        message = f"{name}: its values cannot be put in order ({error}). Declare the column's type."
        return TableError(message, code="unsortable", column=name)
    what = f"only Python can put the values of {name!r} in order"
    return refusal(step.__name__, what, "Sort by columns of text, numbers or dates.")

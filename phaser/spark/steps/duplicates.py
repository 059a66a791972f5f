"""Repeated keys, found by a window over them."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from pyspark.sql import Window
from pyspark.sql import functions as F

from phaser.rules import Unique
from phaser.spark.keys import letters_of, unique_keys
from phaser.spark.ledger import SparkLedger
from phaser.spark.part import Part, new_facts
from phaser.spark.store import Letters
from phaser.spark.table import SparkTable
from phaser.steps.base import BuiltinStep
from phaser.steps.builtin.shared import headers_of
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.values import filled_with


def check_unique(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    names = headers_of(table.blank().table(), step.options["columns"])
    return report_copies(table, ledger, names, step.options["rule"])


def later_copies(table: SparkTable, names: Sequence[str], rule: Unique) -> Letters | None:
    """Each row whose key an earlier row has, with the number and the line of the `first`."""
    keyed = unique_keys(table, names, rule)
    rows, group = keyed._replace(frame=keyed.frame.where(keyed.any_key())).grouped()
    in_order = group.orderBy("place").rowsBetween(Window.unboundedPreceding, Window.currentRow)
    first, line = (F.first(name).over(in_order) for name in ("row_num", "line"))
    found = rows.select("to", "at", "row_num", first.alias("first"), line.alias("line"))
    return letters_of(found.where(F.col("row_num") != F.col("first")).drop("row_num"))


def report_copies(
    table: SparkTable,
    ledger: SparkLedger,
    names: Sequence[str],
    rule: Unique,
    policy: str | None = None,
) -> SparkTable:
    def work(part: Part, own: Table, ledger: Ledger) -> Table:
        if part.received.height:
            ledger.bad_rows(rule.later_copies(_with_firsts(part), names), rule.kind, policy)
        return own

    copies = later_copies(table, names, rule) if table.height else None
    return ledger.apply(table.receiving(copies), work) if copies else table


def _with_firsts(part: Part) -> Table:
    """The copies, after a stand-in for each row that they repeat. The rule does the rest."""
    copies = part.received.sort("at")
    firsts = copies.unique("first", keep="first", maintain_order=True)
    rows = part.taking(pl.concat([firsts["at"], copies["at"]]))
    facts = pl.concat([new_facts(firsts["first"], firsts["line"]), part.facts[copies["at"]]])
    return replace(rows, facts=facts).numbered(facts["row_num"]).table()


def drop_duplicate_rows(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    blank = table.blank().table()
    if not (names := headers_of(blank, step.options["columns"] or blank.headers)):
        return table
    rows, group = unique_keys(table, names).grouped()
    order = F.asc("place") if step.options["keep"] == "first" else F.desc("place")
    turns = rows.select("to", "at", F.row_number().over(group.orderBy(order)).alias("turn"))
    copies = letters_of(turns.where(F.col("turn") > 1).drop("turn"))
    if not copies:
        return table
    return ledger.apply(table.receiving(copies), lambda part, own, _: own.filter(~named(part)))


def named(part: Part, received: pl.DataFrame | None = None) -> pl.Series:
    """For each row, whether what the part has received names it."""
    received = part.received if received is None else received
    mask = filled_with(False, part.frame.height)
    return mask.scatter(received["at"].sort(), True) if received.height else mask

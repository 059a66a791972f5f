"""Checks that compare a row with others. Each finds its failing rows, as `to` and `at`."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from phaser.contracts.checks import OrderCheck
from phaser.spark.contracts.results import PartData
from phaser.spark.keys import keyed
from phaser.spark.moving import in_order
from phaser.spark.part import Part
from phaser.spark.table import SparkTable
from phaser.spark.tasks import Kept
from phaser.table import col
from phaser.table.values import filled_with, missing_cells

TO, AT = "__phaser_to__", "__phaser_at__"


def with_addresses(table: SparkTable, names: Sequence[str]) -> SparkTable:
    """Those columns, and for each row where it is."""

    def change(part: Part) -> Part:
        height = part.frame.height
        to = filled_with(part.position, height, pl.Int64).alias(TO)
        at = pl.int_range(height, eager=True).alias(AT)
        return part.with_columns([*map(part.frame.get_column, names), to, at])

    schema = {name: table.schema[name] for name in names}
    return table.changed(change, schema=schema | {TO: pl.Int64(), AT: pl.Int64()})


def repeated(table: SparkTable, names: Sequence[str]) -> DataFrame:
    rows, group = keyed(table, lambda part: [part.frame[name] for name in names]).grouped()
    return (
        rows.withColumn("copies", F.count("*").over(group)).where("copies > 1").select("to", "at")
    )


def out_of_order(table: SparkTable, check: OrderCheck, segment: Sequence[str]) -> DataFrame:
    """Each part is judged after the last value that comes before it."""
    order = [*segment, *check.order_by]
    rows = with_addresses(table, names := list(dict.fromkeys([check.column, *order])))
    if order:
        keys = keyed(rows, lambda part: [part.frame[name] for name in order])
        rows = in_order(rows, keys, [F.asc_nulls_first(key) for key in keys.keys])
    lasts = rows.ask(lambda p: p.frame.filter(~missing_cells(p.frame[check.column])).tail(1))
    before, last = {}, rows.blank().frame
    for position, own in lasts.items():
        before[position], last = last, own if own.height else last
    verdict = replace(check, order_by=()).failing(PartData(rows.blank(), names))
    assert isinstance(verdict, pl.Expr)
    if segment:
        verdict = verdict.over(col(segment[0]))

    def failing(part: Part) -> pl.DataFrame:
        earlier = before[part.position]
        frame = pl.concat([earlier, part.frame])
        broken = frame.select(verdict).to_series().slice(earlier.height)
        return part.frame.filter(broken).select(to=TO, at=AT)

    # Worked out now, since the sorted rows go when this returns.
    kept = Kept(rows.exposed(failing, pa.schema({"to": pa.int64(), "at": pa.int64()})))
    kept.count()
    kept.hand_over()
    return kept.frame

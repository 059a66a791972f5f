"""Rows to other parts. Spark sorts their keys, and the rows follow in bundles."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import polars as pl
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from phaser.spark.keys import Keyed, letters_of
from phaser.spark.part import Made, Part
from phaser.spark.shipping import loads
from phaser.spark.store import rows_in, stored
from phaser.spark.table import SparkTable
from phaser.spark.tasks import Batches


def in_order(table: SparkTable, keyed: Keyed, order: Sequence[Column]) -> SparkTable:
    """Sorted. Ties keep their order."""
    order = [*order, F.col("place")]
    ranked = _ranked(keyed.frame.repartitionByRange(keyed.tasks, *order), order)
    return _moved(table, ranked, F.col("rank"), "rank")


def in_groups(table: SparkTable, keyed: Keyed) -> SparkTable:
    """With each group in one part. Groups come in the order of their first rows.

    Within a part, rows keep their order, and its mark `place` says where in the table they were.
    """
    rows, group = keyed.grouped()
    rows = rows.withColumn("first", F.min("place").over(group))
    ranked = _ranked(rows.repartitionByRange(keyed.tasks, "first"), ["first", "place"])
    return _moved(table, ranked, F.min("rank").over(Window.partitionBy("first")), "place")


def _ranked(ranges: DataFrame, order: Sequence[Column | str]) -> DataFrame:
    """Ranks have gaps between partitions."""
    return ranges.sortWithinPartitions(*order).withColumn("rank", F.monotonically_increasing_id())


def _moved(table: SparkTable, ranked: DataFrame, leader: Column, by: str) -> SparkTable:
    """A row goes to the part that its `leader` falls in, where rows are sorted `by` a column."""
    size = max(table.heights.values())
    ranked = ranked.withColumn("leader", leader)
    target = (F.col("leader") - F.col("leader") % size).alias("target")
    routes = letters_of(ranked.select("to", "at", F.col(by).alias("order"), target))
    assert routes
    sent = table.receiving(routes).remake(_send)
    bundles = sent.letters.frame.repartition(table.tasks, "to").sortWithinPartitions("to")
    store = stored(bundles, _gather)
    return table.now_in(store, store.reports)


def _send(part: Part) -> Made:
    letters = {}
    for (target,), own in part.received.group_by("target"):
        some = part.taking(own["at"])
        letters[target] = some.frame, some.facts, own["order"]
    return Made(None, None, letters)


def _gather(batches: Batches) -> Iterator[tuple[int, Made]]:
    for position, rows in groupby(rows_in(batches), lambda row: row["to"].as_py()):
        bundles = [loads(row["data"].as_buffer()) for row in rows]
        frame, facts, order = (pl.concat(pieces) for pieces in zip(*bundles, strict=True))
        part = Part(position, frame, facts, {"place": order.sort()}).taking(order.arg_sort())
        yield position, Made(part, frame.height)

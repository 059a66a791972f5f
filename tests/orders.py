"""A small three-phase pipeline that the pipeline and command-line tests share."""

from collections import defaultdict

from phaser import (
    Column,
    DateColumn,
    ExtraMapping,
    ExtraRecords,
    FloatColumn,
    IntColumn,
    Phase,
    Pipeline,
    row_step,
)

GOOD = "id,shop,price,day\n1,north,2.5,2024-01-31\n2,south,4,2024-02-01\n3,north,1.25,2024-02-02\n"
BAD = GOOD + "4,north,free,2024-02-03\n5,south,-1,2024-02-04\n"
OUTPUT = (
    "id,shop,price,day,double,orders\n"
    "1,north,2.5,2024-01-31,5.0,2\n"
    "2,south,4.0,2024-02-01,8.0,1\n"
    "3,north,1.25,2024-02-02,2.5,2\n"
)


@row_step(extra_outputs=["by_shop", "cheap"])
def note_shop(row, by_shop, cheap):
    """Collect each shop's orders."""
    by_shop[row["shop"]].append(row["id"])
    if row["price"] < 2:
        cheap.append({"id": row["id"], "tags": ["cheap"]})
    return row


@row_step
def double(row):
    row["double"] = row["price"] * 2
    return row


@row_step(extra_sources=["by_shop"])
def count_orders(row, by_shop):
    row["orders"] = len(by_shop[row["shop"]])
    return row


class Clean(Phase):
    columns = [
        IntColumn("id"),
        Column("shop"),
        FloatColumn("price", min_value=0),
        DateColumn("day"),
    ]
    steps = [note_shop]
    extra_outputs = [ExtraMapping("by_shop", defaultdict(list)), ExtraRecords("cheap")]


class Double(Phase):
    steps = [double]


class Count(Phase):
    steps = [count_orders]
    extra_sources = ["by_shop"]


class Orders(Pipeline):
    phases = [Clean, Double, Count]

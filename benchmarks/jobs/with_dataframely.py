"""`clean` in dataframely: JOB SOURCE FOLDER."""

import sys

import dataframely as dy
import polars as pl
from shared import REGIONS, STATUSES


class Orders(dy.Schema):
    id = dy.Int64(nullable=False)
    quantity = dy.Int64(nullable=False, min=1, max=1000)
    store = dy.Int64(nullable=False)
    price = dy.Float64(nullable=False, min=0)
    weight = dy.Float64(nullable=False, min=0)
    ordered = dy.Date(nullable=False)
    shipped = dy.Datetime(nullable=False)
    status = dy.Enum(STATUSES, nullable=False)
    region = dy.Enum(REGIONS, nullable=False)
    gift = dy.Bool(nullable=False)
    customer = dy.String(nullable=False)
    note = dy.String(nullable=True)


_, _, source, folder = sys.argv
frame = pl.read_csv(source, infer_schema=False).with_columns(
    pl.col("ordered").str.to_date("%Y-%m-%d", strict=False),
    pl.col("shipped").str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False),
    pl.col("gift").replace_strict({"true": True, "false": False}, default=None),
)
good, failures = Orders.filter(frame, cast=True)
good.write_csv(f"{folder}/good.csv")
failures.invalid().write_csv(f"{folder}/rejected.csv")

"""The Python functions that phaser and its peer both call in the feature jobs."""

import polars as pl


def is_deliverable(customer):
    family, _, name = customer.partition(", ")
    return family != "Rao" or name != "Bo"


def add_running_total(rows):
    totals = {}
    for row in rows:
        row["so_far"] = totals[row["store"]] = totals.get(row["store"], 0) + row["quantity"]
    return rows


def add_share_in_pandas(frame):
    totals = frame.groupby("store")["quantity"].transform("sum")
    return frame.assign(share=frame["quantity"] / totals)


def add_share_in_polars(frame: pl.DataFrame):
    return frame.with_columns(share=pl.col("quantity") / pl.col("quantity").sum().over("store"))

"""Bare Polars: JOB SOURCE FOLDER.

For `clean` it is the limit, not a peer: it streams the good rows and keeps no rejects.
For `rows` and `wide` it does the columns, then makes one pass over `iter_rows`.
"""

import sys

import polars as pl
from shared import FUNCTIONS, REGIONS, SIZES, STATUSES

GOOD = pl.all_horizontal(
    pl.exclude("note").is_not_null(),
    pl.col("quantity").is_between(1, 1000),
    pl.col("price", "weight") >= 0,
    pl.col("status").is_in(STATUSES),
    pl.col("region").is_in(REGIONS),
)


def read_typed(source):
    return pl.scan_csv(source, infer_schema=False).with_columns(
        pl.col("id", "quantity", "store").cast(pl.Int64, strict=False),
        pl.col("price", "weight").cast(pl.Float64, strict=False),
        pl.col("ordered").str.to_date("%Y-%m-%d", strict=False),
        pl.col("shipped").str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False),
        pl.col("gift").replace_strict({"true": True, "false": False}, default=None),
    )


def main(job, source, folder):
    typed = read_typed(source)
    if job == "clean":
        typed.filter(GOOD).sink_csv(f"{folder}/good.csv")
    else:
        frame = typed.collect()
        frame.remove(GOOD).write_csv(f"{folder}/rejected.csv")
        first, second, third = FUNCTIONS[job]
        rows = [third(second(first(row))) for row in frame.filter(GOOD).iter_rows(named=True)]
        result = pl.DataFrame(rows).filter(pl.col("id").is_first_distinct())
        result.filter(pl.col("total") >= 0, pl.col("size").is_in(SIZES)).write_csv(
            f"{folder}/good.csv"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

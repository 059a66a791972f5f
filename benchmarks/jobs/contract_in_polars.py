"""`contract.yaml` in bare Polars. As a script it stands for `phaser check`: JOB SOURCE FOLDER."""

import sys
from pathlib import Path

import polars as pl
from shared import STATUSES
from tables import scan

CONTRACT_STEPS = [
    pl.col("customer").is_not_null(),
    pl.col("quantity").is_between(1, 490),
    pl.col("status").is_in(STATUSES),
    pl.col("customer").str.contains("^[A-Za-z']+, [A-Za-z]+$"),
]
CONTRACT_QUALITY = (
    (pl.len() > 0)
    & (pl.col("note").null_count() < 0.1 * pl.len())
    & (pl.col("id").n_unique() == pl.len())
    & pl.col("price").mean().is_between(1, 2000)
)

if __name__ == "__main__":
    rows = scan(Path(sys.argv[2]), quantity=pl.Int64, price=pl.Float64)
    counts = [(~step).sum().alias(str(index)) for index, step in enumerate(CONTRACT_STEPS)]
    *failed, sound = rows.select(*counts, sound=CONTRACT_QUALITY).collect().row(0)
    assert sound
    pl.DataFrame({"failed": failed}).write_csv(Path(sys.argv[3], "good.csv"))

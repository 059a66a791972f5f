"""Each job in phaser, at default settings: JOB SOURCE FOLDER."""

import sys
from pathlib import Path

from shared import FUNCTIONS, REGIONS, SIZES, STATUSES

from phaser import (
    ON_ERROR_DROP_ROW,
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    FloatColumn,
    IntColumn,
    Phase,
    Pipeline,
    check_unique,
    row_step,
)

COLUMNS = [
    IntColumn("id", null=False),
    IntColumn("quantity", null=False, min_value=1, max_value=1000),
    IntColumn("store", null=False),
    FloatColumn("price", null=False, min_value=0),
    FloatColumn("weight", null=False, min_value=0),
    DateColumn("ordered", null=False),
    DateTimeColumn("shipped", null=False),
    Column("status", null=False, allowed_values=STATUSES),
    Column("region", null=False, allowed_values=REGIONS),
    BooleanColumn("gift", null=False),
    Column("customer", null=False),
    Column("note"),
]


def phases(job):
    """`rechecked` is `clean` with a contract-only phase; `unchecked` is `rows` without its own."""
    if job == "rechecked":
        return [*phases("clean"), Phase("Outgoing", columns=COLUMNS)]
    if job == "unchecked":
        return phases("rows")[:-1]
    if job not in FUNCTIONS:
        return [Phase("Clean", columns=COLUMNS)]
    steps = [*map(row_step, FUNCTIONS[job]), check_unique("id")]
    contract = [
        FloatColumn("total", null=False, min_value=0),
        Column("size", null=False, allowed_values=SIZES),
    ]
    return [Phase("Clean", columns=COLUMNS, steps=steps), Phase("Outgoing", columns=contract)]


def main(job, source, folder):
    pipeline = Pipeline(folder / "work", phases=phases(job), error_policy=ON_ERROR_DROP_ROW)
    if job == "batch":
        pipeline.run_many(source, folder / "good")
    else:
        pipeline.source, pipeline.output = source, folder / "good.csv"
        pipeline.run(check=False)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))

"""Each feature in phaser, at default settings: WORK SOURCE OUTPUT [STORES].

The command line runs the same pipelines, and the YAML ones use these steps.
"""

import json
import sys
from pathlib import Path
from time import perf_counter, process_time

import polars as pl
from functions import add_running_total, add_share_in_pandas, add_share_in_polars, is_deliverable
from shared import MEASURES, add_total
from with_phaser import COLUMNS

import phaser
from phaser import Column, FloatColumn, IntColumn, Phase, Pipeline

NUMBERS = [IntColumn("id"), IntColumn("quantity"), IntColumn("store"), FloatColumn("price")]
TYPES = {"int": IntColumn, "float": FloatColumn, "string": Column}

row_total = phaser.row_step(add_total)
whole_batch = phaser.batch_step(add_running_total)
grouped_batch = phaser.batch_step(partition_by="store")(add_running_total)
whole_polars = phaser.dataframe_step(add_share_in_polars)
grouped_polars = phaser.dataframe_step(partition_by="store")(add_share_in_polars)
whole_pandas = phaser.dataframe_step(add_share_in_pandas)
grouped_pandas = phaser.dataframe_step(partition_by="store")(add_share_in_pandas)
melted = phaser.unpivot(["quantity", "store"], index="id")


class Customer(Column):
    def check_value(self, value):
        if not is_deliverable(value):
            raise self.use_exception("we do not deliver there")


class Hooked(Phase):
    columns = [*NUMBERS, Customer("customer")]


class Pivoted(Phase):
    columns = NUMBERS[:2]
    steps = [phaser.pivot("kind", values="quantity", index="id")]


def one(*steps, columns=NUMBERS, **options):
    return [Phase("Work", list(steps), columns=columns, **options)]


def ten_phases():
    steps = [phaser.derive(**{f"n{n}": pl.col("quantity") + n}) for n in range(9)]
    return [*one(), *(Phase(f"Add{n}", [step]) for n, step in enumerate(steps))]


# Functions, so that a job pays for no other's declarations or imports.
PHASES = {
    "convert": one,
    "typed": lambda: one(columns=COLUMNS),
    "columns_500": lambda: one(columns=[TYPES[kind](name) for name, kind in MEASURES.items()]),
    "sparse_json": lambda: one(phaser.flatten_all, columns=[]),
    "check_value": lambda: [Hooked],
    "row_function": lambda: one(row_total),
    "batch_rows": lambda: one(whole_batch),
    "batch_groups": lambda: one(grouped_batch),
    "polars_frame": lambda: one(whole_polars),
    "polars_groups": lambda: one(grouped_polars),
    "pandas_frame": lambda: one(whole_pandas),
    "pandas_groups": lambda: one(grouped_pandas),
    "ten_phases": ten_phases,
    "derive_filter": lambda: one(
        phaser.derive(total=pl.col("price") * pl.col("quantity")),
        phaser.filter_rows(pl.col("total") > 100_000),
    ),
    "sort": lambda: one(phaser.sort_by(["region", "price"])),
    "deduplicate": lambda: one(phaser.drop_duplicate_rows("id")),
    "join": lambda: one(phaser.lookup("stores", on="store"), extra_sources=["stores"]),
    "pivot_rows": lambda: [Pivoted],
    "unpivot_rows": lambda: one(melted),
    "contract": lambda: one(
        contract=phaser.Contract.from_yaml(Path(__file__).with_name("contract.yaml"))
    ),
}


def pipeline_for(work):
    return type(work, (Pipeline,), {"phases": PHASES[work](), "error_policy": "drop_row"})


def main(work, source, output, stores=None):
    pipeline = pipeline_for(work)("work", source, output=output)
    if stores:
        pipeline.init_source("stores", stores)
    elapsed, cpu = perf_counter(), process_time()
    pipeline.run()
    print(json.dumps({"elapsed": perf_counter() - elapsed, "cpu": process_time() - cpu}))


if __name__ == "__main__":
    main(*sys.argv[1:])

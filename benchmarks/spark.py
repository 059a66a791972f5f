"""The `rows` job on one Spark session: phaser against the same row functions through `rdd.map`.

python benchmarks/spark.py [--rows 1000000] [--runs 3] [--master "local[2]"]
"""

import argparse
import os
import shutil
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import data
import polars as pl
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

from phaser import Pipeline

JOBS = Path(__file__).resolve().parent / "jobs"
sys.path.append(str(JOBS))

from shared import FUNCTIONS, REGIONS, SIZES, STATUSES  # noqa: E402
from with_phaser import phases  # noqa: E402

TYPES = {
    "id": "long", "quantity": "long", "store": "long", "price": "double", "weight": "double",
    "ordered": "date", "shipped": "timestamp_ntz", "status": "string", "region": "string",
    "gift": "boolean", "customer": "string", "note": "string",
}  # fmt: skip
TARGET = 2


def with_phaser(spark, source, folder):
    pipeline = Pipeline(
        folder / "work", source, phases("rows"), error_policy="drop_row", output=folder / "good.csv"
    )
    pipeline.run(spark=spark)


def with_rdd_map(spark, source, folder):
    """Spark casts and checks, and only the row functions are Python. It writes no reasons."""
    text = spark.read.csv(str(source), header=True, escape='"')
    cast = {name: F.col(name).try_cast(kind) for name, kind in TYPES.items()}
    sound = (
        cast["quantity"].between(1, 1000)
        & (cast["price"] >= 0)
        & (cast["weight"] >= 0)
        & cast["status"].isin(STATUSES)
        & cast["region"].isin(REGIONS)
    )
    for name in TYPES.keys() - {"note"}:
        sound &= cast[name].isNotNull()
    text = text.withColumn("sound", F.coalesce(sound, F.lit(False)))
    options = {"header": True, "escape": '"', "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss"}
    text.where("NOT sound").drop("sound").write.options(**options).csv(str(folder / "rejected.csv"))
    typed = text.where("sound").select([column.alias(name) for name, column in cast.items()])
    rows = typed.withColumn("place", F.monotonically_increasing_id()).rdd.map(lambda r: r.asDict())
    for function in FUNCTIONS["rows"]:
        rows = rows.map(function)
    types = TYPES | {"total": "double", "size": "string", "place": "long"}
    done = spark.createDataFrame(rows, ", ".join(map(" ".join, types.items())), verifySchema=False)
    turn = F.row_number().over(Window.partitionBy("id").orderBy("place"))
    good = done.withColumn("turn", turn).where("turn = 1").drop("turn", "place")
    good = good.where((F.col("total") >= 0) & F.col("size").isin(SIZES))
    good.write.options(**options).csv(str(folder / "good.csv"))


def good_rows(folder):
    rows = pl.read_csv(folder / "good.csv" / "part-*.csv").sort("id")
    return rows.with_columns(pl.col("note").replace("", None))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--master", default="local[2]")
    arguments = parser.parse_args()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master(arguments.master).config(map=settings)
    seconds = {with_phaser: [], with_rdd_map: []}
    with TemporaryDirectory() as scratch, builder.getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        spark.sparkContext.addPyFile(str(JOBS / "shared.py"))
        small, source = Path(scratch, "small.csv"), Path(scratch, "orders.csv")
        data.make("rows", small, 20_000)
        data.make("rows", source, arguments.rows)
        # The first round only warms up Java and the Python workers.
        for file in [small, *[source] * arguments.runs]:
            for job, times in seconds.items():
                shutil.rmtree(folder := Path(scratch, job.__name__), ignore_errors=True)
                started = time.perf_counter()
                job(spark, file, folder)
                times += [time.perf_counter() - started] * (file is source)
        ours, theirs = (good_rows(Path(scratch, job.__name__)) for job in seconds)
    if not ours.equals(theirs):
        sys.exit("The two jobs wrote different rows.")
    for job, times in seconds.items():
        print(f"{job.__name__:<14}{statistics.median(times):7.1f} s")
    ratio = statistics.median(map(lambda a, b: b / a, *seconds.values()))
    print(f"phaser is {ratio:.1f} times as fast (target {TARGET}); both wrote {ours.height:,} rows")
    sys.exit(ratio < TARGET)


if __name__ == "__main__":
    main()

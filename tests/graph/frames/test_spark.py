import dataclasses
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import product
from typing import Annotated, Literal

import polars as pl
import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from phaser.graph import Project, ProjectCast, SchemaCoercionError, Strict, transform
from phaser.spark import SparkContext


def through(marker, frame):
    @transform
    def passing(frame: Annotated[DataFrame, marker]) -> DataFrame:
        return frame

    return passing(frame)


def test_each_field_type_has_one_spark_type(spark, model):
    table = [
        (int, "bigint"),
        (float, "double"),
        (str, "string"),
        (bool, "boolean"),
        (bytes, "binary"),
        (date, "date"),
        (datetime, "timestamp"),
        (timedelta, "interval day to second"),
        (Decimal, "decimal(38,18)"),
        (list[int | None], "array<bigint>"),
        (model(x=int), "struct<x:bigint>"),
        (Literal["a"], "string"),
        (Annotated[int, T.IntegerType(), pl.Int8] | None, "int"),
        (Annotated[dict, T.MapType(T.StringType(), T.LongType(), False)], "map<string,bigint>"),
    ]
    wanted = model(**{f"c{n}": hint for n, (hint, _) in enumerate(table)})
    untyped = spark.range(1).select([F.lit(None).alias(f"c{n}") for n in range(len(table))])

    typed = through(Strict(wanted), through(ProjectCast(wanted), untyped))

    assert [dtype for _, dtype in typed.dtypes] == [dtype for _, dtype in table]
    with pytest.raises(SchemaCoercionError) as caught:
        through(Strict(wanted), untyped)
    assert len(caught.value.violations) == len(table)


def test_a_spark_type_must_be_an_instance(spark, model):
    with pytest.raises(ValueError, match=r"needs an instance: LongType\(\)"):
        through(Strict(model(id=Annotated[int, T.LongType])), spark.range(1))


@pytest.mark.parametrize("marker", [Strict, Project, ProjectCast])
def test_every_field_comes_back_nullable(spark, model, marker):
    frame = spark.range(1).select("id", F.array(F.struct("id")).alias("items"))
    assert '"nullable":false' in frame.schema.json()

    result = through(marker(model(id=int, items=list[model(id=int)])), frame)

    assert "false" not in result.schema.json()


def test_checks_trigger_no_action(spark, model):
    frame = spark.range(3).select(F.col("id").cast("string"), F.struct("id").alias("inner"))
    jobs = spark.sparkContext.statusTracker().getJobIdsForGroup
    spark.sparkContext.setJobGroup("checks", "checks")
    wanted = model(id=int, inner=model(id=float))

    result = through(Strict(wanted), through(ProjectCast(wanted), frame))

    # Jobs are announced in order, so once this one is listed, any earlier one would be.
    assert result.collect()[2] == (2, (2.0,))
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    assert len(jobs("checks")) == 1


def test_casts_follow_the_ansi_table(spark, model):
    dtypes = [
        T.IntegerType(),
        T.DoubleType(),
        T.DecimalType(9, 2),
        T.BooleanType(),
        T.StringType(),
        T.BinaryType(),
        T.DateType(),
        T.TimestampType(),
        T.TimestampNTZType(),
        T.DayTimeIntervalType(),
        T.ArrayType(T.LongType()),
    ]
    frames = {dtype: spark.range(1).select(F.lit(None).cast(dtype).alias("a")) for dtype in dtypes}
    ours, sparks = set(), set()
    for given, expected in product(dtypes, dtypes):
        with suppress(SchemaCoercionError):
            through(ProjectCast(model(a=Annotated[object, expected])), frames[given])
            ours.add((given, expected))
        with suppress(AnalysisException):
            frames[given].selectExpr(f"cast(a as {expected.simpleString()})")
            sparks.add((given, expected))

    assert ours == sparks


def test_lossy_casts_fail_with_ansi_mode_off(spark, model):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    try:
        with pytest.raises(Exception, match="would lose the value 'x'"):
            through(ProjectCast(model(a=int)), spark.sql("select 'x' a")).collect()
    finally:
        spark.conf.unset("spark.sql.ansi.enabled")


def test_a_column_that_a_join_repeats_is_refused(spark, model):
    with pytest.raises(SchemaCoercionError, match="the name is repeated"):
        through(Project(model(id=int)), spark.range(1).crossJoin(spark.range(1)))


def test_the_context_is_a_frozen_dataclass_of_one_session():
    assert [(f.name, f.type) for f in dataclasses.fields(SparkContext)] == [("spark", SparkSession)]
    with pytest.raises(dataclasses.FrozenInstanceError):
        SparkContext(None).spark = None

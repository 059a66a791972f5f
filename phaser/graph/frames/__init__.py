"""The frame libraries. Each says what its types are and how to reshape a column, and no more."""

import sys

import polars as pl

from phaser.graph.frames.base import Engine
from phaser.graph.frames.pandas_engine import PandasEngine
from phaser.graph.frames.polars_engine import PolarsEngine


def engine_for(frame_type: type) -> Engine | None:
    """The engine for a frame class. Whoever has such a class has imported its library."""
    if issubclass(frame_type, pl.DataFrame | pl.LazyFrame):
        return PolarsEngine()
    if (pandas := sys.modules.get("pandas")) and issubclass(frame_type, pandas.DataFrame):
        return PandasEngine()
    if (spark := sys.modules.get("pyspark.sql")) and issubclass(frame_type, spark.DataFrame):
        from phaser.graph.frames.spark_engine import SparkEngine

        return SparkEngine()
    return None

"""Each kind of step, as it runs on Spark."""

from phaser.spark.steps.columns import SparkColumns
from phaser.spark.steps.dispatch import on_spark, steps_on_spark

__all__ = ["SparkColumns", "on_spark", "steps_on_spark"]

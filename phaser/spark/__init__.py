"""Spark support. It needs the `spark` extra."""

from phaser.spark.context import SparkContext
from phaser.spark.result import SparkResult
from phaser.spark.run import SparkRun

__all__ = ["SparkContext", "SparkResult", "SparkRun"]

"""Spark support. It needs the `spark` extra."""

from phaser.spark.context import SparkContext

__all__ = ["SparkContext"]

"""Sources, read on the executors."""

from phaser.spark.reading.feed import SparkFeed
from phaser.spark.reading.frames import table_of

__all__ = ["SparkFeed", "table_of"]

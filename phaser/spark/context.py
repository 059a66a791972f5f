"""The context for graphs whose steps need only a Spark session."""

from dataclasses import dataclass

from phaser.optional import optional

optional("pyspark", "spark")

from pyspark.sql import SparkSession  # noqa: E402


@dataclass(frozen=True)
class SparkContext:
    """Use as `Graph(SparkContext)`; steps ask for `Annotated[SparkSession, Inject()]`."""

    spark: SparkSession

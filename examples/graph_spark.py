"""Branch, join, fit a line and score with it, on Spark frames.

It needs the `spark` extra and Java 17. Run it with: python examples/graph_spark.py
"""

from dataclasses import dataclass
from typing import Annotated

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from phaser.graph import Graph, Inject, Project, ProjectCast, Strict, transform
from phaser.spark import SparkContext


@dataclass
class Flat:
    id: int
    district: str
    area: float
    rent: float | None


@dataclass
class District:
    district: str
    price_level: float


@dataclass
class Features:
    id: int
    size: float
    rent: float | None


@dataclass
class Estimate:
    id: int
    rent: float


@dataclass(frozen=True)
class Line:
    slope: float
    intercept: float


@transform
def flats(spark: Annotated[SparkSession, Inject()]) -> Annotated[DataFrame, ProjectCast(Flat)]:
    """As text, with a column to spare, the way a file would give them."""
    rows = [
        ("1", "Harbour", "40", "1110", "Ada"),
        ("2", "Harbour", "60", "1390", "Ben"),
        ("3", "Airport", "40", "890", "Ada"),
        ("4", "Airport", "100", "1510", "Cai"),
        ("5", "Harbour", "80", None, "Ben"),
        ("6", "Airport", "55", None, "Cai"),
    ]
    return spark.createDataFrame(rows, ["id", "district", "area", "rent", "agent"])


@transform
def districts(spark: Annotated[SparkSession, Inject()]) -> Annotated[DataFrame, Strict(District)]:
    return spark.createDataFrame([("Harbour", 1.5), ("Airport", 1.0)], ["district", "price_level"])


@transform
def features(
    flats: Annotated[DataFrame, Strict(Flat)],
    districts: Annotated[DataFrame, Strict(District)],
) -> Annotated[DataFrame, Project(Features)]:
    joined = flats.join(districts, on="district", how="left")
    return joined.withColumn("size", F.col("area") * F.col("price_level"))


@transform
def fit(features: Annotated[DataFrame, Strict(Features)]) -> Line:
    """Least squares, over the flats whose rent is known."""
    fitted = features.agg(F.regr_slope("rent", "size"), F.regr_intercept("rent", "size"))
    return Line(*fitted.collect()[0])


@transform
def score(
    features: Annotated[DataFrame, Strict(Features)], line: Line
) -> Annotated[DataFrame, Project(Estimate)]:
    unknown = features.filter(F.col("rent").isNull())
    return unknown.withColumn("rent", line.intercept + line.slope * F.col("size"))


@transform(side_effect=True)
def report(estimates: Annotated[DataFrame, Strict(Estimate)]) -> None:
    for flat, rent in estimates.sort("id").collect():
        print(f"Flat {flat}: {rent:.0f} EUR")


def build() -> Graph:
    graph = Graph(SparkContext)
    joined = [graph.add_step(flats), graph.add_step(districts)] >> graph.add_step(features)
    line = joined >> graph.add_step(fit)
    [joined, line] >> graph.add_step(score) >> graph.add_step(report)
    return graph


def main(spark: SparkSession) -> None:
    line = build().run(SparkContext(spark)).get_output("fit", Line)
    print(f"rent = {line.intercept:.0f} + {line.slope:.2f} * size")


if __name__ == "__main__":
    local = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
    }
    with SparkSession.builder.master("local[2]").config(map=local).getOrCreate() as session:
        main(session)

"""Branch, join, fit a line and score with it, on lazy Polars frames.

Run it with: python examples/graph_polars.py
"""

from dataclasses import dataclass
from typing import Annotated

import polars as pl

from phaser.graph import Graph, Inject, Project, ProjectCast, Strict, transform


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


@dataclass(frozen=True)
class Currency:
    code: str


@dataclass(frozen=True)
class Settings:
    currency: Currency


@transform
def flats() -> Annotated[pl.LazyFrame, ProjectCast(Flat)]:
    """As text, with a column to spare, the way a file would give them."""
    rows = [
        ("1", "Harbour", "40", "1110", "Ada"),
        ("2", "Harbour", "60", "1390", "Ben"),
        ("3", "Airport", "40", "890", "Ada"),
        ("4", "Airport", "100", "1510", "Cai"),
        ("5", "Harbour", "80", None, "Ben"),
        ("6", "Airport", "55", None, "Cai"),
    ]
    return pl.LazyFrame(rows, ["id", "district", "area", "rent", "agent"], orient="row")


@transform
def districts() -> Annotated[pl.LazyFrame, Strict(District)]:
    return pl.LazyFrame({"district": ["Harbour", "Airport"], "price_level": [1.5, 1.0]})


@transform
def features(
    flats: Annotated[pl.LazyFrame, Strict(Flat)],
    districts: Annotated[pl.LazyFrame, Strict(District)],
) -> Annotated[pl.LazyFrame, Project(Features)]:
    joined = flats.join(districts, on="district", how="left")
    return joined.with_columns(size=pl.col("area") * pl.col("price_level"))


@transform
def fit(features: Annotated[pl.LazyFrame, Strict(Features)]) -> Line:
    """Least squares, over the flats whose rent is known."""
    size, rent = pl.col("size"), pl.col("rent")
    slope = pl.cov(size, rent) / size.var()
    known = features.filter(rent.is_not_null())
    fitted = known.select(slope=slope, intercept=rent.mean() - slope * size.mean())
    return Line(*fitted.collect().row(0))


@transform
def score(
    features: Annotated[pl.LazyFrame, Strict(Features)], line: Line
) -> Annotated[pl.LazyFrame, Project(Estimate)]:
    unknown = features.filter(pl.col("rent").is_null())
    return unknown.with_columns(rent=line.intercept + line.slope * pl.col("size"))


@transform(side_effect=True)
def report(
    estimates: Annotated[pl.LazyFrame, Strict(Estimate)], currency: Annotated[Currency, Inject()]
) -> None:
    for flat, rent in estimates.sort("id").collect().iter_rows():
        print(f"Flat {flat}: {rent:.0f} {currency.code}")


def build() -> Graph:
    graph = Graph(Settings)
    joined = [graph.add_step(flats), graph.add_step(districts)] >> graph.add_step(features)
    line = joined >> graph.add_step(fit)
    [joined, line] >> graph.add_step(score) >> graph.add_step(report)
    return graph


if __name__ == "__main__":
    line = build().run(Settings(Currency("EUR"))).get_output("fit", Line)
    print(f"rent = {line.intercept:.0f} + {line.slope:.2f} * size")

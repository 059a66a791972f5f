from dataclasses import make_dataclass
from typing import Annotated

import pandas as pd
import polars as pl
import pytest

from phaser.graph import transform


class Library:
    """Lets one test, written in Polars' terms, run on every kind of frame."""

    def __init__(self, name, frame_type, make, read):
        self.name, self.frame_type, self.make, self.read = name, frame_type, make, read

    def passing(self, marker):
        """A transform that returns its argument, as the marker left it."""

        @transform
        def passing(frame: Annotated[self.frame_type, marker]) -> self.frame_type:
            return frame

        return passing

    def through(self, marker, frame):
        return self.read(self.passing(marker)(self.make(frame)))


def _spark_library(session):
    from pyspark.sql import DataFrame

    return Library(
        "spark",
        DataFrame,
        lambda frame: session.createDataFrame(frame.to_arrow()),
        lambda frame: pl.from_arrow(frame.toArrow()),
    )


def _to_pandas(frame):
    return frame.to_pandas(use_pyarrow_extension_array=True)


def _from_pandas(frame):
    return pl.DataFrame(
        pl.Series(name, cells.tolist()) if cells.dtype == object else pl.from_pandas(cells)
        for name, cells in frame.items()
    )


LOCAL = {
    "eager": Library("eager", pl.DataFrame, pl.DataFrame.clone, pl.DataFrame.clone),
    "lazy": Library("lazy", pl.LazyFrame, pl.DataFrame.lazy, pl.LazyFrame.collect),
    "pandas": Library("pandas", pd.DataFrame, _to_pandas, _from_pandas),
}


@pytest.fixture(params=[*LOCAL, "spark"])
def library(request):
    return LOCAL.get(request.param) or _spark_library(request.getfixturevalue("spark"))


@pytest.fixture
def eager():
    return LOCAL["eager"]


@pytest.fixture
def model():
    """Makes a dataclass from keywords."""
    return lambda **fields: make_dataclass("Model", fields.items())

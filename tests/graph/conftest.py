import os
import shutil
import sys
import warnings
from dataclasses import make_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import pandas as pd
import polars as pl
import pytest

from phaser.graph import transform


def _why_no_spark():
    if not find_spec("pyspark"):
        return "Spark tests need the spark extra."
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        return "Spark tests need Java 17, and there is no java in JAVA_HOME or on the PATH."
    return None


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    if why := _why_no_spark():
        (pytest.fail if os.environ.get("PHASER_REQUIRE_SPARK") else pytest.skip)(why)
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    options = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.local.dir": str(folder),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # PySpark leaves its Java process to end with ours.
        warnings.simplefilter("ignore", ResourceWarning)
        session = SparkSession.builder.master("local[1]").config(map=options).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    with session:
        yield session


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

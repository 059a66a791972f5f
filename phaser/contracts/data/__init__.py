"""Any table that a user holds, as Polars columns that are converted when first needed."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import polars as pl

from phaser.contracts.data.base import Data, Unevaluable
from phaser.contracts.data.memory import ArrowData, PandasData, PolarsData, RecordData, TableData
from phaser.contracts.data.queries import DuckDBData, IbisData, LazyData
from phaser.table.pandas_frames import is_pandas

__all__ = ["Data", "PolarsData", "TableData", "Unevaluable", "data_of"]


def data_of(table: Any) -> Data:
    """Wrap `table`. Libraries are recognised by name, so that none has to be imported."""
    if isinstance(table, pl.DataFrame):
        return PolarsData(table)
    if isinstance(table, pl.LazyFrame):
        return LazyData(table)
    if is_pandas(table):
        return PandasData(table)
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(table).__mro__}
    if any(name == "DuckDBPyRelation" for _, name in kinds):
        return DuckDBData(table)
    if ("pyspark", "DataFrame") in kinds and ("pyspark", "Frame") not in kinds:
        # Spark is a layer above this one.
        data: Data = import_module("phaser.spark.contracts").FrameData(table)
        return data
    if ("ibis", "Table") in kinds:
        return IbisData(table)
    if kinds & {("pyarrow", "Table"), ("pyarrow", "RecordBatch")}:
        return ArrowData(table)
    # Not any iterable: validating a generator would leave nothing for the transform.
    if isinstance(table, list | tuple):
        odd = [kind for kind in set(map(type, table)) if not issubclass(kind, Mapping)]
        if odd:
            raise TypeError(f"Each row must be a dict, but one is {odd[0].__name__}.")
        return RecordData(list(table))
    raise TypeError(
        "Expected a Polars, pandas, Arrow, DuckDB, Ibis or Spark table, or a list of dicts, "
        f"but got {type(table).__name__}."
    )

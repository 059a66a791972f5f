"""A table as an ordinary Spark DataFrame."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame

from phaser.spark.part import Part
from phaser.spark.table import SparkTable
from phaser.table.text import as_text

_WIDER: dict[Any, Any] = {
    pl.UInt8: pl.Int16,
    pl.UInt16: pl.Int32,
    pl.UInt32: pl.Int64,
    pl.UInt64: pl.Decimal(20, 0),
    pl.Int128: pl.Decimal(38, 0),
    pl.Categorical: pl.String,
    pl.Enum: pl.String,
    pl.Null: pl.String,
}


def to_spark(
    table: SparkTable, names: Sequence[str], rows: Callable[[Part], Part] = lambda part: part
) -> DataFrame:
    """Columns of mixed values, and of times of day, become text."""
    table = table.natively(names)

    def columns(part: Part) -> pl.DataFrame:
        frame = rows(part).frame
        return pl.DataFrame({f"c{i}": _fitted(frame[name]) for i, name in enumerate(names)})

    fields = columns(table.blank()).to_arrow().schema
    schema = pa.schema((field.name, plain_type(field.type)) for field in fields)
    # The frame may outlive the table, so Spark's own cleaner must be the one to free its rows.
    table.hand_over()
    return table.exposed(columns, schema).toDF(*names)


def _fitted(values: pl.Series) -> pl.Series:
    values, dtype = values.alias(""), values.dtype
    if dtype in (pl.Object, pl.Time):
        return as_text(values)
    return values.cast(_WIDER.get(dtype.base_type(), dtype))


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The nearest Arrow type that Spark takes."""
    types = pa.types
    if types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if types.is_duration(kind):
        return pa.duration("us")
    if types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return pa.list_(plain_type(kind.value_type))
    if types.is_map(kind):
        return pa.map_(plain_type(kind.key_type), plain_type(kind.item_type))
    if types.is_struct(kind):
        return pa.struct((field.name, plain_type(field.type)) for field in kind)
    return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(kind, kind)

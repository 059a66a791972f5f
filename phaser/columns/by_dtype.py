"""The column class that reads values of a Polars type."""

from typing import Any

import polars as pl

from phaser.columns.base import Column
from phaser.columns.boolean import BooleanColumn
from phaser.columns.date import DateColumn
from phaser.columns.datetime import DateTimeColumn
from phaser.columns.decimal import DecimalColumn
from phaser.columns.float import FloatColumn
from phaser.columns.int import IntColumn
from phaser.columns.typed import TypedColumn


def column_for(name: str, dtype: Any, *others: type[TypedColumn]) -> Column | None:
    """A column held to the type's range, places or zone. `others` are further classes to try.

    >>> column_for("n", pl.UInt8).max_value, column_for("n", pl.String)
    (255, None)
    """
    if dtype == pl.UInt64:
        return IntColumn(name, min_value=0)
    if dtype.is_integer() and dtype != pl.Int64:
        low, high = pl.select(low=dtype.min(), high=dtype.max()).row(0)
        return IntColumn(name, min_value=low, max_value=high)
    if dtype.is_float():
        return FloatColumn(name)
    if isinstance(dtype, pl.Decimal):
        return DecimalColumn(name, places=dtype.scale)
    if isinstance(dtype, pl.Datetime):
        return DateTimeColumn(name, default_tz=dtype.time_zone)
    kinds: tuple[type[TypedColumn], ...]
    kinds = (IntColumn, DecimalColumn, BooleanColumn, DateColumn, DateTimeColumn, *others)
    return next((k(name) for k in kinds if k.dtype.base_type() == dtype.base_type()), None)

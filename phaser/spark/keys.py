"""Keys as Spark columns, so that Spark's own windows and sorts can work on them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from numbers import Number
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.window import WindowSpec

from phaser.errors import PhaserError
from phaser.rules import Unique
from phaser.spark.export import plain_type
from phaser.spark.part import Part
from phaser.spark.store import Letters
from phaser.spark.table import SparkTable, starts_of
from phaser.spark.tasks import Kept
from phaser.table.text import WHITESPACE
from phaser.table.values import ABSENT, is_missing, unboxed

_SPELT = (str, bytes, date, time, timedelta, UUID, Enum, PurePath)
_BYTES_PER_VALUE = 16


class Keyed(NamedTuple):
    """For each row: its part as `to`, its place there as `at`, its `place` in the table,
    its `row_num` and `line`, and the columns `keys`."""

    frame: DataFrame
    keys: list[str]
    tasks: int

    def grouped(self) -> tuple[DataFrame, WindowSpec]:
        """The rows, and the window of those with equal keys."""
        # A constant would be optimised away, with a warning.
        keys: list[Any] = self.keys or [F.col("at") < 0]
        return self.frame.repartition(self.tasks, *keys), Window.partitionBy(*keys)

    def any_key(self) -> Column:
        return F.coalesce(*(F.when(F.col(key).isNotNull(), 1) for key in self.keys)).isNotNull()


def keyed(table: SparkTable, keys_of: Callable[[Part], Sequence[pl.Series]]) -> Keyed:
    """`keys_of` gives keys of the same types for every part."""
    starts = starts_of(table.heights)

    def columns(part: Part) -> pl.DataFrame:
        at = pl.int_range(part.frame.height, eager=True)
        keys = {f"key{index}": for_spark(key) for index, key in enumerate(keys_of(part))}
        facts = part.facts.select(pl.col("row_num", "line").cast(pl.Int64))
        place = at + starts.get(part.position, 0)
        return facts.with_columns(to=pl.lit(part.position, pl.Int64), at=at, place=place, **keys)

    blank = columns(table.blank())
    schema = pa.schema((f.name, plain_type(f.type)) for f in blank.to_arrow().schema)
    names = [name for name in blank.columns if name.startswith("key")]
    return Keyed(table.exposed(columns, schema), names, table.tasks)


def letters_of(frame: DataFrame) -> Letters | None:
    """The rows of `frame`, worked out once, unless there is none."""
    kept = Kept(frame)
    size = kept.count() * len(frame.columns) * _BYTES_PER_VALUE
    return Letters(kept.frame, size, [kept]) if size else None


def for_spark(values: pl.Series) -> pl.Series:
    """Values that are equal, and in order, as these are. Objects and lists keep only equality."""
    values, dtype = values.alias(""), values.dtype
    if dtype == pl.Object or dtype.is_nested():
        return _identities(values.to_list(), Unique(), lambda cell: cell is None or cell is ABSENT)
    if dtype in (pl.Null, pl.Categorical):
        return values.cast(pl.String)
    if dtype in (pl.UInt64, pl.Int128):
        return values.cast(pl.Decimal(38, 0))
    if dtype.is_integer() or dtype.is_temporal() or dtype == pl.Enum:
        return values.to_physical().cast(pl.Int64)
    return values.cast(pl.Float64) if dtype.is_float() else values


def unique_keys(table: SparkTable, names: Sequence[str], rule: Unique | None = None) -> Keyed:
    """`Unique.keys`, which numbers mixed values in a way that other parts would not share."""
    rule = rule or Unique()

    def key(part: Part, name: str) -> pl.Series:
        cells = part.frame.get_column(name)
        if cells.dtype == pl.Object:
            return _identities(cells.to_list(), rule, is_missing)
        return rule.keys(part.table(), [name]).to_series()

    return keyed(table.natively(names), lambda part: [key(part, name) for name in names])


def _identities(cells: list[Any], rule: Unique, absent: Callable[[Any], bool]) -> pl.Series:
    def identity(cell: Any) -> str | None:
        if isinstance(cell, str):
            cell = cell.strip(WHITESPACE) if rule.strip else cell
            cell = cell.lower() if rule.ignore_case else cell
        return None if absent(cell) else _spelling(cell)

    return pl.Series(list(map(identity, cells)), dtype=pl.String)


def _spelling(value: Any) -> str:
    """The same for values that are equal in Python, and only for those."""
    value = unboxed(value)
    if isinstance(value, int | float | Decimal | Fraction):
        try:
            return str(Fraction(value))
        except (ValueError, OverflowError):
            return str(float(value))
    if isinstance(value, str):
        return ascii(str.__str__(value))
    if isinstance(value, datetime) and value.tzinfo:
        return ascii(value.astimezone(UTC))
    if isinstance(value, list | tuple):
        return f"{'[' if isinstance(value, list) else '(['}{','.join(map(_spelling, value))}]"
    if isinstance(value, set | frozenset):
        return f"{{{','.join(sorted(map(_spelling, value)))}}}"
    if isinstance(value, Mapping):
        return f"dict{_spelling({f'{_spelling(k)}:{_spelling(v)}' for k, v in value.items()})}"
    if value is None or isinstance(value, (*_SPELT, Number)):
        return ascii(value)
    raise PhaserError(
        f"Spark cannot compare values of the type {type(value).__name__}, since only their own "
        "code knows which are equal. Use a column of text, numbers or dates as the key."
    )

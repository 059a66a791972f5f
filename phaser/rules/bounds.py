"""Range checks."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from phaser.rules.base import Rule, Unsuitable
from phaser.table.names import col
from phaser.table.text import text_of
from phaser.table.values import DECIMAL_DIGITS

Comparison = Callable[[Any, Any], Any]

WITHIN_INT64 = (pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt32, pl.UInt16, pl.UInt8)


@dataclass(frozen=True)
class Neighbour:
    """A bound that is another cell of the same row."""

    name: str
    dtype: pl.DataType


def compare(value: pl.Expr, dtype: pl.DataType, how: Comparison, bound: Any) -> pl.Expr:
    """`how(value, bound)` for an ordering such as `operator.ge`, with nothing rounded."""
    if isinstance(bound, Neighbour):
        return how(_comparable(value, dtype), _comparable(col(bound.name), bound.dtype))  # type: ignore[no-any-return]
    if isinstance(bound, int | float | Decimal) and not isinstance(bound, bool):
        if dtype.is_float():
            return how(value, pl.lit(float(bound), dtype))  # type: ignore[no-any-return]
        if dtype.is_numeric():
            return _compare_exact(value, dtype, how, bound)
    elif isinstance(bound, date) and (dtype == pl.Date or isinstance(dtype, pl.Datetime)):
        return how(*_on_one_clock(value, dtype, bound))  # type: ignore[no-any-return]
    elif dtype == pl.Series([bound]).dtype.base_type():
        return how(value, pl.lit(bound))  # type: ignore[no-any-return]
    raise Unsuitable(f"{dtype} values cannot be compared with {bound!r}")


def _comparable(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return value.dt.convert_time_zone("UTC")
    return value.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else value


def _compare_exact(value: pl.Expr, dtype: pl.DataType, how: Comparison, bound: Any) -> pl.Expr:
    """Compare whole numbers of the column's smallest unit."""
    if abs(bound) >= 10**DECIMAL_DIGITS:
        return value.is_not_null() & bool(how(0, bound))
    scale = dtype.scale if isinstance(dtype, pl.Decimal) else 0
    units = Fraction(str(bound)) * 10**scale
    whole = math.ceil(units) if how in (operator.ge, operator.lt) else math.floor(units)
    if abs(whole) >= 10**DECIMAL_DIGITS:
        return value.is_not_null() & bool(how(0, whole))
    fits = dtype in WITHIN_INT64 and abs(whole) < 2**63
    return how(value.to_physical(), pl.lit(whole, pl.Int64 if fits else pl.Int128))  # type: ignore[no-any-return]


def _on_one_clock(value: pl.Expr, dtype: pl.DataType, bound: date) -> tuple[pl.Expr, pl.Expr]:
    if not isinstance(dtype, pl.Datetime):
        return value, pl.lit(bound.date() if isinstance(bound, datetime) else bound)
    moment = bound if isinstance(bound, datetime) else datetime.combine(bound, time())
    if dtype.time_zone:
        moment = moment.replace(tzinfo=moment.tzinfo or ZoneInfo(dtype.time_zone))
        value = value.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    elif moment.tzinfo:
        raise Unsuitable("times without a zone cannot be compared with a time that has one")
    # In nanoseconds, a bound past 2262 would wrap around.
    return value.dt.cast_time_unit("us"), pl.lit(moment, pl.Datetime("us"))


class _Bound(Rule):
    def __init__(self, value: Any, inclusive: bool = True) -> None:
        self.value = value
        self.inclusive = inclusive


class MinValue(_Bound):
    kind = "min_value"

    @property
    def expected(self) -> str:
        return f"{'at least' if self.inclusive else 'more than'} {text_of(self.value)} (min_value)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return compare(value, dtype, operator.ge if self.inclusive else operator.gt, self.value)


class MaxValue(_Bound):
    kind = "max_value"

    @property
    def expected(self) -> str:
        return f"{'at most' if self.inclusive else 'less than'} {text_of(self.value)} (max_value)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return compare(value, dtype, operator.le if self.inclusive else operator.lt, self.value)


class EqualTo(Rule):
    kind = "equal_to"

    def __init__(self, value: Any) -> None:
        self.value = value

    @property
    def expected(self) -> str:
        return f"{text_of(self.value)} (equal_to)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if not dtype.is_numeric():
            return compare(value, dtype, operator.eq, self.value)
        # Exact comparison rounds the bound, which is only sound for an ordering.
        at_least = compare(value, dtype, operator.ge, self.value)
        return at_least & compare(value, dtype, operator.le, self.value)

"""Membership of a fixed set."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

import polars as pl

from phaser.errors import listing
from phaser.rules.base import Rule
from phaser.rules.bounds import WITHIN_INT64
from phaser.table.native import native
from phaser.table.text import text_of
from phaser.table.values import DECIMAL_DIGITS, series_of

# Up to this many, comparing with each is quicker than hashing.
_FEW = 6


class AllowedValues(Rule):
    """Numbers match by value (2 is 2.0), times with a zone by instant, the rest by their text."""

    kind = "allowed_values"

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = list(values)
        self._text = pl.Series([text_of(value) for value in self.values], dtype=pl.String)

    @property
    def expected(self) -> str:
        return f"one of {listing(self._text, most=12)} (allowed_values)"

    def reads_text(self, dtype: pl.DataType) -> bool:
        return not (dtype.is_numeric() or dtype in (pl.String, pl.Datetime))

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if dtype == pl.String and 0 < len(self.values) <= _FEW:
            return pl.any_horizontal(value == text for text in self._text.fill_null(""))
        if dtype == pl.String:
            return value.is_in(self._text.implode())
        if isinstance(dtype, pl.Datetime):
            return value.dt.epoch("us").is_in(self._instants(dtype).implode())
        numbers = [number for text in self._text if (number := _number(text)) is not None]
        if dtype.is_float():
            unbounded = [text for text in self._text if text in ("NaN", "inf", "-inf")]
            floats = [*map(float, numbers), *map(float, unbounded)]
            return value.is_in(pl.Series(floats, dtype=dtype).implode())
        scale = dtype.scale if isinstance(dtype, pl.Decimal) else 0
        units = [Fraction(number) * 10**scale for number in numbers]
        whole = [int(n) for n in units if n.denominator == 1 and abs(n) < 10**DECIMAL_DIGITS]
        fits = dtype in WITHIN_INT64 and all(abs(n) < 2**63 for n in whole)
        wide = pl.Int64 if fits else pl.Int128
        return value.to_physical().cast(wide).is_in(pl.Series(whole, dtype=wide).implode())

    def _instants(self, dtype: pl.Datetime) -> pl.Series:
        alike = [
            value
            for value in self.values
            if hasattr(value, "timestamp") and bool(value.tzinfo) == bool(dtype.time_zone)
        ]
        return native(series_of("", alike)).cast(pl.Int64)


def _number(text: str | None) -> Decimal | None:
    try:
        number = Decimal(text or "")
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 400 else None

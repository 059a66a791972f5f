"""Floating-point numbers."""

import math
from decimal import Decimal

import polars as pl

from phaser.columns.number import NumberColumn
from phaser.columns.survey import Survey


class FloatColumn(NumberColumn):
    """Finite floating-point numbers.

    >>> FloatColumn("fee").cast("(1.234,50 €)")
    -1234.5
    """

    dtype = pl.Float64()

    def _exact(self, number: Decimal) -> float:
        if math.isinf(value := float(number)):
            raise self._bad(" small enough for a float")
        return value

    def _parse_plain(self, text: pl.Series, survey: Survey) -> pl.Series:
        return _finite(survey.as_floats(self._with_point(text, survey)))

    def _from_digits(self, digits: pl.Series) -> pl.Series:
        return _finite(digits.cast(pl.Float64, strict=False))

    def _convert_many(self, values: pl.Series) -> pl.Series:
        if values.dtype == self.dtype:
            return _finite(values)
        if values.dtype.is_integer() or values.dtype == pl.Float32:
            return _finite(values.cast(self.dtype))
        return super()._convert_many(values)


def _finite(values: pl.Series) -> pl.Series:
    finite = values.is_finite()
    return values if finite.all() else values.set(~finite.fill_null(True), None)

"""Whole numbers."""

from decimal import Decimal

import polars as pl

from phaser.columns.number import NumberColumn
from phaser.columns.survey import Survey

_LIMIT = 2**63


class IntColumn(NumberColumn):
    """Whole numbers of up to 64 bits. A fraction is an error, never cut off.

    >>> IntColumn("stock").cast("1,200.0")
    1200
    """

    dtype = pl.Int64()
    expected = "a whole number"
    is_whole = True

    def _exact(self, number: Decimal) -> int:
        if number != number.to_integral_value():
            raise self._bad()
        if not -_LIMIT <= number < _LIMIT:
            raise self._bad(" that fits in 64 bits; use DecimalColumn, or Column for a code")
        return int(number)

    def _parse_plain(self, text: pl.Series, survey: Survey) -> pl.Series:
        return text.cast(pl.Int64, strict=False)

    def _from_digits(self, digits: pl.Series) -> pl.Series:
        return digits.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)

    def _hopeless(self, text: pl.Expr) -> pl.Expr:
        # Three digits after a mark may be a group, and are left to the careful path.
        fraction = text.str.contains(r"^-?[0-9]+[.,][0-9]*[1-9][0-9]*$")
        return super()._hopeless(text) | (fraction & ~text.str.contains("[.,][0-9]{3}$"))

    def _convert_many(self, values: pl.Series) -> pl.Series:
        if values.dtype == pl.Float64:
            values = values.set(((values % 1 != 0) | (values.abs() > 2**53)).fill_null(False), None)
        elif values.dtype == self.dtype or not values.dtype.is_integer():
            return super()._convert_many(values)
        return values.cast(self.dtype, strict=False)

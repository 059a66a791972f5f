"""Exact numbers."""

from decimal import Context, Decimal
from typing import Any, Unpack

import polars as pl

from phaser.columns.base import ColumnOptions
from phaser.columns.number import Number, NumberColumn
from phaser.columns.survey import Survey
from phaser.errors import PhaserError
from phaser.table.native import native
from phaser.table.values import DECIMAL_DIGITS, nulls, series_of

_WIDE = Context(prec=2 * DECIMAL_DIGITS + 1)


class DecimalColumn(NumberColumn):
    """Exact numbers of up to 38 digits. More than `places` decimals is an error, never rounded.

    >>> DecimalColumn("price", places=2).cast("$19.9")
    Decimal('19.90')
    """

    dtype = pl.Decimal(DECIMAL_DIGITS, 0)

    def __init__(
        self,
        name: str,
        *args: Any,
        places: int | None = None,
        min_value: Number | str | None = None,
        max_value: Number | str | None = None,
        decimal: str | None = None,
        **options: Unpack[ColumnOptions],
    ) -> None:
        if places is not None and not (type(places) is int and 0 <= places <= DECIMAL_DIGITS):
            raise PhaserError(f"Column {name!r} has places={places!r}. Use 0 to {DECIMAL_DIGITS}.")
        self.places = places
        super().__init__(
            name, *args, min_value=min_value, max_value=max_value, decimal=decimal, **options
        )

    def _exact(self, number: Decimal) -> Decimal:
        places = self.places
        if places is None:
            places = max(0, -int(number.as_tuple().exponent))
        if (max(number.adjusted() + 1, 0) if number else 0) + places > DECIMAL_DIGITS:
            raise self._bad(f" of at most {DECIMAL_DIGITS} digits")
        scaled = number.quantize(Decimal(1).scaleb(-places), context=_WIDE)
        if scaled != number:
            raise self._bad(f" with at most {places} decimal places (places)")
        return scaled if scaled else abs(scaled)

    def _parse_plain(self, text: pl.Series, survey: Survey) -> pl.Series:
        return self._from_digits(self._with_point(text, survey))

    def _from_digits(self, digits: pl.Series) -> pl.Series:
        # Polars rounds without a word, so it only gets cells that are known to fit.
        half = DECIMAL_DIGITS // 2
        most = half if self.places is None else self.places
        fraction = rf"(?:\.[0-9]{{1,{most}}})?" if most else ""
        fits = digits.str.contains(rf"^-?[0-9]{{1,{half}}}{fraction}$")
        digits = digits.set(~fits.fill_null(True), None)
        places = self.places
        if places is None:
            after_point = digits.str.len_bytes() - digits.str.find(".", literal=True) - 1
            places = int(after_point.max() or 0)  # type: ignore[arg-type]
        return digits.cast(pl.Decimal(DECIMAL_DIGITS, places), strict=False)

    def _convert_many(self, values: pl.Series) -> pl.Series:
        if isinstance(values.dtype, pl.Decimal) and self.places in (None, values.dtype.scale):
            return values
        if values.dtype.is_integer() or values.dtype in (pl.Float64, pl.Decimal):
            return self._from_digits(values.cast(pl.String))
        return nulls("", len(values), pl.Decimal(DECIMAL_DIGITS, self.places or 0))

    def _series(self, values: list[Any]) -> pl.Series:
        return native(series_of("", values))

"""Rules on numbers and times that only contract files ask for."""

from decimal import Decimal
from fractions import Fraction

import polars as pl

from phaser.errors import PhaserError
from phaser.quality.entry import is_number
from phaser.rules import Rule, Unsuitable
from phaser.table.text import text_of
from phaser.table.values import DECIMAL_DIGITS

_PLACES = 18
_ORDINARY = rf"^-?[0-9]{{1,{_PLACES}}}(?:\.[0-9]{{1,{_PLACES}}})?$"


class MultipleOf(Rule):
    """Judged on the number as it is written, so 0.3 is a multiple of 0.1."""

    kind = "multiple_of"

    def __init__(self, step: int | float | Decimal) -> None:
        if not is_number(step) or step <= 0:
            raise PhaserError(f"multiple_of is {step!r}. Give a number above 0.")
        self.step = step

    @property
    def expected(self) -> str:
        return f"a multiple of {text_of(self.step)} (multiple_of)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if not dtype.is_numeric():
            raise Unsuitable(f"{dtype} values are not multiples of anything")
        step = Fraction(str(self.step))
        if dtype == pl.Int64 and step.numerator < 2**63:
            # In lowest terms, a whole number is a multiple of p/q just when it is one of p.
            return value % step.numerator == 0
        return value.cast(pl.String).map_batches(
            lambda texts: _multiples(texts, step), return_dtype=pl.Boolean, is_elementwise=True
        )


def _multiples(texts: pl.Series, step: Fraction) -> pl.Series:
    """Ordinary numbers are counted in tiny whole units; the rest are judged one by one."""
    units = (step * 10**_PLACES).numerator
    fits = units < 10 ** (2 * _PLACES)
    ordinary = texts.str.contains(_ORDINARY).fill_null(False) & fits
    counted = texts.set(~ordinary, None).cast(pl.Decimal(DECIMAL_DIGITS, _PLACES)).to_physical()
    quick = counted % pl.Series([units if fits else 1], dtype=pl.Int128) == 0
    others = texts.filter(~ordinary).drop_nulls().unique()
    good = [text for text in others if Decimal(text).is_finite() and Fraction(text) % step == 0]
    return quick.fill_null(False) | texts.is_in(pl.Series(good, dtype=pl.String).implode())


class HasZone(Rule):
    kind = "timezone"

    def __init__(self, wanted: bool) -> None:
        self.wanted = wanted

    @property
    def expected(self) -> str:
        return f"a time {'with' if self.wanted else 'without'} a zone or offset (timezone)"

    def reads_text(self, dtype: pl.DataType) -> bool:
        return dtype == pl.Object

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if dtype == pl.String:
            return value.str.contains(":.*[+-][0-9:]+$") == self.wanted
        return value.is_not_null() & (bool(getattr(dtype, "time_zone", None)) == self.wanted)

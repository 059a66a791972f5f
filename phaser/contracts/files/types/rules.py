"""Rules on numbers and times that only contract files ask for."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import polars as pl

from phaser.errors import PhaserError
from phaser.quality.entry import is_number
from phaser.rules import Rule, Unsuitable
from phaser.table.text import text_of


def _each_distinct(value: pl.Expr, test: Callable[[Any], bool]) -> pl.Expr:
    """`test` as an expression, called once for each distinct value that is not null."""

    def judge(values: pl.Series) -> pl.Series:
        good = [cell for cell in values.drop_nulls().unique().to_list() if test(cell)]
        return values.is_in(pl.Series(good, dtype=values.dtype).implode())

    return value.map_batches(judge, return_dtype=pl.Boolean, is_elementwise=True)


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
        return _each_distinct(
            value.cast(pl.String),
            lambda text: Decimal(text).is_finite() and Fraction(text) % step == 0,
        )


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

"""Values that must rise or fall from row to row."""

from datetime import timedelta
from decimal import Decimal

import polars as pl

from phaser.rules.base import Rule, Scope, Unsuitable
from phaser.rules.bounds import MaxValue


class Monotonic(Rule):
    """Each value is beyond the last one that is not missing, even if that one failed.

    A number as `tolerance` means days for dates, and seconds for times and durations.
    """

    kind = "monotonic"
    scope = Scope.TABLE

    def __init__(
        self, rising: bool, ties: bool = False, tolerance: float | Decimal | timedelta | None = None
    ) -> None:
        self.rising = rising
        self.ties = ties
        self.tolerance = tolerance

    @property
    def expected(self) -> str:
        onward, back = ("above", "below") if self.rising else ("below", "above")
        if self.tolerance:
            return f"a value at most {self.tolerance} {back} the previous one"
        return f"a value {onward}{' or equal to' if self.ties else ''} the previous one"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if not (dtype.is_numeric() or dtype.is_temporal()):
            raise Unsuitable("only numbers, dates and times can rise or fall")
        if dtype.is_float():
            value = value.fill_nan(None)
        elif dtype.is_integer() and self.tolerance:
            # A difference could wrap around in the column's own type.
            dtype = pl.Int128()
            value = value.cast(dtype)
        previous = value.forward_fill().shift()
        low, high = (previous, value) if self.rising else (value, previous)
        onward = high >= low if self.ties or self.tolerance else high > low
        if self.tolerance:
            onward |= self._tolerates(low - high, dtype)
        return onward.fill_null(True)

    def _tolerates(self, setback: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        most = self.tolerance
        if not dtype.is_temporal():
            return MaxValue(most).passes(setback, dtype)
        if not isinstance(most, timedelta):
            most = timedelta(**{"days" if dtype == pl.Date else "seconds": float(most or 0)})
        return setback <= most

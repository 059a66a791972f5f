"""Exact aggregates, which are the same however the rows are split or ordered."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from phaser.table.values import missing_cells

# Floats of these sizes fit this type as they are spelt, and so does their sum.
_PLAIN, _PLAIN_TYPE = (0.01, 1e10), pl.Decimal(38, 18)


class Subtotal(NamedTuple):
    # How many values there were.
    height: int
    # Their least, greatest or sum. A float only if it is not finite.
    value: Fraction | float
    of_floats: bool = False


def subtotal(name: str, numbers: pl.Series) -> Subtotal:
    """A float counts as it is spelt, so that amounts add up to their control total.

    >>> combined("sum", [subtotal("sum", pl.Series([0.1, 0.2, -0.3]))])
    0.0
    """
    numbers = numbers.filter(~missing_cells(numbers))
    height, of_floats = len(numbers), numbers.dtype.is_float()
    if height and name in ("min", "max"):
        numbers = pl.Series([getattr(numbers, name)()], dtype=numbers.dtype)
    if of_floats and len(unbounded := numbers.filter(numbers.is_infinite())):
        return Subtotal(height, unbounded[0], of_floats)
    return Subtotal(height, _spelt_sum(numbers) if of_floats else _exact_sum(numbers), of_floats)


def combined(name: str, parts: Sequence[Subtotal]) -> int | float | None:
    """None if it is not finite."""
    values = [part.value for part in parts]
    if name in ("min", "max"):
        values = [(min if name == "min" else max)(values)]
    try:
        total = sum((Fraction(value) for value in values), Fraction())
        if name == "mean":
            return float(total / sum(part.height for part in parts))
        whole = total.denominator == 1 and not any(part.of_floats for part in parts)
        return int(total) if whole else float(total)
    except OverflowError:
        return None


def _spelt_sum(floats: pl.Series) -> Fraction:
    text = floats.cast(pl.String)
    plain = floats.abs().is_between(*_PLAIN) | (floats == 0)
    with localcontext(prec=MAX_PREC):
        rest = sum(map(Decimal, text.filter(~plain).to_list()))
    return _exact_sum(text.filter(plain).cast(_PLAIN_TYPE)) + Fraction(rest)


def _exact_sum(numbers: pl.Series) -> Fraction:
    """Of whole numbers or decimals, with no nulls. Polars' own sums wrap around or overflow."""
    if numbers.dtype.is_integer() and numbers.dtype not in (pl.Int128, pl.UInt128):
        return Fraction(numbers.cast(pl.Int128).sum())
    if numbers.dtype.is_decimal():
        with suppress(pl.exceptions.ComputeError):
            return Fraction(numbers.sum())
    return sum(map(Fraction, numbers.to_list()), Fraction())

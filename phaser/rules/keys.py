"""Rows by their keys: in order, and which repeat, at little cost when few or none do."""

from collections.abc import Iterable

import polars as pl

from phaser.rules.bounds import WITHIN_INT64
from phaser.table.values import filled_with

# Below this many rows, the shortcuts cost more than they save.
_MANY = 5_000
# Whole numbers get a slot each if that takes at most this many slots per row.
_SLOTS_PER_ROW = 4


def by_position(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """The columns named 0, 1 and so on. Polars would take a name such as `*` for a pattern."""
    return pl.DataFrame([column.alias(str(index)) for index, column in enumerate(columns)])


def sort_order(columns: Iterable[pl.Series], nulls_last: bool = False) -> pl.Series:
    """The positions of the rows once sorted. Equal rows keep their order."""
    keys = by_position(columns)
    order = pl.arg_sort_by(keys.columns, nulls_last=nulls_last, maintain_order=True)
    return keys.select(order).to_series()


def repeated(keys: pl.DataFrame) -> pl.Series:
    """For each row, whether another row has the same keys."""
    if not keys.width:
        return filled_with(keys.height > 1, keys.height)
    keys = by_position(keys)
    if keys.height < _MANY or any(dtype.is_nested() for dtype in keys.dtypes):
        return _compared(keys)
    first = keys.to_series()
    if keys.width == 1 and first.dtype in WITHIN_INT64 and not first.has_nulls():
        return _repeated_numbers(first.cast(pl.Int64))
    # Different hashes prove different keys, so only rows that share a hash are compared.
    suspects = _by_sorting(first.hash() if keys.width == 1 else keys.hash_rows())
    at = suspects.arg_true()
    return suspects.scatter(at, _compared(keys[at])) if len(at) else suspects


def _compared(keys: pl.DataFrame) -> pl.Series:
    if keys.width == 1 and not keys.dtypes[0].is_nested():
        return keys.to_series().is_duplicated()
    return keys.is_duplicated()


def _repeated_numbers(numbers: pl.Series) -> pl.Series:
    low, high = numbers.min(), numbers.max()
    assert isinstance(low, int) and isinstance(high, int)
    size = high - low + 1
    if size > _SLOTS_PER_ROW * len(numbers):
        return _by_sorting(numbers)
    slots = (numbers - low).cast(pl.UInt32)
    if filled_with(False, size).scatter(slots, True).sum() == len(slots):
        return filled_with(False, len(slots))
    # Each row writes its position in its slot. One that finds another's there has a copy.
    positions = pl.int_range(len(slots), dtype=pl.UInt32, eager=True)
    kept = filled_with(0, size, pl.UInt32).scatter(slots, positions).gather(slots)
    overwritten = kept != positions
    return overwritten.scatter(kept.filter(overwritten), True)


def _by_sorting(numbers: pl.Series) -> pl.Series:
    ordered = numbers.sort()
    later = ordered.slice(1)
    twice = later.filter(later == ordered.head(-1))
    return numbers.is_in(twice.implode()) if len(twice) else filled_with(False, len(numbers))

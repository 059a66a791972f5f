"""Native Polars types for columns of Python objects, where the values stay equal."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain
from typing import Any

import polars as pl

from phaser.table.values import ABSENT, DECIMAL_DIGITS, NoneType, series_of, unboxed


def native(values: pl.Series) -> pl.Series:
    """The column as expressions and typed files need it; still objects if no type fits.

    Ints among floats become floats, decimals share a scale, offsets become UTC, and lists and
    dicts of one shape become nested types.
    """
    if values.dtype != pl.Object:
        return values
    found = _native(values.name, [_plain(value) for value in values.to_list()])
    return values if found is None else found


def native_frame(frame: pl.DataFrame) -> pl.DataFrame:
    if pl.Object not in frame.dtypes:
        return frame
    return pl.DataFrame([native(column) for column in frame])


def _plain(value: Any) -> Any:
    if value is ABSENT:
        return None
    return str.__str__(value) if isinstance(value, str) else unboxed(value)


def _native(name: str, values: Sequence[Any]) -> pl.Series | None:
    exact = series_of(name, values)
    if exact.dtype != pl.Object:
        return exact
    kinds = set(map(type, values)) - {NoneType}
    present = [value for value in values if value is not None]
    with suppress(OverflowError, pl.exceptions.PolarsError):
        if kinds == {int, float} and all(float(v) == v or v != v for v in present):
            return series_of(name, [None if v is None else float(v) for v in values])
        if kinds <= {int, Decimal}:
            return _decimals(name, [None if v is None else Decimal(v) for v in values])
        if kinds == {datetime} and all(v.tzinfo for v in present):
            return series_of(name, [v and v.astimezone(UTC) for v in values])
        if kinds <= {list, tuple}:
            return _lists(name, values)
        if kinds == {dict}:
            return _structs(name, values)
    return None


def _decimals(name: str, values: Sequence[Decimal | None]) -> pl.Series | None:
    present = [value for value in values if value is not None]
    if not all(value.is_finite() for value in present):
        return None
    scale = max(0, -min(int(value.as_tuple().exponent) for value in present))
    if scale + max(0, max(value.adjusted() for value in present) + 1) > DECIMAL_DIGITS:
        return None
    text = pl.Series(name, [None if v is None else f"{v:f}" for v in values], dtype=pl.String)
    return text.cast(pl.Decimal(DECIMAL_DIGITS, scale))


def _lists(name: str, values: Sequence[Any]) -> pl.Series | None:
    lists = [value or () for value in values]
    items = _native("", [_plain(item) for item in chain.from_iterable(lists)])
    if items is None:
        return None
    sizes = pl.Series([None if v is None else len(v) for v in values], dtype=pl.Int64)
    owners = pl.int_range(len(values), eager=True).repeat_by(sizes).explode().drop_nulls()
    grouped = pl.DataFrame({"row": owners, "items": items}).group_by("row").agg("items")
    rows = pl.DataFrame({"size": sizes}).with_row_index("row").cast({"row": pl.Int64})
    joined = rows.join(grouped, on="row", how="left", maintain_order="left")
    filled = pl.col("items").fill_null(pl.lit([], dtype=pl.List(items.dtype)))
    return joined.select(pl.when(pl.col("size").is_not_null()).then(filled).alias(name)).to_series()


def _structs(name: str, values: Sequence[dict[Any, Any] | None]) -> pl.Series | None:
    keys = list(next(value for value in values if value is not None))
    # A struct would give every dict all the keys.
    same_keys = all(value is None or value.keys() == set(keys) for value in values)
    if not keys or not same_keys or not all(type(key) is str for key in keys):
        return None
    fields = [_native(key, [v and _plain(v[key]) for v in values]) for key in keys]
    if any(field is None for field in fields):
        return None
    present = pl.Series([value is not None for value in values])
    return pl.select(
        pl.when(present).then(pl.DataFrame(fields).to_struct()).alias(name)
    ).to_series()

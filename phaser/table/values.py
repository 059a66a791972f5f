"""Python values in and out of Polars series, with nothing changed on the way.

Polars coerces mixed input without a word (2.7 after 2 becomes 2). So a series gets a native
type only when every value will come back as it went in; anything else is held as `pl.Object`.
"""

import sys
from collections.abc import Callable, Iterable, Sequence, Sized
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from operator import attrgetter
from typing import Any, Final, TypeVar
from zoneinfo import ZoneInfo

import polars as pl

T = TypeVar("T")

NoneType = type(None)
DECIMAL_DIGITS: Final = 38


class _Absent(Enum):
    ABSENT = "absent"


# Stands for a key that a step left out of some rows, so the next step finds it left out too.
ABSENT: Final = _Absent.ABSENT

_NATIVE: dict[type, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    date: pl.Date(),
    bytes: pl.Binary(),
}
_REFUSALS = (OverflowError, TypeError, ValueError, pl.exceptions.PolarsError)


def unboxed(value: Any) -> Any:
    """A NumPy scalar or array as Python values; anything else as it is."""
    if type(value).__module__ != "numpy" or not hasattr(value, "tolist"):
        return value
    # In nanoseconds, times would come out as ints.
    unit = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(value.dtype.kind)
    return (value.astype(unit) if unit and "ns" in value.dtype.name else value).tolist()


def is_missing(value: Any) -> bool:
    """Null, NaN or empty text."""
    if value is None or value is ABSENT:
        return True
    if isinstance(value, str):
        return not value
    if isinstance(value, float):
        return value != value
    if isinstance(value, Decimal):
        return value.is_nan()
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def missing(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """`is_missing` for a column of a native type."""
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return (values.cast(pl.String) == "").fill_null(True)
    if dtype.is_float():
        return values.is_nan().fill_null(True)
    return values.is_null()


def missing_cells(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Object:
        return pl.Series(map(is_missing, values.to_list()), dtype=pl.Boolean)
    if values.dtype == pl.String and not values.has_nulls():
        return values == ""
    if not values.has_nulls() and (values.dtype.is_integer() or values.dtype.is_temporal()):
        return filled_with(False, len(values))
    return values.to_frame("v").select(missing(pl.col("v"), values.dtype)).to_series()


def objects(name: str, values: Sequence[Any]) -> pl.Series:
    # Polars converts the whole column if the first value is an enum, a dataclass or the like.
    return pl.Series(name, [object(), *values], dtype=pl.Object).slice(1)


def absent(count: int) -> pl.Series:
    return objects("", [ABSENT] * count)


def filled_with(value: Any, length: int, dtype: Any = None) -> pl.Series:
    """`pl.repeat`, without the cost of planning a query."""
    return pl.Series("", [value], dtype).new_from_index(0, length)


def nulls(name: str, length: int, dtype: Any = pl.Null) -> pl.Series:
    if dtype == pl.Object:
        return objects(name, [None] * length)
    return filled_with(None, length, dtype).alias(name)


def take(values: pl.Series, at: pl.Series) -> pl.Series:
    """`values.gather(at)`, which plans a query, and so fails if the name looks like `^a$`."""
    return values[at.cast(pl.UInt32)]


def series_of(name: str, values: Sequence[Any]) -> pl.Series:
    """A series whose `to_list()` gives back equal values of the same types."""
    kinds = set(map(type, values)) - {NoneType}
    if not kinds:
        return nulls(name, len(values))
    if len(kinds) == 1 and (dtype := _native_type(kinds.pop(), values)) is not None:
        with suppress(*_REFUSALS):
            return pl.Series(values=values, dtype=dtype).alias(name)
    return objects(name, values)


def _native_type(kind: type, values: Sequence[Any]) -> pl.DataType | None:
    if kind in _NATIVE:
        return _NATIVE[kind]
    present = [value for value in values if value is not None]
    if kind is datetime:
        return _datetime_type(present)
    if kind is time and not any(map(attrgetter("tzinfo"), present)):
        return pl.Time()
    if kind is timedelta and max(map(abs, present)) < timedelta(microseconds=2**63 - 1):
        return pl.Duration("us")
    if kind is Decimal:
        shapes = [value.as_tuple() for value in present]
        exponent, *others = {shape.exponent for shape in shapes}
        fits = max(len(shape.digits) for shape in shapes) <= DECIMAL_DIGITS
        if fits and not others and isinstance(exponent, int) and -DECIMAL_DIGITS <= exponent <= 0:
            return pl.Decimal(DECIMAL_DIGITS, -exponent)
    return None


def _datetime_type(values: Sequence[datetime]) -> pl.DataType | None:
    # dateutil's zones are unhashable, so they are told apart by identity.
    zones = {id(zone): zone for zone in map(attrgetter("tzinfo"), values)}.values()
    if all(zone is None for zone in zones):
        return pl.Datetime("us")
    name, *others = {zone_name(zone) for zone in zones}
    if name is None or others:
        return None
    # Polars' zone tables stop at 2099 and cannot hold a clock time that a zone skips or repeats.
    steady = name == "UTC" or all(
        1900 < value.year < 2100
        and value.replace(fold=1).utcoffset() == value.replace(fold=0).utcoffset()
        for value in values
    )
    return pl.Datetime("us", name) if steady else None


def zone_name(zone: object) -> str | None:
    """The name by which Polars knows a time zone, if it has one."""
    if isinstance(zone, ZoneInfo):
        return zone.key
    return "UTC" if zone == UTC else None


def unify(parts: Sequence[pl.Series], *, widen: bool = False) -> list[pl.Series]:
    """Give the parts of one column one type, the same that they would have had in one piece.

    With `widen`, decimals take the largest scale among them instead of each keeping its own.
    """
    if len({part.dtype for part in parts}) <= 1:
        return list(parts)
    return unified(parts, lambda part: part, widen)


def unified(parts: Sequence[pl.Series], keep: Callable[[pl.Series], T], widen: bool) -> list[T]:
    """`unify`, for parts that are loaded one at a time. `keep` puts each new one away."""
    kinds = [(part.dtype, part.null_count() < len(part)) for part in parts]
    filled = {dtype for dtype, has_values in kinds if has_values}
    filled = filled or {next(dtype for dtype, _ in kinds if dtype != pl.Null)}
    scales = [dtype.scale for dtype in filled if isinstance(dtype, pl.Decimal)]
    if widen and len(scales) == len(filled):
        filled = {pl.Decimal(DECIMAL_DIGITS, max(scales))}
    if len(filled) > 1 and pl.Object not in filled:
        # Python has fewer types than Polars: its ints, for one, have no width.
        plain = (series_of("", part.to_list()).dtype for part in parts)
        if len(filled := set(plain) - {pl.Null()}) == 1:
            parts = [series_of(part.name, part.to_list()) for part in parts]
    if len(filled) == 1 and (dtype := filled.pop()) != pl.Object:
        with suppress(*_REFUSALS):
            return [
                keep(
                    nulls(part.name, len(part), dtype)
                    if part.null_count() == len(part)
                    else part.cast(dtype)
                )
                for part in parts
            ]
    return [keep(p if p.dtype == pl.Object else objects(p.name, p.to_list())) for p in parts]


def split_like(whole: pl.Series, parts: Iterable[Sized]) -> list[pl.Series]:
    pieces, start = [], 0
    for part in parts:
        pieces.append(whole.slice(start, len(part)))
        start += len(part)
    return pieces


def overlay(base: pl.Series, at: pl.Series, patch: pl.Series, *, widen: bool = False) -> pl.Series:
    """`base`, with the values of `patch` at the positions `at`."""
    if patch.is_empty():
        return base
    base, patch = unify([base, patch.alias(base.name)], widen=widen)
    if base.dtype in (pl.Int64, pl.Float64, pl.Boolean, pl.String):
        return base.clone().scatter(at, patch)
    # `scatter` supports few types; `gather` supports all.
    source = pl.int_range(len(base) + len(patch), dtype=pl.UInt32, eager=True)
    order = source.head(len(base)).scatter(at, source.tail(len(patch)))
    return take(pl.concat([base, patch]), order)


def tighten(values: pl.Series) -> pl.Series:
    """A column of objects with its absent cells null, under a native type if one now fits."""
    if values.dtype != pl.Object:
        return values
    return series_of(values.name, [None if v is ABSENT else v for v in values.to_list()])

"""How every value is spelt as text, in files, rules and messages."""

import json
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any, Final

import polars as pl

from phaser.table.values import ABSENT, unboxed

# What Polars strips. Python's own `strip` also takes four control characters.
WHITESPACE: Final = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    "\u200a\u2028\u2029\u202f\u205f\u3000"
)
_DAY_SECONDS = 86_400
_WORTH_A_LOOKUP = 20_000


def text_of(value: Any) -> str | None:
    """One value as text: JSON for nested values, ISO 8601 for dates."""
    if (value := unboxed(value)) is None or value is ABSENT:
        return None
    if isinstance(value, Enum):
        return text_of(value.value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        text = json.dumps(jsonable(value), ensure_ascii=False)
    elif isinstance(value, Decimal) and abs(value.adjusted()) < 100:
        text = f"{value:f}"
    elif isinstance(value, float) and value != value:
        text = "NaN"
    else:
        text = str(value)
    # Lone surrogates cannot be stored as UTF-8.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def jsonable(value: Any) -> Any:
    """The nearest value that JSON holds. What JSON has no type for becomes text."""
    value = unboxed(value)
    if isinstance(value, float):
        return value if value - value == 0 else None if value != value else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {text_of(key) or "": jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, set | frozenset):
        return [jsonable(item) for item in sorted(value, key=repr)]
    if isinstance(value, date | datetime | time):
        return value.isoformat()
    return text_of(value)


def as_text(values: pl.Series) -> pl.Series:
    """`text_of` for a whole column."""
    dtype = values.dtype
    if dtype == pl.String:
        return values
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null, pl.Categorical, pl.Enum):
        return values.cast(pl.String)
    plain = values.alias("")
    if dtype == pl.Date:
        text = _dates(plain)
    elif isinstance(dtype, pl.Datetime):
        text = _datetimes(plain, dtype)
    else:
        text = pl.Series([text_of(value) for value in values.to_list()], dtype=pl.String)
    return text.alias(values.name)


def _dates(values: pl.Series) -> pl.Series:
    # Formatting is slow and days repeat, so format each day of the span once.
    days = values.to_physical()
    first, last = days.min(), days.max()
    if not (isinstance(first, int) and isinstance(last, int)) or last - first > len(days) // 4:
        return values.cast(pl.String)
    span = pl.int_range(first, last + 1, dtype=pl.Int32, eager=True).cast(pl.Date)
    return span.cast(pl.String).gather(days - first)


def _datetimes(values: pl.Series, dtype: pl.Datetime) -> pl.Series:
    if dtype.time_zone:
        return values.dt.to_string("%F %T%.f%:z")
    if len(values) > _WORTH_A_LOOKUP and dtype.time_unit == "us":
        ticks = values.to_physical()
        seconds = ticks // 1_000_000
        if (seconds * 1_000_000 == ticks).all():
            return _dates(values.cast(pl.Date)) + _clock().gather(seconds % _DAY_SECONDS)
    return values.dt.to_string("%F %T%.f")


@cache
def _clock() -> pl.Series:
    pairs = pl.Series([f"{number:02}" for number in range(60)])
    second = pl.int_range(_DAY_SECONDS, eager=True)
    hours, minutes = (" " + pairs + ":").gather(second // 3600), pairs.gather(second // 60 % 60)
    return hours + minutes + (":" + pairs).gather(second % 60)

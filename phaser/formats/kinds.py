"""Names for the types of a rejects file's cells, and their values back from their text.

A native column's kind is its Polars type as `run.json` spells it.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Context, Decimal
from functools import cache
from typing import Any, Final
from uuid import UUID
from zoneinfo import ZoneInfo

import polars as pl

from phaser.table.text import text_of
from phaser.table.typed_cells import BooleanCell, DateCell, NumberCell, TypedCell
from phaser.table.values import zone_name

TEXT: Final = "String"
# Text, but missing while the cell is empty.
NULL: Final = "Null"

_BY_TYPE = {
    str: TEXT,
    type(None): NULL,
    int: "Int64",
    float: "Float64",
    bool: "Boolean",
    date: "Date",
    time: "Time",
    timedelta: "Duration",
}


def kind_of(value: Any) -> str:
    if type(value) is datetime:
        zone = zone_name(value.tzinfo)
        return f"Datetime(time_zone={zone!r})" if zone else "Datetime"
    if type(value) in (list, dict):
        with suppress(ValueError, RecursionError):
            if repr(json.loads(text_of(value) or "")) == repr(value):
                return "JSON"
    return _BY_TYPE.get(type(value), type(value).__name__)


def varies(dtype: pl.DataType) -> bool:
    """Whether each cell of such a column needs a look."""
    return dtype == pl.Object or dtype.is_nested()


def _matching(pattern: str, parse: Callable[[str], Any]) -> Callable[[str, str], Any]:
    def checked(text: str, _: str) -> Any:
        if not re.fullmatch(pattern, text, re.IGNORECASE):
            raise ValueError(text)
        return parse(text)

    return checked


def _decimal(text: str, kind: str) -> Decimal:
    number: Decimal = _matching(_NUMBER, Decimal)(text, kind)
    if scale := re.search("scale=([0-9]+)", kind):
        # A spreadsheet drops the zeros at the end.
        scaled = number.quantize(Decimal(1).scaleb(-int(scale[1])), context=Context(prec=80))
        return scaled if scaled == number else number
    return number


def _datetime(text: str, kind: str) -> datetime:
    # Python would cut nanoseconds off.
    moment: datetime = _matching(r"(?!.*\.[0-9]{6}0*[1-9]).*", datetime.fromisoformat)(text, kind)
    if not (named := re.search("time_zone='(.+)'", kind)):
        return moment
    zone = ZoneInfo(named[1])
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _duration(text: str, _: str) -> timedelta:
    if not (found := re.fullmatch(r"(?:(-?\d+) days?, )?(\d+):(\d\d):(\d\d(?:\.\d+)?)", text)):
        raise ValueError(text)
    days, hours, minutes, seconds = map(float, found.groups("0"))
    return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)


def _cell(kind: type[TypedCell]) -> Callable[[str, str], Any]:
    def parse(text: str, _: str) -> str:
        with suppress(ValueError):
            if re.match(kind.spelling, text) and kind(text).value is not None:
                return kind(text)
        return text

    return parse


_NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|nan|inf|infinity)"
_WHOLE = _matching("[+-]?[0-9]+", int), "a whole number, such as 1200"
# By the letters that a kind starts with: how to read it, and what is expected.
_READERS: dict[str, tuple[Callable[[str, str], Any], str]] = {
    "Int": _WHOLE,
    "UInt": _WHOLE,
    "Float": (_matching(_NUMBER, float), "a number with a decimal point, such as 1200.5"),
    "Decimal": (_decimal, "a number with a decimal point, such as 1200.50"),
    "Boolean": (_matching("true|false", lambda text: text.lower() == "true"), "true or false"),
    "Date": (
        lambda text, _: date.fromisoformat(text.removesuffix(" 00:00:00")),
        "a date, such as 2024-01-31",
    ),
    "Datetime": (_datetime, "a date and time, such as 2024-01-31 10:05:00"),
    "Time": (lambda text, _: time.fromisoformat(text), "a time, such as 10:05:00"),
    "Duration": (_duration, "a length of time, such as 1 day, 10:05:00"),
    "JSON": (lambda text, _: json.loads(text), "JSON"),
    "UUID": (lambda text, _: UUID(text), "a UUID"),
    **{kind.__name__: (_cell(kind), "") for kind in (NumberCell, DateCell, BooleanCell)},
}


@cache
def _family(kind: str) -> str:
    return re.split("[(0-9]", kind)[0]


def value_of(text: str, kind: str) -> Any:
    """Raises `ValueError`, which says why `text` cannot be given that kind."""
    if kind == TEXT:
        return text
    if _family(kind) in (NULL, "Categorical", "Enum"):
        return text or None
    if not (text := text.strip()):
        return None
    if _family(kind) not in _READERS:
        raise ValueError(
            f"it held a value of type {kind}, which its text cannot give back. "
            "Correct the first source and run the whole pipeline"
        )
    parse, expected = _READERS[_family(kind)]
    try:
        return parse(text, kind)
    except (ValueError, ArithmeticError, KeyError, RecursionError):
        raise ValueError(
            f"expected {expected}, as the earlier phases had left it. Write it that way"
        ) from None

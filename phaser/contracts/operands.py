"""The values that steps compare with, and how each reads against a column's type."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from phaser.contracts.arguments import require
from phaser.contracts.dtypes import MOMENT, ORDERED, family_of, family_of_value, type_name
from phaser.rules import Unsuitable
from phaser.table.text import text_of

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d+)?)?", re.ASCII)


@dataclass(frozen=True, repr=False)
class ColumnReference:
    name: str

    def __repr__(self) -> str:
        return f"col({self.name!r})"


def col(name: str) -> ColumnReference:
    """Another column of the same row, as a step's `value`, `left` or `right`.

    >>> from phaser.contracts import Step
    >>> Step("col_vals_ge", columns="shipped", value=col("ordered"))
    Step('col_vals_ge', columns='shipped', value=col('ordered'))
    """
    require("A column's name", name, str, "text")
    return ColumnReference(name)


def literal(name: str, value: Any) -> Any:
    """`value` as one of Python's own scalars."""
    if hasattr(value, "to_pydatetime"):
        value = value.to_pydatetime()
    elif type(value).__module__ == "numpy":
        value = (value.astype("M8[us]") if value.dtype.kind == "M" else value).tolist()
    if family_of_value(value) is None:
        raise TypeError(
            f"{name} must be a number, text, a boolean, a date or a time, "
            f"not {type(value).__name__}."
        )
    return value


def operand(name: str, value: Any) -> Any:
    """A literal that can equal something, or another column."""
    if isinstance(value, pl.Expr) and value.meta.is_column():
        return col(value.meta.output_name())
    if isinstance(value, ColumnReference):
        return value
    value = literal(name, value)
    if value != value:
        raise ValueError(f"{name} is NaN, which compares with nothing. Give a number.")
    return value


def bound(name: str, value: Any) -> Any:
    """An operand that has an order."""
    value = _as_moment(operand(name, value))
    if not isinstance(value, ColumnReference) and family_of_value(value) not in ORDERED:
        raise (ValueError if isinstance(value, str) else TypeError)(
            f"{name} is {value!r}. Give a number, a date such as '2031-01-31' or "
            "'2031-01-31 17:30:00', or col('name') for another column."
        )
    return value


def _as_moment(value: Any) -> Any:
    if isinstance(value, str) and _MOMENT.fullmatch(value):
        with suppress(ValueError):
            return (date if len(value) == len("2031-01-31") else datetime).fromisoformat(value)
    return value


def fitted(value: Any, dtype: pl.DataType) -> Any:
    """A literal as it reads against a column of `dtype`. Raises `Unsuitable`."""
    family = family_of(dtype)
    if family == MOMENT:
        value = _as_moment(value)
    if family_of_value(value) != family:
        raise Unsuitable(f"{type_name(dtype)} cannot be compared with {shown(value)}")
    if dtype == pl.Date and isinstance(value, datetime):
        return value.date()
    if not isinstance(dtype, pl.Datetime):
        return value
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if moment.tzinfo and not dtype.time_zone:
        raise Unsuitable("times without a zone cannot be compared with a time that has one")
    if dtype.time_zone and not moment.tzinfo:
        return moment.replace(tzinfo=ZoneInfo(dtype.time_zone))
    return moment


def shown(value: Any) -> str:
    """An operand in a message."""
    return repr(value) if isinstance(value, str | ColumnReference) else text_of(value) or "null"

"""Named shapes of text, as JSON Schema defines them."""

import re
from collections.abc import Callable
from datetime import date
from ipaddress import IPv4Address, IPv6Address
from typing import Unpack

import polars as pl

from phaser.columns.base import Column, ColumnOptions
from phaser.contracts.files.types.rules import each_distinct
from phaser.errors import PhaserError, listing, suggestion
from phaser.rules import Rule

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:(?:[0-5][0-9]|60)(?:\.[0-9]+)?"
_OFFSET = "(?:[Zz]|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])"
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_ATOM = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_URI = r"(?:[A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*"
_SPAN = "T(?:[0-9]+H(?:[0-9]+M)?(?:[0-9]+S)?|[0-9]+M(?:[0-9]+S)?|[0-9]+S)"
_DAYS = "(?:[0-9]+Y(?:[0-9]+M)?(?:[0-9]+D)?|[0-9]+M(?:[0-9]+D)?|[0-9]+D)"

# A pattern for the whole text, and a function that raises ValueError for what it cannot tell.
FORMATS: dict[str, tuple[str, Callable[[str], object] | None]] = {
    "date": (_DAY, date.fromisoformat),
    "date-time": (f"{_DAY}[Tt ]{_CLOCK}{_OFFSET}?", lambda text: date.fromisoformat(text[:10])),
    "time": (f"{_CLOCK}{_OFFSET}?", None),
    "duration": (f"P(?:[0-9]+W|{_DAYS}(?:{_SPAN})?|{_SPAN})", None),
    "email": (rf"{_ATOM}(?:\.{_ATOM})*@{_LABEL}(?:\.{_LABEL})+", None),
    "hostname": (rf"{_LABEL}(?:\.{_LABEL})*\.?", None),
    "ipv4": ("[0-9.]+", IPv4Address),
    "ipv6": ("[0-9A-Fa-f:.]+", IPv6Address),
    "uri": (f"[A-Za-z][A-Za-z0-9+.-]*:{_URI}", None),
    "uri-reference": (_URI, None),
    "uuid": ("[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}", None),
    "byte": ("(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?", None),
}


class Format(Rule):
    kind = "format"

    def __init__(self, name: str) -> None:
        if name not in FORMATS:
            raise PhaserError(
                f"There is no format {name!r}.{suggestion(name, FORMATS)} "
                f"The formats are {listing(FORMATS)}."
            )
        self.name = name

    @property
    def expected(self) -> str:
        return f"text in the format {self.name} (format)"

    def reads_text(self, dtype: pl.DataType) -> bool:
        return dtype != pl.String

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        shape, parse = FORMATS[self.name]
        if parse is None:
            return value.str.contains(f"^(?:{shape})$")

        def fits(text: str) -> bool:
            try:
                return bool(re.fullmatch(shape, text) and parse(text))
            except ValueError:
                return False

        return each_distinct(value, fits)


class FormattedColumn(Column):
    """Text in a named format, such as `email` or `uuid`."""

    def __init__(self, name: str, *, format: str | None = None, **options: Unpack[ColumnOptions]):
        self.format = format
        super().__init__(name, **options)

    def rules(self) -> list[Rule]:
        return super().rules() + ([] if self.format is None else [Format(self.format)])

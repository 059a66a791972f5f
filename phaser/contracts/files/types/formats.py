"""Named shapes of text, as JSON Schema defines them."""

from collections.abc import Callable
from functools import partial
from typing import Unpack

import polars as pl

from phaser.columns.base import Column, ColumnOptions
from phaser.errors import PhaserError, listing, suggestion
from phaser.rules import Pattern, Rule
from phaser.rules.specs import WithinSpec

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:(?:[0-5][0-9]|60)(?:\.[0-9]+)?"
_OFFSET = "(?:[Zz]|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])"
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_URI = r"(?:[A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*"
_SPAN = "T(?:[0-9]+H(?:[0-9]+M)?(?:[0-9]+S)?|[0-9]+M(?:[0-9]+S)?|[0-9]+S)"
_DAYS = "(?:[0-9]+Y(?:[0-9]+M)?(?:[0-9]+D)?|[0-9]+M(?:[0-9]+D)?|[0-9]+D)"


def _whole(shape: str) -> Callable[[], Rule]:
    return lambda: Pattern(f"^(?:{shape})$")


FORMATS: dict[str, Callable[[], Rule]] = {
    "date": _whole(_DAY),
    "date-time": _whole(f"{_DAY}[Tt ]{_CLOCK}{_OFFSET}?"),
    "time": _whole(f"{_CLOCK}{_OFFSET}?"),
    "duration": _whole(f"P(?:[0-9]+W|{_DAYS}(?:{_SPAN})?|{_SPAN})"),
    "hostname": _whole(rf"{_LABEL}(?:\.{_LABEL})*\.?"),
    "uri": _whole(f"[A-Za-z][A-Za-z0-9+.-]*:{_URI}"),
    "uri-reference": _whole(_URI),
    "uuid": _whole("[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"),
    "byte": _whole("(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"),
    **{spec: partial(WithinSpec, spec) for spec in ("email", "ipv4", "ipv6")},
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
        self._shape = FORMATS[name]()

    @property
    def expected(self) -> str:
        return f"text in the format {self.name} (format)"

    def reads_text(self, dtype: pl.DataType) -> bool:
        return self._shape.reads_text(dtype)

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        shaped = self._shape.passes(value, dtype)
        if self.name not in ("date", "date-time"):
            return shaped
        return shaped & value.str.head(10).str.to_date("%Y-%m-%d", strict=False).is_not_null()


class FormattedColumn(Column):
    """Text in a named format, such as `email` or `uuid`."""

    def __init__(self, name: str, *, format: str | None = None, **options: Unpack[ColumnOptions]):
        self.format = format
        super().__init__(name, **options)

    def rules(self) -> list[Rule]:
        return super().rules() + ([] if self.format is None else [Format(self.format)])

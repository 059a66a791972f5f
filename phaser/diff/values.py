"""When two cells hold the same value: when their canonical texts are equal.

Only spellings that mean one thing everywhere are merged. `007`, `+44` and `1E5` may be codes, and
no number passes through a float, so long ids keep every digit.
"""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import polars as pl

from phaser.table.text import as_text, text_of
from phaser.table.values import is_missing

_FEW = 20_000
_WHOLE = r"-?(?:0|[1-9][0-9]*)"
_UNTIDY_NUMBER = rf"^(?:{_WHOLE}\.(?:[0-9]*0)?|-?\.[0-9]+|-0)$"
_EXPONENT = rf"^{_WHOLE}(?:\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{{1,3}}$"
_MOMENT = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
    r"(?:Z|[+-][0-9]{2}:?[0-9]{2})?$"
)


def spelt(values: pl.Series) -> pl.Series:
    """The cells as text, with null for null, NaN and empty text."""
    values = values.alias("")
    if values.dtype == pl.Object:
        cells = [None if is_missing(cell) else text_of(cell) for cell in values.to_list()]
        return pl.Series(cells, dtype=pl.String)
    text = as_text(values.fill_nan(None) if values.dtype.is_float() else values)
    empty = text == ""
    return text.set(empty, None) if empty.any() else text


def canonical(values: pl.Series) -> pl.Series:
    text = spelt(values)
    if values.dtype.is_integer() or values.dtype in (pl.Boolean, pl.Date, pl.Null):
        return text
    at = text.str.contains(_ANY).arg_true()
    for pattern, respell in _SPELLINGS.items():
        if at.is_empty():
            break
        fits = cells_at(text, at).str.contains(pattern)
        found, at = at.filter(fits), at.filter(~fits)
        if len(found) == len(text):
            return respell(text)
        if len(found):
            text = text.clone().scatter(found, respell(cells_at(text, found)))
    return text


def differing(old: pl.Series, new: pl.Series) -> pl.Series:
    """The positions at which two columns of one length hold different values."""
    old, new = old.alias(""), new.alias("")
    if old.dtype != new.dtype or old.dtype == pl.Object or old.dtype.is_nested():
        # Here NaN also equals the text that a file spells it with.
        at = as_text(old).ne_missing(as_text(new)).arg_true()
    else:
        at = old.ne_missing(new).arg_true()
    if at.is_empty():
        return at
    return at.filter(canonical(cells_at(old, at)).ne_missing(canonical(cells_at(new, at))))


def cells_at(values: pl.Series, at: pl.Series) -> pl.Series:
    """`values.gather(at)`, for positions that are distinct."""
    if len(at) == len(values) and at.is_sorted():
        return values
    # A file comes in many small blocks, and gathering across them is ten times as slow.
    return (values.rechunk() if len(at) > _FEW else values).gather(at)


def _numbers(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars_end("0").str.strip_suffix(".")
    if text.str.contains(r"^-?(?:\.|$)|^-0$").any():
        return text.str.replace(r"^(-?)\.", "${1}0.").str.replace(r"^(?:-0?)?$", "0")
    return text


def _in_full(number: str) -> str:
    text = f"{Decimal(number):f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text


def _moments(text: pl.Series) -> pl.Series:
    """A time with an offset stands for its instant, and midnight without one for its date."""
    text = text.str.replace("T", " ", literal=True)
    if not (text.str.len_bytes() == len("2000-01-01 00:00:00")).all():
        parts = text.str.extract_groups(r"^(.{16})(:\d\d)?(\.\d*[1-9])?[.0]*(.*)$").struct
        clock = parts["1"] + parts["2"].fill_null(":00")
        zoned = clock + parts["4"].replace("Z", "+00:00")
        instant = zoned.str.to_datetime("%F %T%z", time_unit="us", strict=False)
        text = instant.dt.to_string("%F %TZ").fill_null(zoned) + parts["3"].fill_null("")
    return text.str.strip_suffix(" 00:00:00")


def _nested(text: str) -> str:
    try:
        return _json(json.loads(text, parse_int=_Number, parse_float=_Number))
    except (ValueError, RecursionError):
        return text


class _Number(str):
    """A number in JSON, with all its digits."""


def _json(value: Any) -> str:
    if isinstance(value, dict):
        # A struct gives each row every key, so a null is as good as no key.
        items = sorted((key, _json(item)) for key, item in value.items() if item is not None)
        return "{" + ",".join(f"{json.dumps(key)}:{item}" for key, item in items) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_json, value)) + "]"
    if isinstance(value, _Number):
        return _in_full(value) if len(value.lower().partition("e")[2]) <= len("-308") else value
    return json.dumps(value)


def _each(respell: Callable[[str], str]) -> Callable[[pl.Series], pl.Series]:
    return lambda text: text.replace_strict({cell: respell(cell) for cell in text.unique()})


_SPELLINGS: dict[str, Callable[[pl.Series], pl.Series]] = {
    _UNTIDY_NUMBER: _numbers,
    _EXPONENT: _each(_in_full),
    _MOMENT: _moments,
    r"^(?:True|TRUE|False|FALSE)$": lambda text: text.str.to_lowercase(),
    r"^[\[{]": _each(_nested),
}
_ANY = "|".join(f"(?:{pattern})" for pattern in _SPELLINGS)

"""Whether text that reads as numbers is numbers, and of which type."""

import re
from typing import Any

import polars as pl

from phaser.columns import DecimalColumn, FloatColumn, IntColumn
from phaser.columns.number_text import MARKS
from phaser.diff.values import differing
from phaser.scaffold.trial import Guess, Trial, example

_CODE_WORDS = {
    "phone", "telephone", "tel", "mobile", "fax", "zip", "zipcode", "postcode", "postal", "ssn",
    "isbn", "ean", "upc", "gtin", "barcode", "sku", "version",
}  # fmt: skip
# One such cell makes a column of codes.
_CODES = {
    r"^[^\d.,]*[0０]\d": "has a leading zero",
    r"^\d+[eE]\d+$": "may be a code rather than a power of ten",
    r"^-?\d{16,}$": "is too long to be a quantity",
    r"^\+(?:\d[ .]?){7,}\d$": "may be a phone number",
}
# So do these, if no cell has a fraction, a currency or a minus in front.
_ODD_SIGNS = r"^[+(]|-$"
_LONG_CODE = 9


def as_number(trial: Trial) -> Guess | None:
    commas = trial.first("[,，]")
    # With no comma in sight, a point is left as the point that it is.
    open_question = commas or (trial.origin.semicolons and trial.first("[.．]"))
    tried = {mark: trial.cast(FloatColumn, decimal=mark) for mark in MARKS}
    readings = {mark: values for mark, values in tried.items() if values is not None}
    if not readings:
        return None
    if why := _why_a_code(trial):
        return Guess(remark=f"Text, since {why}.")
    if open_question and len(readings) > 1 and len(at := differing(*readings.values())):
        return Guess(
            remark=f"Text, since {example(trial.cells[at[0]])} could be in the thousands or have "
            'decimals. For numbers, give a number type with decimal "." or ",".'
        )
    mark, floats = next(iter(readings.items()))
    options = {"decimal": mark} if open_question or mark == "," else {}
    return _narrowest(trial, floats, options)


def _narrowest(trial: Trial, floats: pl.Series, options: dict[str, Any]) -> Guess:
    exact = trial.cast(DecimalColumn, **options)
    if exact is not None and isinstance(exact.dtype, pl.Decimal):
        if not exact.dtype.scale and (whole := trial.cast(IntColumn, **options)) is not None:
            return Guess(IntColumn, options, values=whole)
        if len(at := differing(exact, floats)):
            remark = f"A float would round {example(trial.cells[at[0]])}."
            return Guess(DecimalColumn, options, remark, exact)
        if trial.first(r"\p{Sc}"):
            return Guess(DecimalColumn, options, values=exact)
    elif len(at := differing(trial.cells, floats)):
        return Guess(remark=f"Text, since no number type keeps {example(trial.cells[at[0]])}.")
    return Guess(FloatColumn, options, values=floats)


def _why_a_code(trial: Trial) -> str | None:
    cells = trial.cells
    for pattern, why in _CODES.items():
        if cell := trial.first(pattern):
            return f"{cell} {why}"
    if cells.str.extract(r"\p{Sc}", 0).drop_nulls().n_unique() > 1:
        return "it has more than one currency"
    if cells.str.contains(r"^\d{1,3}(?:\.\d{1,3}){3}$").all():
        return f"{example(cells[0])} may be an IP address"
    if not trial.first(r"[.,]|\p{Sc}|^[-−]"):
        if cell := trial.first(_ODD_SIGNS):
            return f"{cell} may be a code rather than a signed number"
        widths = cells.str.count_matches(r"\d").unique()
        if len(widths) == 1 and widths[0] >= _LONG_CODE:
            return f"every value has {widths[0]} digits, as codes do"
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", trial.name)}
    return "its name suggests a code" if words & _CODE_WORDS else None

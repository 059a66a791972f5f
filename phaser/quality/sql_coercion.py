"""Rewriting the operands in a SQL expression, so that Polars gives them types that suit."""

import re
from collections.abc import Mapping
from datetime import datetime

import polars as pl

from phaser.columns.unconverted import DATE
from phaser.quality.metrics import Unmeasurable
from phaser.quality.sql_pieces import LITERAL, Piece, Scratch

_ISO_DATE = re.compile(r"\s*'[0-9]{4}-[0-9]{2}-[0-9]{2}")
_OTHER_DATE = r"^\s*(?:[0-9]{1,2}[-/. ]\w+[-/. ]|[0-9]{4}[/.]|[A-Za-z]{3,9}\.? [0-9])"
# A variable's numeral comes in brackets: unlike one written in quotes, it was not meant as text.
_NUMERAL = re.compile(
    r"\s*(\()?'\s*(?P<number>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*'(?(1)\))\s*"
)
QUOTIENT_PLACES = 18
_PRODUCT_PLACES = 24
# It lifts a float that is a half to 15 digits, as 1.005 is, past that half.
_NUDGE = "CAST('1.0000000000000007' AS DOUBLE)"


def for_rounding(on: Scratch, number: Piece, places: Piece | None = None) -> Piece:
    """Halves go away from zero, as those of decimals do. Polars takes a float's to even."""
    number = unquoted(number)
    if not (dtype := on.type(number.text)).is_float():
        return number
    text = number.text
    if dtype != pl.Float64:
        text = f"CAST(CAST({text} AS VARCHAR) AS DOUBLE)"
    digits = int(places.text) if places and places.text.strip().isdigit() else 0
    small = f"ABS({text}) < CAST('1e{14 - digits}' AS DOUBLE)"
    return number._replace(text=f"({text}) * CASE WHEN {small} THEN {_NUDGE} ELSE 1 END")


def for_quotient(on: Scratch, dividend: Piece, divisor: Piece) -> list[Piece]:
    """Polars gives a decimal quotient only a few more places than its dividend has."""
    top, bottom = on.type(dividend.text), on.type(divisor.text)
    exact = all(dtype.is_decimal() or dtype.is_integer() for dtype in (top, bottom))
    if exact and pl.Decimal in (top, bottom) and getattr(top, "scale", 0) < QUOTIENT_PLACES:
        text = f" CAST({dividend.text} AS DECIMAL(38, {QUOTIENT_PLACES}))"
        dividend = dividend._replace(text=text)
    return [dividend, divisor]


def for_product(on: Scratch, factors: list[Piece]) -> list[Piece]:
    """A product has the places of both factors: too many, for two quotients."""
    places = [getattr(on.type(factor.text), "scale", 0) for factor in factors]
    if max(places) < QUOTIENT_PLACES or sum(places) <= _PRODUCT_PLACES:
        return factors
    return [factor._replace(text=f" CAST({factor.text} AS DOUBLE)") for factor in factors]


def widened(on: Scratch, summed: Piece, distinct: bool) -> Piece:
    text = summed.text.lstrip()[len("distinct") * distinct :]
    if not on.type(text).is_integer():
        return summed
    return summed._replace(text=f"{'DISTINCT ' * distinct}CAST({text} AS HUGEINT)")


def alike(on: Scratch, pieces: list[Piece], ordered: bool, choice: bool = False) -> list[Piece]:
    """Values of one type: if the others are numbers, so are the quoted numerals."""
    texts = {p.text for p in pieces if p.text.strip() and not _NUMERAL.fullmatch(p.text)}
    types = {text: on.type(text) for text in texts}
    _check_dates(on, types, ordered)
    variable = any((found := _NUMERAL.fullmatch(p.text)) and found[1] for p in pieces)
    variable = variable and all(t.is_numeric() or _as_number(on, x) for x, t in types.items())
    if not choice and (variable or any(dtype.is_numeric() for dtype in types.values())):
        cast = {text: number for text in texts if (number := _as_number(on, text))}
        pieces = [piece._replace(text=cast.get(piece.text, piece.text)) for piece in pieces]
        types |= {text: on.manner.numerals[_name(text)] for text in cast}
    # Polars refuses other numbers beside text, but would spell a decimal out.
    decimal = any(dtype.is_decimal() for dtype in types.values())
    if (ordered or not choice) and decimal and pl.String in types.values():
        raise pl.exceptions.ComputeError("cannot compare text with a number")
    if ordered and any(map(_ISO_DATE.match, texts)):
        for text in (text for text in texts if types[text] == pl.String):
            if on.values(text).str.contains(_OTHER_DATE).any():
                raise pl.exceptions.ComputeError("dates spelt this way have no order as text")
    numeric = all(dtype.is_numeric() for dtype in types.values())
    if numeric and (ordered or choice or decimal or variable or on.manner.loosely):
        return list(map(unquoted, pieces))
    return pieces


def _check_dates(on: Scratch, types: Mapping[str, pl.DataType], ordered: bool) -> None:
    """A date in the expression has no column to settle its order of day and month."""
    dated = any(dtype in (pl.Date, pl.Datetime) for dtype in types.values())
    for text in types if dated or ordered else ():
        if types[text] != pl.String or not LITERAL.fullmatch(text):
            continue
        spelt = text.strip()[1:-1]
        if (dated or re.match(DATE, spelt)) and not _is_iso(spelt):
            raise Unmeasurable(
                f"{spelt!r}, in the expression or a variable, is not a date in ISO form; "
                "write it like '2024-01-31'"
            )


def _as_number(on: Scratch, text: str) -> str | None:
    """SQL for the numbers of a text column of numerals, if `text` is one."""
    if (dtype := on.manner.numerals.get(_name(text))) is None:
        return None
    kind = "DOUBLE" if dtype.is_float() else "BIGINT"
    kind = f"DECIMAL(38, {dtype.scale})" if isinstance(dtype, pl.Decimal) else kind
    return f" TRY_CAST(TRIM({text}) AS {kind}) "


def _is_iso(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _name(text: str) -> str:
    return text.strip().strip('"`')


def unquoted(piece: Piece) -> Piece:
    numeral = _NUMERAL.fullmatch(piece.text)
    return Piece(f" {numeral['number'].removeprefix('+')} ") if numeral else piece

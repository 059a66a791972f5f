"""How people spell numbers, and which decimal mark a column uses."""

import re
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any

import polars as pl

from phaser.columns.survey import DOUBTED, Survey, Witness
from phaser.errors import TableError

MARKS = (".", ",")

_TO_ASCII = dict(
    zip(
        "０１２３４５６７８９．，＋－−（）＄￥￡’\xa0\u202f\u2009",
        "0123456789.,+--()$¥£'   ",
        strict=True,
    )
)
_TRANSLATION = str.maketrans(_TO_ASCII)
_CURRENCY = "[$€£¥₹₩₽₺₪₫₴₦₱฿]"

# These patterns are run by both Python's `re` and Polars, so they keep to what the two share.
_LEAD = "[1-9][0-9]{0,2}"
_AMBIGUOUS = f"{_LEAD}[.,][0-9]{{3}}"


def _grouped(mark: str) -> str:
    other = "," if mark == "." else r"\."
    shapes = [f"{_LEAD}(?:{gap}[0-9]{{3}})+" for gap in (other, " ", "'")]
    if mark == ".":
        shapes.append("[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")  # lakhs and crores
    return "(?:" + "|".join(shapes) + ")"


def _digits(mark: str) -> str:
    """A number without its sign."""
    fraction = r"\.[0-9]*" if mark == "." else ",[0-9]+"
    plain = f"(?:[0-9]+(?:{fraction})?|{re.escape(mark)}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    return f"(?:{plain}|{_grouped(mark)}(?:{fraction})?)"


def _signed(digits: str) -> str:
    """`digits` with a sign and a currency sign, wherever people put them."""
    money = f"(?:(?:{_CURRENCY} ?)?{digits}|{digits} ?{_CURRENCY})"
    return rf"(?:[+-]?{money}|{_CURRENCY} ?[+-]{digits}|{money}-|(?:{_CURRENCY} ?)?\({money}\))"


@cache
def _compiled(mark: str) -> re.Pattern[str]:
    return re.compile(_signed(_digits(mark)))


_UNSIGNED = r"[0-9.,](?:.*[0-9.])?"
_UNSIGNED_IN_PYTHON = re.compile(_UNSIGNED)
_AMBIGUOUS_IN_PYTHON = re.compile(_AMBIGUOUS)


def parse_number(text: str, decimal: str | None, survey: Survey, whole: bool) -> Decimal | None:
    """The exact number that `text` spells, or None."""
    text = text if text.isascii() else text.translate(_TRANSLATION)
    if not (found := _UNSIGNED_IN_PYTHON.search(text)):
        return None
    digits = found[0]
    marks = (decimal,) if decimal else MARKS
    mark = next((mark for mark in marks if _compiled(mark).fullmatch(text)), None)
    if mark is None:
        return None
    if not decimal and _AMBIGUOUS_IN_PYTHON.fullmatch(digits):
        mark = decimal_mark(survey, whole)
    for gap in ("," if mark == "." else ".", " ", "'"):
        digits = digits.replace(gap, "")
    around = text[: found.start()] + text[found.end() :]
    try:
        return Decimal(("-" if "-" in around or "(" in around else "") + digits.replace(",", "."))
    except InvalidOperation:  # an exponent past any limit
        return None


def plain_digits(text: pl.Series, mark: str) -> pl.Series:
    """Numbers that use `mark` and no exponent, respelt like `-1234.5`; null for other text."""
    cell = pl.col("text")
    gaps = "[^0-9.]" if mark == "." else "[^0-9,]"
    digits = cell.str.replace_all(gaps, "").str.replace(",", ".", literal=True)
    sign = pl.when(cell.str.contains("[-(]")).then(pl.lit("-")).otherwise(pl.lit(""))
    valid = cell.str.contains(f"^{_signed(_digits(mark))}$") & ~cell.str.contains("[eE]")
    return text.to_frame("text").select(pl.when(valid).then(sign + digits)).to_series()


def not_a_number(text: pl.Expr) -> pl.Expr:
    """True for ASCII text that is no number under either mark."""
    either = "|".join(_signed(_digits(mark)) for mark in MARKS)
    return (text.str.len_bytes() == text.str.len_chars()) & ~text.str.contains(f"^(?:{either})$")


def decimal_mark(survey: Survey, whole: bool) -> str:
    """The mark by which to read this column's cells like `1,234`. Stops if nothing settles it."""
    mark: str = survey.settle("decimal", lambda survey: _settle(survey, whole), _unclear)
    return mark


def decimal_note(survey: Survey) -> dict[str, Any]:
    """What to remember of a column's mark, if some of its cells are to go where less proves it."""
    if not _unclear(survey):
        return {}
    try:
        return {"decimal": decimal_mark(survey, whole=False)}
    except TableError:
        return {DOUBTED: True}


def _unclear(survey: Survey) -> Witness | None:
    return survey.first(lambda text: _matches(survey, text, _AMBIGUOUS))


def _settle(survey: Survey, whole: bool) -> str:
    comma = _proof(survey, ",")
    earlier = survey.earlier.get("decimal")
    if not comma and earlier != "," and not (survey.origin.semicolons or survey.had_commas):
        return "."
    point = _proof(survey, ".")
    proven = {
        mark for mark, proof in zip(MARKS, (point, comma), strict=True) if proof or mark == earlier
    }
    # In a column of whole numbers `3,9` is a bad cell, and must not turn `1,000` into 1.
    if whole and comma and not earlier and not _proof(survey, ",", whole=True):
        proven.add(".")
    if len(proven) == 1:
        survey.inferred["decimal"] = mark = proven.pop()
        return mark
    unclear = _unclear(survey)
    if not unclear:
        return "."
    if proven:
        seen = " and ".join(str(proof) for proof in (comma, point) if proof)
        cause = f"the column does not keep to one decimal mark (see {seen})"
    elif survey.had_commas:
        cause = "the source had decimal commas in this column, but no cell that is left shows one"
    else:
        cause = "the file uses semicolons and no cell in the column shows its decimal mark"
    raise survey.ambiguous(
        unclear,
        f"{unclear} could be in the thousands or have three decimal places: {cause}. "
        "Give the column decimal=',' or decimal='.'.",
    )


def _proof(survey: Survey, mark: str, whole: bool = False) -> Witness | None:
    """A cell that is a number only if `mark` is the decimal mark."""
    other = "," if mark == "." else "."

    def proves(text: pl.Series) -> pl.Series:
        hits = _matches(survey, text, _digits(mark))
        if not hits.any():
            return hits
        hits &= ~_matches(survey, text, _digits(other))
        # Without semicolons to back it, even `1,00` is likelier a slip than a convention.
        slip = ",[0-9]*[1-9]" if survey.origin.semicolons else ","
        return hits & ~text.str.contains(slip) if whole else hits

    def proves_comma(text: pl.Series) -> pl.Series:
        # Nearly always Polars reads every cell as it is, and none of those proves a comma.
        odd = survey.as_floats(text).is_null()
        if not odd.any():
            return odd
        cells = text.filter(odd)
        marked = cells.str.contains("[.,．，]")
        return odd.scatter(
            odd.arg_true(), proves(cells) if marked.any() else marked.fill_null(False)
        )

    return survey.first(proves_comma if mark == "," else proves)


def _matches(survey: Survey, text: pl.Series, digits: str) -> pl.Series:
    if text.str.len_bytes().sum() != text.str.len_chars().sum():
        text = text.str.replace_many(_TO_ASCII)
    if survey.embedded:
        text = text.str.extract("[0-9](?:[0-9.,' ]*[0-9])?", 0)
    return text.str.contains(rf"^\s*{_signed(digits)}\s*$").fill_null(False)

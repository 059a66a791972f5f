"""Cells that a phase only gave a type, as `31/01/2024` to that date, are not changes.

Those that lost something on the way, as `007` to 7, are.
"""

from collections.abc import Sequence
from typing import Any

import polars as pl

from phaser import columns
from phaser.columns.number import NumberColumn
from phaser.columns.survey import Survey
from phaser.diff.values import differing
from phaser.errors import DataException, PhaserError
from phaser.pipeline.step_result import StepResult
from phaser.table.text import as_text

_NUMBER, _DAY = ("decimal",), ("dayfirst",)
# By how the name of a Polars type starts: the column that reads it, and the options that matter.
_READERS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "Int": (columns.IntColumn, _NUMBER),
    "Float": (columns.FloatColumn, _NUMBER),
    "Decimal": (columns.DecimalColumn, _NUMBER),
    "Datetime": (columns.DateTimeColumn, (*_DAY, "datetime_format", "default_tz")),
    # It keeps the time of day, so that a date which has lost one differs.
    "Date": (columns.DateTimeColumn, (*_DAY, "date_format")),
    "Boolean": (columns.BooleanColumn, ("true_values", "false_values")),
}
# What may be a code (`007`, `+44`, `1E5`), or has a currency.
_MORE_THAN_A_NUMBER = r"^[^0-9.,]*0[0-9]|^\s*\+|^\s*[0-9]+[eE][0-9]|\p{Sc}"
_PAST_MICROSECONDS = r":[0-9]{2}[.,][0-9]{6}[0-9]*[1-9]"
# No float rounds a number of this many digits.
_EXACT_DIGITS = 15


def reader_of(header: str, phases: Sequence[StepResult]) -> columns.Column | None:
    """A column that reads text as the first of `phases` to give `header` a type did."""
    for phase in phases:
        header = phase.route.get("renamed", {}).get(header, header)
        options = phase.inferred.get(header, {}) | phase.route.get("spellings", {}).get(header, {})
        for start, (kind, names) in _READERS.items():
            if phase.types.get(header, "").startswith(start):
                given = {name: options[name] for name in (*names, "null_values") if name in options}
                if "date_format" in given:
                    given["datetime_format"] = given.pop("date_format")
                try:
                    return kind("cell", **given)  # type: ignore[no-any-return]
                except PhaserError:  # A time zone that has no name.
                    return None
    return None


def respellings(
    reader: columns.Column, old: pl.Series, new: pl.Series, all_text: bool, survey: Survey
) -> pl.DataFrame:
    """Positions in `old`, and text for each, so that it differs from `new` where the value does.

    Unless the cells were `all_text`, some may have been numbers that we spelt.
    """
    # With a decimal comma, `1.204` and 1.204 are spelt alike and a thousand times apart.
    deceptive = old.str.contains(".", literal=True) & (
        all_text and vars(reader).get("decimal") == ","
    )
    at = ((old != new) | deceptive).arg_true()
    cells = pl.DataFrame({"at": at, "text": new.gather(at)})
    if at.is_empty():
        return cells
    written = old.gather(at)
    try:
        values, failed = reader.cast_many(written, survey)
    except DataException:  # The run settled a convention that it did not record.
        return cells.clear()
    changed = differing(values, cells["text"])
    plain = changed.filter(deceptive.gather(at.gather(changed)))
    if len(plain):
        spelt = as_text(values.gather(plain)).fill_null("")
        cells = cells.with_columns(cells["text"].rechunk().scatter(plain, spelt))
    lost = _loses(reader, written, cells["text"]) & values.is_not_null()
    as_written = [lost.arg_true(), changed.filter(~changed.is_in(plain.implode()))]
    as_written += [] if failed is None else [failed["at"]]
    keep = pl.repeat(True, len(at), eager=True).scatter(pl.concat(as_written).sort(), False)
    return cells.filter(keep)


def _loses(reader: columns.Column, written: pl.Series, read: pl.Series) -> pl.Series:
    """Whether each cell says something that the value read from it does not."""
    if isinstance(reader, columns.DateTimeColumn):
        return written.str.contains(_PAST_MICROSECONDS)
    if not isinstance(reader, NumberColumn):
        return pl.repeat(False, len(written), eager=True)
    if written.str.len_bytes().sum() != written.str.len_chars().sum():
        written = written.str.normalize("NFKC")
    lost = written.str.contains(_MORE_THAN_A_NUMBER)
    at = ((written.str.len_bytes() > _EXACT_DIGITS) | written.str.contains("[eE]")).arg_true()
    rounded = _significant(written.gather(at)) != _significant(read.gather(at))
    return lost.rechunk().scatter(at.filter(rounded), True)


def _significant(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace_all(r"[eE].*|[^0-9]", "").str.strip_chars("0")

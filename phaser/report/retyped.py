"""Cells that a phase only gave a type, as `31/01/2024` to that date, are not changes."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from phaser import columns
from phaser.columns.survey import Survey
from phaser.diff.values import differing
from phaser.errors import DataException, PhaserError
from phaser.pipeline.step_result import StepResult

_NUMBER, _DAY = ("decimal",), ("dayfirst",)
# By how the name of a Polars type starts: the column that reads it, and the options that matter.
_READERS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "Int": (columns.IntColumn, _NUMBER),
    "Float": (columns.FloatColumn, _NUMBER),
    "Decimal": (columns.DecimalColumn, _NUMBER),
    "Datetime": (columns.DateTimeColumn, (*_DAY, "datetime_format", "default_tz")),
    "Date": (columns.DateColumn, (*_DAY, "date_format")),
    "Boolean": (columns.BooleanColumn, ("true_values", "false_values")),
}


def reader_of(header: str, phases: Sequence[StepResult]) -> columns.Column | None:
    """A column that reads text as the first of `phases` to give `header` a type did."""
    for phase in phases:
        header = phase.route.get("renamed", {}).get(header, header)
        options = phase.inferred.get(header, {}) | phase.route.get("spellings", {}).get(header, {})
        for start, (kind, names) in _READERS.items():
            if phase.types.get(header, "").startswith(start):
                given = {name: options[name] for name in (*names, "null_values") if name in options}
                try:
                    return kind("cell", **given)  # type: ignore[no-any-return]
                except PhaserError:  # A time zone that has no name.
                    return None
    return None


def only_typed(reader: columns.Column, old: pl.Series, new: pl.Series) -> pl.Series:
    """The positions at which `new` is another spelling of what `reader` makes of `old`."""
    at = (old != new).arg_true()
    if at.is_empty():
        return at
    text = old.gather(at)
    try:
        values, failed = reader.cast_many(text, Survey(reader.name, [old]))
    except DataException:  # The run settled a convention that it did not record.
        return at.clear()
    real = [differing(values, new.gather(at)), *([] if failed is None else [failed["at"]])]
    return at.filter(pl.repeat(True, len(at), eager=True).scatter(pl.concat(real).sort(), False))

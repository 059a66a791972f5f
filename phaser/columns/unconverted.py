"""Text that nobody converted, read as a typed column would read it, or not at all."""

from collections.abc import Iterator, Sequence

import polars as pl

from phaser.columns.date import DateColumn
from phaser.columns.datetime import DateTimeColumn
from phaser.columns.decimal import DecimalColumn
from phaser.columns.float import FloatColumn
from phaser.columns.survey import Survey
from phaser.columns.typed import TypedColumn
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.native import native
from phaser.table.text import as_text

_MONTH = r"(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_PART = "[0-3]?[0-9]"
# Python's `re` and Polars read this alike. It leaves out versions, such as 1.2.10.
DATE = (
    rf"^\s*(?:{_PART}[-/.] ?{_PART}[-/.] ?[0-9]{{4}}|[0-9]{{4}}[-/.]{_PART}[-/.]{_PART}"
    rf"|{_PART}/{_PART}/[0-9]{{2}}|[0-3][0-9][-.][0-3][0-9][-.][0-9]{{2}}"
    rf"|{_PART}(?:st|nd|rd|th)?[-/. ]+{_MONTH}[-/, ]+[0-9]{{2,4}}"
    rf"|{_MONTH} {_PART}(?:st|nd|rd|th)?,? [0-9]{{4}})(?:$|[ T,])"
)
# These are in order as text.
ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9:.]+Z?)?$"


def survey_of(table: Table, name: str) -> Survey:
    return Survey(name, table.parts(name), table.parts(PHASER_ROW_NUM), table.origin)


def texts(table: Table, name: str) -> Iterator[pl.Series]:
    """The chunks of a column as text, if any cell is text, be it one of a sheet's typed cells."""
    dtype, parts = table.schema[name], table.parts(name)
    if dtype == pl.String:
        yield from parts
    elif dtype == pl.Object and any(isinstance(c, str) for part in parts for c in part.to_list()):
        yield from map(as_text, parts)


def mostly(table: Table, name: str, pattern: str) -> bool:
    """Whether at least half of the cells that have text match."""
    matching = filled = 0
    for text in texts(table, name):
        matching += int(text.str.contains(pattern).sum())
        filled += int((text != "").sum())
    return 2 * matching >= filled > 0


def has_unordered_dates(table: Table, name: str) -> bool:
    """Whether it is a column of dates whose order as text is not their order in time."""
    return mostly(table, name, DATE) and any(
        text.filter(~text.str.contains(ISO_DATE)).str.contains(DATE).any()
        for text in texts(table, name)
    )


def read_numbers(cells: pl.Series, survey: Survey) -> pl.Series | None:
    """None if a cell is no number. Raises `TableError` if one is ambiguous."""
    # Decimals first, so that 0.1 and 0.2 in a file add up to 0.3.
    return _read(cells, survey, [DecimalColumn("value"), FloatColumn("value")])


def read_dates(table: Table, name: str) -> pl.Series | None:
    """None if a cell is no date. Raises `TableError` if one is ambiguous."""
    timed = any(text.str.contains("(?i):|[0-9] ?[ap]m").any() for text in texts(table, name))
    column = (DateTimeColumn if timed else DateColumn)("value")
    return _read(table.column(name), survey_of(table, name), [column])


def _read(cells: pl.Series, survey: Survey, columns: Sequence[TypedColumn]) -> pl.Series | None:
    for column in columns:
        values, failed = column.cast_many(cells.alias(""), survey)
        if (failed is None or failed.is_empty()) and (values := native(values)).dtype != pl.Object:
            return values
    return None

"""Ways to read a table's text columns so that a SQL expression makes sense of them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice

import polars as pl

from phaser.columns.number_text import decimal_mark
from phaser.columns.unconverted import (
    DATE,
    has_unordered_dates,
    mostly,
    read_dates,
    survey_of,
    texts,
)
from phaser.quality import sql_mentions
from phaser.quality.metrics import Ambiguous, Measure, Unmeasurable, as_numbers, unless_ambiguous
from phaser.quality.sql import ENGINE_ERRORS, is_row_wise
from phaser.quality.sql_pieces import Manner
from phaser.quality.sql_values import Computed, computed
from phaser.table import Table
from phaser.table.native import native

# With a leading zero, it is a code.
PLAIN_NUMBER = r"^\s*(?:[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)?\s*$"
NUMERAL = r"^\s*[-+]?(?:[0-9][0-9.,]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*$"
_READINGS_TRIED = 64
_NARROW = (pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16, pl.UInt32)


class Reading:
    """The table with some of its text as numbers, and the expression's values in it."""

    def __init__(self, table: Table, text: str, manner: Manner) -> None:
        self.table = table
        self._text = text
        self._manner = manner

    def of(self, rows: pl.DataFrame, as_query: bool = True) -> Computed:
        """`rows` are some of `self.table`'s."""
        columns = [c.cast(pl.Int64) if c.dtype in _NARROW else c for c in rows.get_columns()[:-1]]
        # With no other column, the row numbers say how many rows there are.
        frame = pl.DataFrame(columns) if columns else rows
        return computed(self._text, frame, self._manner._replace(as_query=as_query))


def readings(table: Table, text: str, numbers_first: bool = True) -> Iterator[Reading]:
    """Its columns of numerals all as numbers, all as text, then mixed.

    Each column is judged whole, so that no reading depends on how the table is cut up.
    """
    given = table.with_columns(_needing_types(table, text))
    table = given.with_native_types()
    numeric = {}
    for name in table.headers:
        try:
            if _is_plain(table, name):
                numeric[name] = _plain_numbers(given, name)
        except Unmeasurable as error:
            if isinstance(error, Ambiguous) and not sql_mentions.only_as_text(text, name):
                raise
    for loosely in (False, True):
        ends = (len(numeric), 0) if numbers_first and not loosely else (0, len(numeric))
        sizes = dict.fromkeys([*ends, *range(len(numeric) - 1, 0, -1)])
        choices = (chosen for size in sizes for chosen in combinations(numeric.items(), size))
        for chosen in islice(choices, _READINGS_TRIED):
            typed = dict(chosen)
            left = {name: parts[0].dtype for name, parts in numeric.items() if name not in typed}
            yield Reading(table.with_columns(typed), text, Manner(left, loosely))
    if pl.Null in table.schema.values():
        # Functions refuse a column of nothing but nulls, which could be of any type.
        for dtype in (pl.String, pl.Float64, pl.Date):
            yield Reading(
                table.map(partial(pl.DataFrame.cast, dtypes={pl.Null: dtype})),
                text,
                Manner(loosely=True),
            )


def table_of(frame: pl.DataFrame, source: Table | None) -> Table:
    """`frame` as one chunk, with what `source` knows of the same rows."""
    if not (source and frame.width):
        return Table.of(frame)
    return source.with_chunks([frame.hstack([source.numbers])])


def failing_rows(text: str, frame: pl.DataFrame, source: Table | None = None) -> Measure:
    """Rows for which the condition is false or null; 1 or 0 if it is about the whole table."""
    for reading in readings(table_of(frame, source), text):
        with suppress(*ENGINE_ERRORS):
            dated = any(dtype.is_temporal() for dtype in reading.table.schema.values())
            verdicts, faults = reading.of(reading.table.frame(), as_query=dated)
            if any(dtype not in (pl.Boolean, pl.Null) for dtype in verdicts.dtypes):
                raise Unmeasurable("the expression is not true or false; add a comparison")
            good = pl.all_horizontal(pl.all().cast(pl.Boolean).fill_null(False))
            if faults is not None:
                if not is_row_wise(text):
                    raise Unmeasurable(f"the expression {faults.drop_nulls()[0]}")
                good &= faults.is_null()
            rows = int(verdicts.select((~good).sum()).item())
            return Measure(rows, rows)
    # The engine's own words may quote a cell.
    types = ", ".join(f"{c.name} is {native(c).dtype.base_type()}" for c in frame)
    raise Unmeasurable(f"the expression cannot be evaluated on this data ({types})")


def mostly_numerals(table: Table, name: str) -> bool:
    return mostly(table, name, NUMERAL) and not mostly(table, name, DATE)


def numbers_of(table: Table, name: str) -> list[pl.Series]:
    """For each chunk, a text column as exact numbers. Raises `Unmeasurable`."""
    # Decimal marks and places are settled by the column as a whole.
    whole = _cast(table, name, pl.Int64)
    return whole or table.split(as_numbers(table.column(name), survey_of(table, name)))


def dates_of(table: Table, name: str) -> list[pl.Series]:
    """For each chunk, a text column as dates or datetimes. Raises `Unmeasurable`."""
    with unless_ambiguous():
        dates = read_dates(table, name)
    if dates is None:
        raise Unmeasurable(
            f"column {name!r} has values that are not plainly dates, and as text its dates have "
            "no order; declare its type under columns to find them"
        )
    return table.split(dates)


def _is_plain(table: Table, name: str) -> bool:
    return table.schema[name] == pl.String and all(
        text.str.contains(PLAIN_NUMBER).all() for text in texts(table, name)
    )


def _plain_numbers(table: Table, name: str) -> list[pl.Series]:
    fractions = any(text.str.contains("[.eE]").any() for text in texts(table, name))
    floats = _cast(table, name, pl.Float64) if fractions and _has_points(table, name) else None
    return floats or numbers_of(table, name)


def _has_points(table: Table, name: str) -> bool:
    """Whether a number column would take `1.250` as Polars does."""
    with unless_ambiguous():
        return decimal_mark(survey_of(table, name), whole=False) == "."


def _cast(table: Table, name: str, dtype: type[pl.DataType]) -> list[pl.Series] | None:
    parts = []
    for cells in map(native, table.parts(name)):
        if cells.dtype not in (pl.String, pl.Null):
            return None
        text = cells.cast(pl.String).str.strip_chars().replace("", None)
        parts.append(numbers := text.cast(dtype, strict=False))
        if numbers.null_count() > text.null_count() or not numbers.is_finite().all():
            return None
    return parts


def _needing_types(table: Table, text: str) -> dict[str, list[pl.Series]]:
    """Text is never put in order as text, where 9 is more than 10, nor cast by Polars' guesses."""
    ordered, cast = (
        sql_mentions.ordered(text, table.headers),
        sql_mentions.cast(text, table.headers),
    )
    names = list(dict.fromkeys(ordered + cast))
    typed = {}
    if any(has_unordered_dates(table, name) for name in names):
        typed = {name: dates_of(table, name) for name in names if mostly(table, name, DATE)}
    for name in names:
        if mostly_numerals(table, name) and (name in ordered or not _has_points(table, name)):
            typed[name] = numbers_of(table, name)
    return typed

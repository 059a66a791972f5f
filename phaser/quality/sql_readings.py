"""Ways to read a table's text columns so that a SQL expression makes sense of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice

import polars as pl

from phaser.quality.metrics import Measure, Unmeasurable, as_numbers
from phaser.quality.sql import ENGINE_ERRORS, is_row_wise
from phaser.quality.sql_values import Computed, Manner, computed
from phaser.table import Table
from phaser.table.native import native_frame
from phaser.table.values import split_like

# With a leading zero, it is a code.
_PLAIN_NUMBER = r"^\s*(?:[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)?\s*$"
_NUMERAL = r"^\s*[-+]?(?:[0-9][0-9.,]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*$"
_ORDERS = re.compile(r"(?i)[<>]|\bbetween\b|\b(?:min|max|greatest|least)\s*\(|\border\s+by\b")
_TEXT_CALL = re.compile(r"(?i)\b(?:\w*length|cast|substr\w*|left|right|strpos|count)\s*\([^()]*\)")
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
    table = _ordered_as_numbers(table, text)
    numeric = {n: found for n in table.headers if (found := plain_numbers(table, n)) is not None}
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


def failing_rows(text: str, frame: pl.DataFrame) -> Measure:
    """Rows for which the condition is false or null; 1 or 0 if it is about the whole table."""
    frame = native_frame(frame)
    table, dated = Table.bare(frame), any(dtype.is_temporal() for dtype in frame.dtypes)
    for reading in readings(table, text):
        with suppress(*ENGINE_ERRORS):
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
    types = ", ".join(f"{name} is {dtype.base_type()}" for name, dtype in frame.schema.items())
    raise Unmeasurable(f"the expression cannot be evaluated on this data ({types})")


def _texts(table: Table, name: str) -> Iterator[pl.Series]:
    return (chunk.get_column(name).alias("") for chunk in table.chunks)


def mostly_numerals(table: Table, name: str) -> bool:
    if table.schema[name] != pl.String:
        return False
    counts = [
        (int(text.str.contains(_NUMERAL).sum()), int((text != "").sum()))
        for text in _texts(table, name)
    ]
    numerals, filled = map(sum, zip(*counts, strict=True))
    return 2 * numerals >= filled > 0


def numbers_of(table: Table, name: str) -> list[pl.Series]:
    """For each chunk, a text column as exact numbers. Raises `Unmeasurable`."""
    # Decimal marks and places are settled by the column as a whole.
    return _cast(table, name, pl.Int64) or split_like(as_numbers(table.column(name)), table.chunks)


def plain_numbers(table: Table, name: str) -> list[pl.Series] | None:
    if table.schema[name] != pl.String:
        return None
    fractions = False
    for text in _texts(table, name):
        if not text.str.contains(_PLAIN_NUMBER).all():
            return None
        fractions |= bool(text.str.contains("[.eE]").any())
    with suppress(Unmeasurable):
        return (_cast(table, name, pl.Float64) if fractions else None) or numbers_of(table, name)
    return None


def _cast(table: Table, name: str, dtype: type[pl.DataType]) -> list[pl.Series] | None:
    parts = []
    for cells in _texts(table, name):
        text = cells.str.strip_chars().replace("", None)
        parts.append(numbers := text.cast(dtype, strict=False))
        if numbers.null_count() > text.null_count() or not numbers.is_finite().all():
            return None
    return parts


def _ordered_as_numbers(table: Table, text: str) -> Table:
    """Text that is mostly numerals is never put in order as text, where 9 is more than 10."""
    clauses = re.split(
        r"(?i)\b(?:and|or|when|then|else)\b", re.sub(r"'(?:[^']|'')*'|<>", " ", text)
    )
    ordering = _TEXT_CALL.sub("", " ".join(filter(_ORDERS.search, clauses)))
    named = [n for n in table.headers if re.search(rf"(?<!\w){re.escape(n)}(?!\w)", ordering)]
    return table.with_columns({n: numbers_of(table, n) for n in named if mostly_numerals(table, n)})

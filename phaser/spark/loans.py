"""Text that SQL, sorting and metrics may read as numbers or dates, as its whole column decides.

A part comes to the same decision if it is lent the cells of other parts that bear on it.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from phaser.columns import DateColumn, DecimalColumn, FloatColumn
from phaser.columns.survey import Survey
from phaser.columns.unconverted import DATE, ISO_DATE
from phaser.errors import TableError
from phaser.quality.sql_readings import NUMERAL, PLAIN_NUMBER
from phaser.spark.part import Part
from phaser.spark.survey import settle
from phaser.spark.table import SparkTable
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin
from phaser.table.native import native
from phaser.table.text import as_text
from phaser.table.values import filled_with, nulls, objects, take

# A column is taken for the first of these that half of its cells are.
_KINDS = (DATE, NUMERAL)
# The types of columns whose reading depends on what they hold.
_OPEN = (pl.String, pl.Object)


class Loans(NamedTuple):
    cells: dict[str, pl.Series]
    # For each column, which of `_KINDS` it is taken for, if any.
    kinds: dict[str, str | None]
    settled: Mapping[str, Mapping[str, Any]]

    def alone(self, part: Part) -> Part:
        """Only the rows on loan to `part`. They are numbered 0, and decide the same alone."""
        lent = {name: self._outvoting(name, part.frame[name].alias("")) for name in self.cells}
        height = max(map(len, lent.values()), default=0)
        columns = [_padded(lent.get(c.name, c.clear()), height).alias(c.name) for c in part.columns]
        numbers = filled_with(0, height, ROW_NUM_TYPE).alias(PHASER_ROW_NUM)
        part = replace(part, origin=replace(part.origin, settled=self.settled))
        return part.holding(pl.DataFrame([*columns, numbers]))

    def lent_to(self, part: Part) -> Part:
        """With the rows on loan after its own."""
        if not self.cells:
            return part
        lent = self.alone(part)
        facts = pl.concat([part.facts, lent.facts.head(1)])
        return replace(lent, frame=pl.concat([part.frame, lent.frame]), facts=facts)

    def _outvoting(self, name: str, own: pl.Series) -> pl.Series:
        """The cells, and if need be enough copies of one to give the part the column's majority."""
        cells, kind = self.cells[name], self.kinds[name]
        if _majority(_tally(cells)) == _majority(_tally(pl.concat([own, cells]))) == kind:
            return cells
        voter = next(
            at for at in range(len(cells)) if _majority(_tally(cells[at : at + 1])) == kind
        )
        return pl.concat([cells, take(cells, filled_with(voter, len(own) + len(cells)))])


def _padded(cells: pl.Series, height: int) -> pl.Series:
    return pl.concat([cells.alias(""), nulls("", height - len(cells), cells.dtype)])


def loans_for(table: SparkTable, headers: Mapping[str, str]) -> Loans:
    """`headers` are by the names that the work knows them by."""
    headers = {n: header for n, header in headers.items() if table.schema.get(header) in _OPEN}
    if not headers:
        return Loans({}, {}, {})
    readers = [(h, kind(n)) for n, h in headers.items() for kind in (FloatColumn, DateColumn)]
    origin = Origin(settled=settle(table, readers).answers)

    def evidence(part: Part) -> dict[str, tuple[pl.Series, list[int]]]:
        texts = {header: (name, part.frame[header].alias("")) for name, header in headers.items()}
        return {
            h: (_telling(text, name, origin), _tally(text)) for h, (name, text) in texts.items()
        }

    found = table.ask(evidence).values()
    loans = Loans({}, {}, origin.settled)
    for name, header in headers.items():
        cells, tallies = zip(*(part[header] for part in found), strict=True)
        loans.cells[header] = _telling(pl.concat(cells), name, origin)
        loans.kinds[header] = _majority(list(map(sum, zip(*tallies, strict=True))))
    return loans


def with_plain_types(table: SparkTable, headers: Collection[str]) -> SparkTable:
    """With those columns in native types, unless a sheet's typed cells would become mere text."""
    tight = table.tightened()
    typed = tight.natively(headers)
    plain = [header for header in headers if typed.schema[header] not in _OPEN]
    return typed if len(plain) == len(headers) else tight.natively(plain)


def _tally(cells: pl.Series) -> list[int]:
    text = as_text(cells)
    return [int((text != "").sum()), *(int(text.str.contains(kind).sum()) for kind in _KINDS)]


def _majority(tally: list[int]) -> str | None:
    filled, *counts = tally
    return next(
        (k for k, count in zip(_KINDS, counts, strict=True) if 2 * count >= filled > 0), None
    )


def _telling(cells: pl.Series, name: str, origin: Origin) -> pl.Series:
    """The first cell of each sort that could change how the column is read."""
    by_type = _one_of_each_type(cells)
    text = as_text(cells).fill_null("")
    cells, text = take(cells, (text != "").arg_true()), text.filter(text != "")
    bare = text.str.strip_chars()
    dated, numeral = (text.str.contains(kind) for kind in _KINDS)
    places = bare.str.extract("[.,]([0-9]*)[^.,]*$").str.len_bytes().fill_null(0)
    tests = [
        *(one & other for one in (numeral, ~numeral) for other in (dated, ~dated)),
        dated & ~text.str.contains(ISO_DATE),
        text.str.contains("(?i):|[0-9] ?[ap]m"),
        ~text.str.contains(PLAIN_NUMBER),
        text.str.contains("[.eE]"),
        bare.cast(pl.Int64, strict=False).is_null(),
        ~bare.cast(pl.Float64, strict=False).is_finite().fill_null(False),
        places == (places.max() or 0),
    ]
    firsts = [at for test in tests for at in test.arg_true().head(1)]
    for column in (DecimalColumn(name), FloatColumn(name)):
        with suppress(TableError):
            numbers, failed = column.cast_many(cells, Survey(name, [], origin=origin))
            firsts += [] if failed is None else failed["at"].head(1).to_list()
            if isinstance((numbers := native(numbers)).dtype, pl.Decimal) and numbers.count():
                # With grouping marks, only the numbers show which has the most places.
                digits = numbers.cast(pl.String).str.strip_chars_end("0").str.extract(r"\.(.*)")
                firsts.append(digits.str.len_bytes().arg_max() or 0)
    return pl.concat([take(cells, pl.Series(sorted(set(firsts)), dtype=pl.UInt32)), by_type])


def _one_of_each_type(cells: pl.Series) -> pl.Series:
    """With these, every part of a mixed column is mixed."""
    if cells.dtype != pl.Object:
        return cells.clear()
    return objects("", list({type(cell): cell for cell in cells.to_list()}.values()))

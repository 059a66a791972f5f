"""Text that SQL, sorting and metrics may read as numbers or dates, as its whole column decides.

A part comes to the same decision if it is lent the cells of other parts that bear on it.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from phaser.columns import DateColumn, DecimalColumn, FloatColumn
from phaser.columns.survey import Survey
from phaser.columns.unconverted import DATE, ISO_DATE
from phaser.errors import PhaserError, TableError
from phaser.quality.sql_readings import NUMERAL, PLAIN_NUMBER
from phaser.spark.part import Part
from phaser.spark.survey import settle
from phaser.spark.table import SparkTable
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin
from phaser.table.values import filled_with, nulls

# A column is taken for the first of these that half of its cells are.
_KINDS = (DATE, NUMERAL)


class Loans(NamedTuple):
    cells: dict[str, pl.Series]
    # For each column, which of `_KINDS` it is taken for, if any.
    kinds: dict[str, str | None]
    settled: Mapping[str, Mapping[str, Any]]

    def alone(self, part: Part) -> Part:
        """Only the rows on loan to `part`. They are numbered 0, and decide the same alone."""
        lent = {name: self._outvoting(name, part.frame[name].alias("")) for name in self.cells}
        height = max(map(len, lent.values()), default=0)
        columns = [
            lent[c.name].extend_constant(None, height - len(lent[c.name])).alias(c.name)
            if c.name in lent
            else nulls(c.name, height, c.dtype)
            for c in part.columns
        ]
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
        voter = next(cell for cell in cells if _majority(_tally(pl.Series([cell]))) == kind)
        return cells.extend_constant(voter, len(own) + len(cells))


def loans_for(table: SparkTable, headers: Mapping[str, str]) -> Loans:
    """`headers` are by the names that the work knows them by."""
    headers = {n: header for n, header in headers.items() if table.schema.get(header) == pl.String}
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


def with_plain_types(table: SparkTable, headers: list[str]) -> SparkTable:
    """With those columns in native types. A sheet's typed cells would become mere text."""
    tight = table.tightened()
    typed = tight.natively(headers)
    for header in headers:
        if tight.schema[header] == pl.Object and typed.schema[header] in (pl.String, pl.Object):
            raise PhaserError(
                f"The column {header!r} mixes kinds of value, so on Spark no one reading suits all "
                "of its parts. Declare its type first."
            )
    return typed


def _tally(text: pl.Series) -> list[int]:
    return [int((text != "").sum()), *(int(text.str.contains(kind).sum()) for kind in _KINDS)]


def _majority(tally: list[int]) -> str | None:
    filled, *counts = tally
    return next(
        (k for k, count in zip(_KINDS, counts, strict=True) if 2 * count >= filled > 0), None
    )


def _telling(text: pl.Series, name: str, origin: Origin) -> pl.Series:
    """The first cell of each sort that could change how the column is read."""
    text = text.filter(text != "")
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
    firsts = [text.filter(test).head(1) for test in tests]
    for column in (DecimalColumn(name), FloatColumn(name)):
        with suppress(TableError):
            numbers, failed = column.cast_many(text, Survey(name, [], origin=origin))
            firsts += [] if failed is None else [text.gather(failed["at"].head(1))]
            if isinstance(numbers.dtype, pl.Decimal) and numbers.count():
                # With grouping marks, only the numbers show which has the most places.
                digits = numbers.cast(pl.String).str.strip_chars_end("0").str.extract(r"\.(.*)")
                firsts.append(text.slice(digits.str.len_bytes().arg_max() or 0, 1))
    return pl.concat(firsts)

"""Text that SQL and metrics may read as numbers, which the whole of a column decides.

A part comes to the same decision if it is lent the cells of other parts that bear on it.
"""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import polars as pl

from phaser.columns.number_text import decimal_mark
from phaser.quality import sql_readings
from phaser.spark.part import Part
from phaser.spark.survey import witnesses_in
from phaser.spark.table import SparkTable
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin
from phaser.table.values import nulls


class _Evidence(NamedTuple):
    cells: pl.Series
    # By how many the numerals outnumber the other cells that have text.
    lead: int


class Loans(NamedTuple):
    by_column: dict[str, _Evidence]

    def rows_for(self, part: Part) -> pl.DataFrame:
        """To go after the part's own. They are numbered 0, and decide the same when alone."""
        lent = {
            name: _outvoting(evidence, part.frame[name].alias(""))
            for name, evidence in self.by_column.items()
        }
        height = max(map(len, lent.values()), default=0)
        columns = [
            lent[c.name].extend_constant(None, height - len(lent[c.name])).alias(c.name)
            if c.name in lent
            else nulls(c.name, height, c.dtype)
            for c in part.columns
        ]
        return pl.DataFrame([*columns, nulls(PHASER_ROW_NUM, height, ROW_NUM_TYPE).fill_null(0)])

    def lent_to(self, part: Part) -> Part:
        if (rows := self.rows_for(part)).is_empty():
            return part
        return part.holding(pl.concat([part.frame, rows]))


def loans_for(table: SparkTable, names: Collection[str]) -> Loans:
    if not (names := [name for name in names if table.schema.get(name) == pl.String]):
        return Loans({})

    def evidence(part: Part) -> dict[str, _Evidence]:
        texts = {name: part.frame[name].alias("") for name in names}
        return {name: _Evidence(_telling(text), _lead(text)) for name, text in texts.items()}

    found = table.ask(evidence).values()
    return Loans(
        {
            name: _Evidence(
                _telling(pl.concat([part[name].cells for part in found])),
                sum(part[name].lead for part in found),
            )
            for name in names
        }
    )


def _telling(text: pl.Series) -> pl.Series:
    text = text.filter(text != "")
    numeral, bare = _is_numeral(text), text.str.strip_chars()
    places = bare.str.extract("[.,]([0-9]*)[^.,]*$").str.len_bytes().fill_null(0)
    tests = [
        numeral,
        ~numeral,
        ~text.str.contains(sql_readings._PLAIN_NUMBER),
        text.str.contains("[.eE]"),
        bare.cast(pl.Int64, strict=False).is_null(),
        ~bare.cast(pl.Float64, strict=False).is_finite().fill_null(False),
        places == (places.max() or 0),
    ]
    question = partial(decimal_mark, whole=False)
    marks = witnesses_in(text, nulls("", len(text), ROW_NUM_TYPE), Origin(), question)
    firsts = [text.filter(test).head(1) for test in tests]
    return pl.concat([*firsts, pl.Series([mark.text for mark in marks], dtype=pl.String)])


def _is_numeral(text: pl.Series) -> pl.Series:
    return text.str.contains(sql_readings._NUMERAL)


def _lead(text: pl.Series) -> int:
    return 2 * int(_is_numeral(text).sum()) - int((text != "").sum())


def _outvoting(evidence: _Evidence, own: pl.Series) -> pl.Series:
    """The cells, with enough copies of one to give the part the column's majority."""
    cells, side = evidence.cells, 1 if evidence.lead >= 0 else -1
    behind = max(-side * _lead(cells), -side * (_lead(cells) + _lead(own)))
    voters = cells.filter(_is_numeral(cells) == (side > 0))
    return cells.extend_constant(voters[0], behind + 1) if behind >= 0 and len(voters) else cells

"""Each column's conventions, settled once for all parts.

A survey only ever asks for the first cell that passes a test. So each part sends the first that it
has for each test, and the usual survey of those few cells gives the usual answer.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from phaser.columns import Column
from phaser.columns.date_text import day_first
from phaser.columns.number import NumberColumn
from phaser.columns.number_text import decimal_mark
from phaser.columns.survey import Survey, Witness
from phaser.columns.temporal import TemporalColumn
from phaser.errors import TableError
from phaser.spark.part import Part
from phaser.spark.table import SparkTable
from phaser.steps.base import Step
from phaser.steps.ledger import Ledger
from phaser.table import Origin, Table
from phaser.table.table import counting

_TEXT = (pl.String, pl.Object, pl.Categorical, pl.Enum)
Question = Callable[[Survey], Any]


class Settled(NamedTuple):
    # For `Origin.settled`.
    answers: dict[str, dict[str, Any]]
    inferred: dict[str, dict[str, Any]]

    def running(self, step: Step) -> Callable[[Part, Table, Ledger], Table]:
        answers = self.answers
        return lambda _, table, ledger: step.run(
            replace(table, origin=replace(table.origin, settled=answers)), ledger
        )


def settle(table: SparkTable, columns: Mapping[str, Column]) -> Settled:
    """`columns` are by the headers that they match."""
    asked = {
        header: (column.overrides("cast"), *asking)
        for header, column in columns.items()
        if table.schema[header] in _TEXT and (asking := _question(column))
    }
    settled = Settled({}, {})
    if not asked or not table.height:
        return settled

    def witnesses(part: Part) -> dict[str, list[Witness]]:
        origin = part.table().origin
        return {
            header: witnesses_in(part.frame[header], part.numbers, origin, question, embedded)
            for header, (embedded, _, question) in asked.items()
        }

    found = table.ask(witnesses).values()
    for header, (embedded, name, question) in asked.items():
        column, seen = columns[header], [each for part in found for each in part[header]]
        texts = pl.Series([each.text for each in seen], dtype=pl.String)
        origin = replace(table.origin, lines=pl.Series([e.line for e in seen], dtype=pl.UInt32))
        survey = Survey(column.name, [texts], [counting(len(seen))], origin, embedded)
        # Only what some cell needs counts as inferred.
        with suppress(TableError):
            question(survey) if embedded or name == "decimal" else column.cast_many(texts, survey)
        if survey.inferred:
            settled.inferred[column.name] = dict(survey.inferred)
        try:
            settled.answers[column.name] = {name: question(survey)}
        except TableError as error:
            settled.answers[column.name] = {name: error}
    return settled


def _question(column: Column) -> tuple[str, Question] | None:
    if isinstance(column, NumberColumn) and not column.decimal:
        return "decimal", partial(decimal_mark, whole=column._whole)
    if isinstance(column, TemporalColumn) and column.dayfirst is None and not column._format:
        return "dayfirst", day_first
    return None


def witnesses_in(
    cells: pl.Series, numbers: pl.Series, origin: Origin, question: Question, embedded: bool = False
) -> list[Witness]:
    """In their order. What the survey asks next depends on its answers, so it gets each kind."""
    found: dict[int, Witness] = {}
    # Lines that are positions, to tell where each witness is.
    places = Origin(lines=counting(len(cells)), semicolons=origin.semicolons)
    for pretend in (None, Witness("", None)):
        probe = _Probe("", [cells.alias("")], [counting(len(cells))], places, embedded)
        probe.found, probe.pretend = found, pretend
        with suppress(TableError):
            question(probe)
    at = pl.Series(sorted(found), dtype=pl.UInt32)
    lines = origin.lines_of(numbers.gather(at - 1))
    return [found[place]._replace(line=line) for place, line in zip(at, lines, strict=True)]


class _Probe(Survey):
    found: dict[int, Witness]
    pretend: Witness | None

    def first(self, test: Callable[[pl.Series], pl.Series]) -> Witness | None:
        if (witness := super().first(test)) and witness.line:
            self.found[witness.line] = witness
        return self.pretend


def matched(headers: Sequence[str], origin: Origin, columns: Sequence[Column]) -> dict[str, Column]:
    """The column for each header that has one."""
    return {
        header: column
        for header in headers
        for column in columns
        if column.matches(header) or column.matches(origin.repeated.get(header, header))
    }

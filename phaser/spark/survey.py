"""Each column's conventions, settled once for all parts.

A survey only ever asks for the first cell that passes a test. So each part sends the first that it
has for each test, and the usual survey of those few cells gives the usual answer.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from phaser.columns import Column
from phaser.columns.date_text import day_first
from phaser.columns.number import NumberColumn
from phaser.columns.number_text import decimal_mark
from phaser.columns.survey import DOUBTED, Survey, Witness
from phaser.columns.temporal import TemporalColumn
from phaser.errors import TableError
from phaser.spark.part import Part
from phaser.spark.table import SparkTable
from phaser.steps.base import Step
from phaser.steps.ledger import Ledger
from phaser.table import Origin, Table
from phaser.table.joined_files import FILES, files_in
from phaser.table.table import counting
from phaser.table.text import as_text

_TEXT = (pl.String, pl.Object, pl.Categorical, pl.Enum)


class Settled(NamedTuple):
    # For `Origin.settled`.
    answers: dict[str, dict[str, Any]]
    inferred: dict[str, dict[str, Any]]

    def running(self, step: Step) -> Callable[[Part, Table, Ledger], Table]:
        answers = self.answers
        return lambda _, table, ledger: step.run(
            replace(table, origin=replace(table.origin, settled=answers)), ledger
        )


class _Question(NamedTuple):
    header: str
    # The name that the column goes by.
    column: str
    name: str
    ask: Callable[[Survey], Any]
    embedded: bool


def settle(table: SparkTable, columns: Iterable[tuple[str, Column]]) -> Settled:
    """Each column comes with the header that it is to read."""
    asked = [
        (question, column)
        for header, column in columns
        if table.schema[header] in _TEXT and (question := _question(header, column))
    ]
    settled, questions = Settled({}, {}), [question for question, _ in asked]
    if not asked or not table.height:
        return settled
    found = table.ask(lambda part: [_witnesses(question, part) for question in questions])
    for (question, column), by_part in zip(asked, zip(*found.values(), strict=True), strict=True):
        seen = pl.concat(by_part)
        origin = replace(table.blank(), facts=seen).table().origin
        texts = seen["text"].alias("")
        survey = Survey(column.name, [texts], [seen["row_num"]], origin, question.embedded)
        # Only what some cell needs counts as inferred.
        with suppress(TableError):
            if question.name == "decimal" or question.embedded:
                question.ask(survey)
            else:
                column.cast_many(texts, survey)
        if survey.inferred:
            settled.inferred[column.name] = dict(survey.inferred)
        answers = settled.answers.setdefault(column.name, {})
        try:
            answers[question.name] = question.ask(survey)
        except TableError as error:
            answers[question.name] = error
    return settled


def _question(header: str, column: Column) -> _Question | None:
    question = partial(_Question, header, column.name, embedded=column.overrides("cast"))
    if isinstance(column, NumberColumn) and not column.decimal:
        return question("decimal", partial(decimal_mark, whole=column.is_whole))
    if isinstance(column, TemporalColumn) and column.dayfirst is None and not column.given_format:
        return question("dayfirst", day_first)
    return None


def _witnesses(question: _Question, part: Part) -> pl.DataFrame:
    """The facts of each, and its `text`."""
    cells = part.frame[question.header].alias("")
    found: set[int] = set()
    for places, semicolons in _stretches(question, part):
        own = cells if len(places) == len(cells) else cells.gather(places - 1)
        # With places for lines, a witness tells where it is.
        origin = Origin(lines=places, semicolons=semicolons)
        # What a survey asks next depends on its answers, so it is given each kind.
        for pretended in (None, Witness("", None)):
            probe = _Probe("", [own], [counting(len(own))], origin, question.embedded)
            probe.pretended, probe.places = pretended, found
            with suppress(TableError):
                question.ask(probe)
    at = pl.Series(sorted(found), dtype=pl.UInt32) - 1
    return part.facts[at].with_columns(text=as_text(cells.gather(at)))


def _stretches(question: _Question, part: Part) -> Iterator[tuple[pl.Series, bool]]:
    """The places, from 1, of rows that may be surveyed together, and whether with semicolons."""
    origin, places = part.origin, counting(part.frame.height)
    doubted = origin.conventions.get(question.column, {}).get(DOUBTED, False)
    yield places, origin.semicolons or doubted
    if origin.conventions.get(FILES) and len(places):
        low, high = part.numbers.min(), part.numbers.max()
        for file in files_in(origin):
            if file.overlaps(low, high):  # type: ignore[arg-type]
                own = places.filter(part.numbers.is_between(file.first, file.last))
                if len(own) < len(places) or file.semicolons != origin.semicolons:
                    yield own, file.semicolons


class _Probe(Survey):
    pretended: Witness | None
    places: set[int]

    def first(self, test: Callable[[pl.Series], pl.Series]) -> Witness | None:
        if (witness := super().first(test)) and witness.line:
            self.places.add(witness.line)
        return self.pretended


def matched(headers: Sequence[str], origin: Origin, columns: Sequence[Column]) -> dict[str, Column]:
    """The column for each header that has one."""
    return {
        header: column
        for header in headers
        for column in columns
        if column.matches(header) or column.matches(origin.repeated.get(header, header))
    }

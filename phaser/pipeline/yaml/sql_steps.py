"""The operations that take SQL: `add` and `filter`."""

import re
from typing import Any, NamedTuple

import polars as pl

from phaser.errors import TableError
from phaser.quality.metrics import Ambiguous, Unmeasurable
from phaser.quality.sql import ENGINE_ERRORS, columns_of, is_row_wise, parse_condition
from phaser.quality.sql_mentions import compared_with_empty
from phaser.quality.sql_readings import Reading, readings
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.typed_cells import still_typed
from phaser.table.values import filled_with, objects, split_like, take, unify
from phaser.table.wide_ints import narrowed

_QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|<>""")
# What follows these in an error of Polars' is about its own expressions, not the user's SQL.
_ENGINE_TALK = re.compile(r"\n| \((?:lhs:|create native)")


class _Answers(NamedTuple):
    values: pl.Series
    # For each row, why it has no value, or null.
    faults: pl.Series


def sql_filter(text: str) -> Step:
    def apply(table: Table, ledger: Ledger) -> Table:
        parts = _evaluated(table, text)
        if parts[0].values.dtype not in (pl.Boolean, pl.Null):
            raise TableError(f"{text!r} is not true or false. Add a comparison.", code="expression")
        _report(table, parts, text, None, ledger)
        # A row that cannot be judged is left for the policy to decide.
        masks = [v.cast(pl.Boolean).fill_null(False) | faults.is_not_null() for v, faults in parts]
        return table.filter(pl.concat(masks))

    return BuiltinStep("filter", apply, **_described(text))


def sql_add(name: str, text: str) -> Step:
    def apply(table: Table, ledger: Ledger) -> Table:
        if table.open_headers:
            return table.assuming([name])
        parts = _evaluated(table, text)
        _report(table, parts, text, name, ledger)
        mixed = [h for h in map(table.find, _columns(text)) if h in table.mixed]
        values = [
            still_typed(narrowed(part.values), chunk.get_columns())
            for part, chunk in zip(parts, table.select(sorted(set(mixed))).chunks, strict=True)
        ]
        return table.with_columns({name: unify(values)})

    return BuiltinStep("add", apply, **_described(text, name=name))


def _columns(text: str) -> list[str]:
    return columns_of(parse_condition(text)) or []


def _described(text: str, **more: str) -> dict[str, Any]:
    """Whether a text column is numbers is decided from all of it, so few of these are by row.

    One that does not aggregate is by row wherever its `columns` all have types other than text.
    """
    columns, row_wise = columns_of(parse_condition(text)), is_row_wise(text)
    options = {**more, "expression": text, "columns": columns or [], "aggregates": not row_wise}
    return {"by_row": row_wise and not columns, "options": options}


def _report(
    table: Table, parts: list[_Answers], text: str, column: str | None, ledger: Ledger
) -> None:
    if any(part.faults.count() for part in parts):
        faults = pl.concat([part.faults for part in parts])
        events = pl.DataFrame({"row_num": table.numbers, "message": f"{text!r} " + faults})
        ledger.bad_rows(events.drop_nulls().with_columns(column=pl.lit(column)), "arithmetic")


def _evaluated(table: Table, text: str) -> list[_Answers]:
    """For each chunk. Columns of plain numerals count as numbers where the expression computes."""
    operators = _QUOTED.sub("", text).lower()
    computes = re.search(r"[-+*/%<>]|\bbetween\b", operators)
    reason = ""
    try:
        for reading in readings(_named(table, text), text, numbers_first=bool(computes)):
            try:
                parts = _by_chunk(reading) if is_row_wise(text) else _together(reading)
            except ENGINE_ERRORS as error:
                reason = reason or _ENGINE_TALK.split(str(error))[0]
                continue
            # Polars would join the text of two columns that are added.
            if (
                parts[0].values.dtype != pl.String
                or "+" not in operators
                or re.search(r"\|\||\w\(|\bcase\b", operators)
            ):
                return parts
            reason = "text cannot be added; join it with ||"
    except Unmeasurable as error:
        raise refusal(f"{text!r} cannot be evaluated", error) from None
    raise TableError(
        f"{text!r} cannot be evaluated: {reason}. If a column is still text, convert it first.",
        code="expression",
    )


def refusal(what: str, error: Unmeasurable) -> TableError:
    """Why an operation cannot read a column that is still text."""
    if isinstance(error, Ambiguous):
        stop = error.stop
        message = f"{what} until the column is converted. {stop.message}"
        return TableError(message, code=stop.code, column=stop.column, line=stop.line)
    reason = str(error).replace("declare its type under columns", "convert it first")
    return TableError(f"{what}: {reason}.", code="expression")


def _named(table: Table, text: str) -> Table:
    """Only the columns that the expression names, as it spells them."""
    try:
        headers = {name: table.find(name) for name in _columns(text)}
    except TableError as error:
        message = f"{error.message} If it is text, put it in single quotes within the SQL."
        raise TableError(message, code=error.code, column=error.column) from None
    # An empty cell is null, unless the expression compares its column with empty text.
    keep_empty = {headers[name] for name in compared_with_empty(text) & headers.keys()}
    table = table.select(list(dict.fromkeys(headers.values())))

    def spelt(chunk: pl.DataFrame) -> pl.DataFrame:
        columns = {name: chunk.get_column(header).alias("") for name, header in headers.items()}
        columns = {n: c if headers[n] in keep_empty else _nulled(c) for n, c in columns.items()}
        return pl.DataFrame({**columns, PHASER_ROW_NUM: chunk.get_column(PHASER_ROW_NUM)})

    return table.map(spelt)


def _nulled(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Object:
        return objects("", [None if type(c) is str and not c else c for c in cells.to_list()])
    return cells.replace("", None) if cells.dtype == pl.String else cells


def _answers(reading: Reading, rows: pl.DataFrame) -> _Answers:
    found, faults = reading.of(rows)
    values = found.to_series().alias("")
    values = values if len(values) == rows.height else values.new_from_index(0, rows.height)
    if faults is None:
        return _Answers(values, filled_with(None, rows.height, pl.String))
    return _Answers(_spread(values.filter(faults.is_null()), faults), faults.alias(""))


def _spread(values: pl.Series, faults: pl.Series) -> pl.Series:
    """The values of the rows that have no fault, with nulls for the others."""
    sound = faults.is_null()
    return take(values, (sound.cast(pl.Int64).cum_sum() - 1).set(~sound, None))


def _by_chunk(reading: Reading) -> list[_Answers]:
    return [_answers(reading, chunk) for chunk in reading.table.chunks]


def _together(reading: Reading) -> list[_Answers]:
    rows = reading.table.frame()
    values, faults = _answers(reading, rows)
    counted = 0
    # A row that has no value must not count towards the others'.
    while counted < (counted := faults.count()) < rows.height:
        again = _answers(reading, rows.filter(faults.is_null()))
        values = _spread(again.values, faults)
        faults = faults.zip_with(faults.is_not_null(), _spread(again.faults, faults))
    chunks = reading.table.chunks
    return list(map(_Answers, split_like(values, chunks), split_like(faults, chunks)))

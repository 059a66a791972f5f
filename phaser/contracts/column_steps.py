"""Reading a file and applying a contract's columns, with what fails as steps of their own."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from phaser.columns import Column
from phaser.columns.apply import Applied, apply_columns
from phaser.columns.headers import match_headers
from phaser.columns.request import cells_wanted
from phaser.columns.typed import TypedColumn
from phaser.contracts.casting import typed_columns
from phaser.contracts.checks import RowCheck
from phaser.contracts.data import Data, TableData, Unevaluable
from phaser.contracts.data.base import Revised
from phaser.contracts.documents import FilePath
from phaser.contracts.results import StepResult
from phaser.errors import TableError
from phaser.formats.base import Loaded, Request
from phaser.formats.files import read_table
from phaser.formats.options import ReadOptions
from phaser.formats.source import Source
from phaser.policy import ON_ERROR_COLLECT, ON_ERROR_STOP_NOW
from phaser.rules import Unique
from phaser.table import PHASER_ROW_NUM, Origin, Table
from phaser.table.values import filled_with

if TYPE_CHECKING:
    from phaser.contracts.contract import Contract

# Other table errors may quote a cell.
_ABOUT_HEADERS = ("missing_column", "duplicate_column")
# The step for rows of a file that could not be split into cells, and so are not in the table.
READ = "read"


def load(contract: "Contract", path: FilePath, options: ReadOptions) -> Loaded:
    declared = [column.header_keys() for column in contract.columns]
    optional = [column.header_keys() for column in contract.columns if not column.required]
    request = Request(options, declared, optional=optional, typed=cells_wanted(contract.columns))
    return read_table(Source.of(path), request)


def typed(contract: "Contract", loaded: Loaded) -> tuple[Data, list[StepResult]]:
    """A file's cells under the contract's types."""
    table = loaded.table
    data, results = apply_to(TableData(table), table, contract, typed_columns(contract, table))
    if loaded.malformed.height:
        results.append(_malformed(loaded.malformed, table.height))
    return data, results


def apply(contract: "Contract", data: Data) -> tuple[Data, list[StepResult]]:
    """`data` with the contract's columns renamed, cast, fixed and checked."""
    if not contract.columns:
        return data, []
    names = [name for name in data.names if any(c.matches(name) for c in contract.columns)]
    table = replace(Table.of(data.frame(names)), open_headers=data.open_headers)
    return apply_to(data, table, contract, contract.columns)


def apply_to(
    data: Data, table: Table, contract: "Contract", columns: Sequence[Column]
) -> tuple[Data, list[StepResult]]:
    own = {column.name for column in contract.columns}
    results = {column.name: _result(column, column.name in own, data) for column in columns}
    applied, usable = _applied(table, columns, own, results, data)
    problems = applied.problems
    # As in a phase, a row that has already failed does not make a later one a repeat.
    sound = applied.table
    if problems.height and any(column.unique for column in usable):
        sound = sound.filter(~sound.has(problems["row_num"]))
    for column in usable:
        found = [problems.filter(column=column.name)] if problems.height else []
        found += [Unique().later_copies(sound, [column.name])] if column.unique else []
        numbers = [each["row_num"] for each in found if each.height]
        failing = table.has(pl.concat(numbers)) if numbers else filled_with(False, table.height)
        results[column.name].failing, results[column.name].n_failed = failing, int(failing.sum())
    cast = TableData(applied.table, empty_is_null=isinstance(data, TableData))
    revised = {_header(column, own, data): cast.column(column.name) for column in usable}
    kept = [result for name, result in results.items() if name in own or not result.passed]
    return Revised(data, revised), kept


def _header(column: Column, own: set[str], data: Data) -> str:
    matching = filter(column.matches, data.names) if column.name in own else iter(())
    return next(matching, column.name)


def _applied(
    table: Table,
    columns: Sequence[Column],
    own: set[str],
    results: dict[str, StepResult],
    data: Data,
) -> tuple[Applied, list[Column]]:
    """Apply as many of the columns as can be. The others' steps stay unevaluated."""
    usable = [_never_stopping(column) for column in columns]
    while True:
        try:
            matched = match_headers(table, [c for c in usable if c.name in own], "keep")
            return apply_columns(matched, usable, ON_ERROR_COLLECT), usable
        except TableError as error:
            lost = [column for column in usable if column.name == error.column] or usable
            for column in lost:
                results[column.name].error = error
                results[column.name].reason = _reason(error, column, data)
            usable = [column for column in usable if column not in lost]


def _never_stopping(column: Column) -> Column:
    if column.on_error == ON_ERROR_STOP_NOW:
        column = copy(column)
        column.on_error = None
    return column


def _reason(error: TableError, column: Column, data: Data) -> str:
    if error.code not in _ABOUT_HEADERS:
        return f"the column could not be read ({error.code}). See the step's `error`."
    try:
        if error.code == "missing_column":
            data.require(column.name)
    except Unevaluable as missing:
        return str(missing)
    return error.message


def _result(column: Column, own: bool, data: Data) -> StepResult:
    wanted = [column.expected] if isinstance(column, TypedColumn) else []
    wanted += [rule.expected for rule in column.rules()]
    wanted += [Unique().expected] if column.unique else []
    check = RowCheck(
        column=column.name,
        values=type(column).__name__,
        expected=" and ".join(wanted) or "any value",
    )
    # Its extracts show the cells as they came, since one that cannot be cast becomes null.
    return StepResult("column" if own else "cast", check, n=data.height, data=data)


def _malformed(rows: pl.DataFrame, sound: int) -> StepResult:
    texts = rows.select(pl.col("value").alias("_text_"), pl.col("row_num").alias(PHASER_ROW_NUM))
    return StepResult(
        READ,
        RowCheck(expected="a row that can be split into the header's columns"),
        n=sound + rows.height,
        n_failed=rows.height,
        data=TableData(Table([texts], Origin())),
        failing=filled_with(True, rows.height),
    )

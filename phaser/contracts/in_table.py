"""A contract's schema and steps on a phase's table, with what fails as events."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Final, NamedTuple

import polars as pl

from phaser.contracts.checks import RowCheck
from phaser.contracts.contract import Contract
from phaser.contracts.data import Data
from phaser.contracts.data.spilled import table_data
from phaser.contracts.results import StepResult
from phaser.contracts.validation import Validation
from phaser.events import about_cell
from phaser.rules.keys import by_position
from phaser.table import Table
from phaser.table.text import as_text

__all__ = ["UNEVALUATED", "StepFindings", "check_steps"]

# The code of a step that could not be judged. Other codes are the step's method.
UNEVALUATED: Final = "unevaluated"

_FIELDS: Final = ("row_num", "column", "value", "code", "message")


class TableFailure(NamedTuple):
    code: str
    column: str | None
    # It holds no cell value.
    message: str


class StepFindings(NamedTuple):
    # Event fields for each failing row and step, in the table's order, some at a time.
    events: Iterator[pl.DataFrame]
    table_failures: list[TableFailure]
    validation: Validation


def check_steps(contract: Contract, table: Table, *, empty_is_null: bool = True) -> StepFindings:
    """Run the schema and the steps, and fire their actions. Columns and quality are left out.

    >>> from phaser.contracts import Step
    >>> stock = Contract("stock", steps=[Step("col_vals_ge", columns="count", value=0)])
    >>> next(check_steps(stock, Table.of(pl.DataFrame({"count": [4, -1]}))).events).row(0)
    (2, 'count', '-1', 'col_vals_ge', "count: found '-1'; expected at least 0")
    """
    steps_only = copy(contract)
    steps_only.columns, steps_only.quality = [], []
    data = table_data(table, empty_is_null)
    validation = Validation(steps_only, data).interrogate()
    about_rows, failures = [], []
    for result in validation.steps:
        if result.passed is not False:
            continue
        if result.evaluated and result.per_row and result.origins() is not None:
            about_rows.append(result)
        else:
            failures.append(table_failure(result))
    return StepFindings(_in_order(about_rows, data), failures, validation)


def _in_order(results: Sequence[StepResult], data: Data) -> Iterator[pl.DataFrame]:
    def placed(result: StepResult) -> pl.DataFrame:
        return events_of(result).with_columns(at=result.origins())

    def is_indivisible(result: StepResult) -> bool:
        traced = result.trace or result.within is not None
        return bool(traced) or len(data.parts(result.check.needs)) == 1

    whole = {result: placed(result) for result in filter(is_indivisible, results)}
    start = 0
    for part in data.parts([]) if results else ():
        end, found = start + part.height, []
        for result in results:
            if result in whole:
                own = whole[result].filter(pl.col("at").is_between(start, end, closed="left"))
                found.append(own.with_columns(pl.col("at") - start))
            elif result.failing is not None and (failing := result.failing[start:end]).any():
                found.append(placed(replace(result, data=part, failing=failing)))
        if found:
            events = pl.concat(found).sort("at", maintain_order=True)
            yield events.with_columns(row_num=part.numbers(events["at"])).select(_FIELDS)
        start = end


def table_failure(result: StepResult) -> TableFailure:
    message = result.failure_text
    if result.evaluated and result.per_row:
        message += " Its pre function leaves no way to tell which rows those came from."
    column = ", ".join(result.check.named or ()) or None
    return TableFailure(result.method if result.evaluated else UNEVALUATED, column, message)


def events_of(result: StepResult) -> pl.DataFrame:
    data, check, at = result.data, result.check, result.positions()
    assert data and isinstance(check, RowCheck)
    remark = pl.lit(f"expected {check.expected}")
    none = pl.lit(None, pl.String)
    message = about_cell(pl.col("column"), pl.col("value"), remark)
    if (blamed := check.blamed(data, at)) is not None:
        column, value = pl.lit(blamed), none
    elif names := check.named or check.needs:
        cells = [pl.lit(as_text(column)) for column in by_position(data.frame(names)[at])]
        joined = pl.concat_str([cell.fill_null("") for cell in cells], separator=", ")
        column, value = pl.lit(", ".join(names)), joined if len(cells) > 1 else cells[0]
    else:
        column, value, message = none, none, pl.lit(f"Expected {check.expected}")
    events = at.to_frame("at").with_columns(column=column, value=value, code=pl.lit(result.method))
    return events.with_columns(message=message)

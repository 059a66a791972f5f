"""Keeping some rows."""

from collections.abc import Callable
from typing import Any

import polars as pl

from phaser.errors import PhaserError, TableError
from phaser.steps.base import BuiltinStep, FunctionStep, Step
from phaser.steps.builtin.shared import evaluate
from phaser.steps.ledger import Ledger
from phaser.steps.row import call_on_rows, pieces_of
from phaser.steps.row_access import access_of
from phaser.table import Table
from phaser.table.records import Record

_KEEP = "__phaser_keep__"


def filter_rows(condition: Callable[..., Any] | pl.Expr) -> Step:
    """Keep the rows for which a function of the row, or a Polars expression, is true.

    >>> filter_rows(lambda row: row["n"] > 1)([{"n": 1}, {"n": 2}])
    [{'n': 2}]
    """
    if isinstance(condition, pl.Expr):
        return BuiltinStep("filter_rows", lambda table, _: table.filter(_mask(table, condition)))
    if not callable(condition):
        raise PhaserError(
            f"filter_rows needs a function or a Polars expression, not {condition!r}."
        )
    test = FunctionStep(condition)
    test.check_signature()
    return BuiltinStep("filter_rows", lambda table, ledger: _by_function(test, table, ledger))


def _mask(table: Table, condition: pl.Expr) -> pl.Series:
    mask = evaluate(table, {_KEEP: condition}).get_column(_KEEP)
    if mask.dtype not in (pl.Boolean, pl.Null):
        raise TableError(f"The condition gives {mask.dtype}, not true or false.", code="expression")
    return mask.cast(pl.Boolean).fill_null(False)


def _by_function(test: FunctionStep, table: Table, ledger: Ledger) -> Table:
    call = test.bound(ledger.context)

    def holds(row: Record) -> bool:
        return bool(call(row))

    access = access_of(test.function)
    verdicts: list[bool] = []
    for piece in pieces_of(table, None if access and access.in_place else access, ledger):
        if not call_on_rows(test, holds, piece, ledger):
            return table
        # A row that raised is left for its event to decide.
        verdicts += [result is not False for result in piece.results]
    return table.filter(pl.Series(verdicts, dtype=pl.Boolean))

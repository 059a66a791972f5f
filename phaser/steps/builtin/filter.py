"""Keeping some rows."""

from collections.abc import Callable
from typing import Any

import polars as pl

from phaser.errors import PhaserError, TableError
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import evaluate, is_by_row
from phaser.steps.ledger import Ledger
from phaser.steps.row import RowStep, call_on_rows, pieces_of
from phaser.steps.row_access import access_of
from phaser.steps.row_piece import Piece
from phaser.table import Table
from phaser.table.records import Record


def filter_rows(condition: Callable[..., Any] | pl.Expr) -> Step:
    """Keep the rows for which a function of the row, or a Polars expression, is true.

    >>> filter_rows(lambda row: row["n"] > 1)([{"n": 1}, {"n": 2}])
    [{'n': 2}]
    """
    if isinstance(condition, pl.Expr):
        return BuiltinStep(
            "filter_rows",
            lambda table, _: table.filter(_mask(table, condition)),
            by_row=is_by_row(condition),
        )
    if not callable(condition):
        raise PhaserError(
            f"filter_rows needs a function or a Polars expression, not {condition!r}."
        )
    test = RowStep(condition)
    test.check_signature()
    return BuiltinStep(
        "filter_rows", lambda table, ledger: _by_function(test, table, ledger), by_row=True
    )


def _mask(table: Table, condition: pl.Expr) -> pl.Series:
    mask = pl.concat(list(evaluate(table, condition)))
    if mask.dtype not in (pl.Boolean, pl.Null):
        raise TableError(f"The condition gives {mask.dtype}, not true or false.", code="expression")
    return mask.cast(pl.Boolean).fill_null(False)


def _by_function(test: RowStep, table: Table, ledger: Ledger) -> Table:
    call = test.bound(ledger.context)

    def holds(row: Record) -> bool:
        return bool(call(row))

    access = access_of(test.function)
    verdicts = [pl.Series(dtype=pl.Boolean)]
    held: list[Piece] = []
    for piece in pieces_of(table, None if access and access.in_place else access, ledger):
        if not call_on_rows(test, holds, piece, held, ledger):
            return table
        held[-1:] = [each for each in (*held[-1:], piece) if each.is_remembered()]
        # A row that raised is left for its event to decide.
        verdicts.append(pl.Series([result is not False for result in piece.results]))
    return table.filter(pl.concat(verdicts))

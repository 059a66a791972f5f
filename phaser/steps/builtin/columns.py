"""Adding, choosing and dropping columns."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from phaser.errors import PhaserError
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import Columns, evaluate, headers_of, is_by_row, names_of
from phaser.steps.ledger import Ledger
from phaser.steps.row import RowStep
from phaser.steps.row_access import Access, access_of
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.records import Record
from phaser.table.typed_cells import still_typed
from phaser.table.values import filled_with, series_of, take


def derive(**expressions: Any) -> Step:
    """Add or replace columns, in order, from Polars expressions, functions of the row or values.

    >>> derive(total=pl.col("price") * 2, cheap=pl.col("total") < 9)([{"price": 4}])
    [{'price': 4, 'total': 8, 'cheap': True}]
    """
    if not expressions:
        raise PhaserError("derive needs at least one name=expression.")
    if PHASER_ROW_NUM in expressions:
        raise PhaserError(f"derive cannot set {PHASER_ROW_NUM}: phaser numbers the rows itself.")

    def apply(table: Table, ledger: Ledger) -> Table:
        for name, given in expressions.items():
            if callable(given):
                table = ledger.without_reported(_Assigning(name, given).run(table, ledger))
            else:
                if isinstance(given, pl.Expr | pl.Series):
                    values = evaluate(table, given if isinstance(given, pl.Expr) else pl.lit(given))
                    values = _with_typed_cells(values, table, given)
                else:
                    one = series_of(name, [given])
                    values = (take(one, filled_with(0, len(chunk))) for chunk in table.held)
                table = table.with_columns({name: values}).unified()
            if ledger.stopped:
                break
        return table

    by_row = all(
        is_by_row(given) if isinstance(given, pl.Expr) else not isinstance(given, pl.Series)
        for given in expressions.values()
    )
    return BuiltinStep("derive", apply, by_row=by_row)


def _with_typed_cells(
    values: Iterator[pl.Series], table: Table, given: pl.Expr | pl.Series
) -> Iterator[pl.Series]:
    named = given.meta.root_names() if isinstance(given, pl.Expr) else []
    sources = table.select([name for name in table.mixed if name in named])
    return map(still_typed, values, sources.chunks)


class _Assigning(RowStep):
    def __init__(self, name: str, function: Any) -> None:
        def derive(row: Record) -> Record:
            row[name] = function(row)
            return row

        super().__init__(derive)
        self._name, self._value = name, function

    def access(self) -> Access | None:
        inner = access_of(self._value)
        if inner is None or inner.in_place or inner.changed:
            return None
        return Access(inner.keys | {self._name}, frozenset([self._name]), in_place=True)


def select_columns(*columns: Columns) -> Step:
    """Keep only these columns, in this order.

    >>> select_columns("b", "a")([{"a": 1, "b": 2, "c": 3}])
    [{'b': 2, 'a': 1}]
    """
    names = names_of("select_columns", *columns)

    def apply(table: Table, _: Ledger) -> Table:
        return table.assuming(names).select(headers_of(table.assuming(names), names))

    return BuiltinStep("select_columns", apply, by_row=True)


def drop_columns(*columns: Columns) -> Step:
    """Remove these columns.

    >>> drop_columns("a")([{"a": 1, "b": 2}])
    [{'b': 2}]
    """
    names = names_of("drop_columns", *columns)

    def apply(table: Table, _: Ledger) -> Table:
        dropped = headers_of(table.assuming(names), names)
        return table.select([header for header in table.headers if header not in dropped])

    return BuiltinStep("drop_columns", apply, by_row=True)

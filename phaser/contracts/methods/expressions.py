"""Methods that judge rows by a user's own expression."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from phaser.contracts.checks import Check, RowCheck
from phaser.contracts.data import Data, Unevaluable
from phaser.contracts.dtypes import type_name
from phaser.contracts.methods.registry import method
from phaser.table.native import native
from phaser.table.pandas_frames import column_from_pandas, is_pandas, to_pandas
from phaser.table.values import filled_with, series_of


def name_of(function: Any) -> str:
    """A function in a report. Its `repr` could show the values that it has bound."""
    return str(getattr(function, "__name__", type(function).__name__))


def _is_pandas(value: Any, kind: str) -> bool:
    return type(value).__name__ == kind and type(value).__module__.startswith("pandas")


def _reads(expression: Any) -> list[str] | None:
    """The columns that an expression reads, if it names them all."""
    if isinstance(expression, pl.Expr) and not expression.meta.has_multiple_outputs():
        return list(dict.fromkeys(expression.meta.root_names()))
    return None


@dataclass(kw_only=True, eq=False)
class _Expressions(RowCheck):
    expressions: list[Any]
    independent: bool = False

    @property
    def needs(self) -> list[str] | None:
        read = [_reads(expression) for expression in self.expressions]
        if None in read:
            return None
        return list(dict.fromkeys(name for names in read for name in names or ()))

    def failing(self, data: Data) -> pl.Series:
        failing = filled_with(False, data.height)
        for expression in self.expressions:
            for verdicts in _evaluated(expression, data):
                failing |= ~_one_boolean_per_row(verdicts, data.height).fill_null(False)
        return failing


def _evaluated(expression: Any, data: Data) -> list[pl.Series]:
    table = None
    if callable(expression) and not _is_pandas(expression, "Expression"):
        table = data.for_functions()
        expression = expression(table)
    if isinstance(expression, pl.Expr):
        columns = data.frame(_reads(expression)).select(expression).get_columns()
        if not columns:
            raise Unevaluable("the expression selects no column.")
        return columns
    if _is_pandas(expression, "Expression"):
        table = data.for_functions()
        table = table if is_pandas(table) else to_pandas(table)
        expression = table.assign(verdict=expression)["verdict"]
    return [_as_series(expression, table)]


def _as_series(result: Any, table: Any) -> pl.Series:
    if isinstance(result, pl.Series):
        return result
    if _is_pandas(result, "Series"):
        # pandas pairs values with rows by label, not by position.
        if is_pandas(table) and len(result) == len(table) and result.index.is_unique:
            relabelled = not result.index.isin(table.index).all()
            result = result if relabelled else result.reindex(table.index)
        return column_from_pandas("", result)
    if type(result).__module__ == "numpy":
        result = result.tolist()
    return native(series_of("", result if isinstance(result, list) else [result]))


def _one_boolean_per_row(verdicts: pl.Series, height: int) -> pl.Series:
    if verdicts.dtype != pl.Boolean and (height or verdicts.dtype != pl.Null):
        raise Unevaluable(f"the expression gives {type_name(verdicts.dtype)}, not booleans.")
    if len(verdicts) not in (1, height):
        raise Unevaluable(f"the expression gives {len(verdicts):,} values for {height:,} rows.")
    verdicts = verdicts.cast(pl.Boolean)
    return verdicts if len(verdicts) == height else verdicts.new_from_index(0, height)


def _check(name: str, expressions: list[Any]) -> Check:
    for each in expressions:
        if not (callable(each) or isinstance(each, pl.Expr) or _is_pandas(each, "Expression")):
            raise TypeError(
                f"{name} must be an expression or a function of the table, not "
                f"{type(each).__name__}. Text is never run as code."
            )
    words = [
        str(each) if isinstance(each, pl.Expr) or _is_pandas(each, "Expression") else name_of(each)
        for each in expressions
    ]
    return _Expressions(
        expressions=expressions,
        values=words[0] if name == "expr" else words,
        expected=f"a row for which {' and '.join(words)} is true",
    )


@method()
def col_vals_expr(expr: Any) -> Check:
    return _check("expr", [expr])


@method(without=["segments"], dimension="consistency")
def conjointly(exprs: Any) -> Check:
    expressions = list(exprs) if isinstance(exprs, list | tuple) else [exprs]
    if not expressions:
        raise ValueError("exprs is empty, so nothing would be checked. Give a function.")
    return _check("exprs", expressions)

"""Arguments and expressions, as the built-in steps take them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from phaser.columns import Column
from phaser.columns.base import as_list
from phaser.errors import PhaserError, TableError
from phaser.table import PHASER_ROW_NUM, Table

Columns = str | Column | Sequence[str | Column]

_RESULT = "__phaser_result__"


def names_of(step: str, *columns: Columns | None) -> list[str]:
    listed = [column for argument in columns for column in as_list(argument)]
    if not listed or not all(isinstance(column, str | Column) for column in listed):
        raise PhaserError(f"{step} needs a column, its name, or a list of those; not {columns!r}.")
    return [column if isinstance(column, str) else column.name for column in listed]


def single_name(step: str, column: str | Column) -> str:
    if not isinstance(column, str | Column):
        raise PhaserError(f"{step} needs one column or its name, not {column!r}.")
    return column if isinstance(column, str) else column.name


def headers_of(table: Table, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(table.find, names)))


def is_by_row(expression: pl.Expr, schema: pl.Schema | None = None) -> bool:
    """Whether each row's value depends on that row alone."""
    meta = expression.meta
    try:
        return meta.is_row_separable(schema=schema) and (
            meta.is_length_preserving(schema=schema) or meta.is_scalar(schema=schema)
        )
    except pl.exceptions.PolarsError:  # Such as a selector, with no schema to expand it.
        return False


def evaluate(table: Table, expression: pl.Expr) -> Iterator[pl.Series]:
    """Each chunk's values. Aggregates and windows see the whole of the columns that they name."""
    named = set(expression.meta.root_names())
    for name in sorted(named - {*table.headers, PHASER_ROW_NUM}):
        table.find(name)
    # That is true of anything with a selector in it, which needs more columns than it names.
    if not expression.meta.has_multiple_outputs():
        table = table.select([header for header in table.headers if header in named])
    table = table.tightened().with_native_types()
    if not is_by_row(expression, pl.Schema(table.schema)):
        yield from table.split(_values(table.frame(), expression, PHASER_ROW_NUM in named))
    else:
        yield from (_values(chunk, expression, PHASER_ROW_NUM in named) for chunk in table.chunks)


def _values(frame: pl.DataFrame, expression: pl.Expr, with_numbers: bool) -> pl.Series:
    # Or `pl.all()` and selectors would take the row numbers for data.
    if frame.width > 1 and not with_numbers:
        frame = frame.drop(PHASER_ROW_NUM)
    with polars_errors():
        return frame.with_columns(expression.alias(_RESULT)).get_column(_RESULT)


@contextmanager
def polars_errors() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise TableError(
            f"Polars could not do this: {str(error).splitlines()[0]}. "
            "Columns are text unless the phase declares their type.",
            code="expression",
        ) from error

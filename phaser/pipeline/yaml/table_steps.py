"""Operations that only YAML needs: in Python, columns and Polars expressions do these jobs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from phaser.columns import FloatColumn
from phaser.columns.by_dtype import column_for
from phaser.columns.unconverted import has_unordered_dates, survey_of
from phaser.contracts.files.types.time import TimeColumn
from phaser.errors import DataException, TableError
from phaser.pipeline.yaml.sql_steps import refusal
from phaser.quality.metrics import Ambiguous, Unmeasurable, unless_ambiguous
from phaser.quality.sql_readings import dates_of, mostly_numerals, numbers_of
from phaser.steps import builtin
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.native import native
from phaser.table.text import as_text, text_of
from phaser.table.values import filled_with, missing_cells, overlay, series_of, unify


def rename(names: Mapping[str, str]) -> Step:
    def apply(table: Table, _: Ledger) -> Table:
        table = table.assuming(names)
        new = {table.find(old): name for old, name in names.items()}
        headers = [new.get(header, header) for header in table.headers]
        if twice := next((name for name in new.values() if headers.count(name) > 1), None):
            message = f"Renaming would make two columns named {twice!r}. Drop one first."
            raise TableError(message, code="duplicate_column", column=twice)
        return table.map(
            lambda chunk: pl.DataFrame([c.alias(new.get(c.name, c.name)) for c in chunk])
        )

    return BuiltinStep("rename", apply, by_row=True, options={"renames": names})


def drop(names: list[str]) -> Step:
    def apply(table: Table, ledger: Ledger) -> Table:
        table = builtin.drop_columns(names).run(table, ledger)
        if not table.headers:
            raise TableError("This drops every column. Keep at least one.", code="no_columns")
        return table

    return BuiltinStep("drop_columns", apply, by_row=True)


def to_text(names: Sequence[str]) -> Step:
    def apply(table: Table, _: Ledger) -> Table:
        table = table.assuming(names)
        headers = set(map(table.find, names))
        return table.map(
            lambda chunk: pl.DataFrame([as_text(c) if c.name in headers else c for c in chunk])
        )

    return BuiltinStep("convert", apply, by_row=True)


def defaults(values: Mapping[str, tuple[Any, Any]]) -> Step:
    """For each column, its default as YAML reads it and as it is written."""

    def apply(table: Table, _: Ledger) -> Table:
        for name, (value, spelling) in values.items():
            table = table.assuming([name])
            header = table.find(name)
            dtype = table.schema[header]
            # A sheet's typed cells are objects, but text like the rest.
            if dtype == pl.Object and native(table.column(header)).dtype == pl.String:
                dtype = pl.String()
            default = series_of("", [_as_type_of(header, dtype, value, spelling)])
            parts = _parts(table, header, partial(_filled, default))
            table = table.with_columns({header: unify(parts, widen=True)})
        return table

    return BuiltinStep("defaults", apply, by_row=True)


def _parts(table: Table, name: str, change: Callable[[pl.Series], pl.Series]) -> list[pl.Series]:
    return [change(chunk.get_column(name).alias("")) for chunk in table.chunks]


def _filled(default: pl.Series, cells: pl.Series) -> pl.Series:
    at = missing_cells(cells).arg_true()
    return overlay(cells, at, default.gather(filled_with(0, len(at))), widen=True)


def _as_type_of(name: str, dtype: pl.DataType, value: Any, spelling: Any) -> Any:
    if dtype == pl.String:
        return text_of(spelling)
    # A default may have more places than the cells.
    column = column_for(name, dtype.base_type() if dtype.is_decimal() else dtype, TimeColumn)
    try:
        return column.cast(value) if column else value
    except DataException as error:
        raise TableError(f"The default of {error.message}.", code="cast") from None


def sort(names: list[str], descending: bool | list[bool]) -> Step:
    """`sort_by`, but text that is mostly numerals or dates goes by value, as in a filter."""

    def apply(table: Table, ledger: Ledger) -> Table:
        flags = descending if isinstance(descending, list) else [descending] * len(names)
        keyed = table
        order: dict[str, bool] = {}
        for header, flag in zip(map(table.find, names), flags, strict=True):
            try:
                numeric = typed_keys(table, header)
            except Unmeasurable as error:
                raise refusal(f"The rows cannot be sorted by {header!r}", error) from None
            keys = {f"__phaser_key_{at}__{header}": key for at, key in enumerate(numeric)}
            keyed = keyed.with_columns(keys)
            order |= {key: flag for key in keys or [header] if key not in order}
        step = builtin.sort_by(list(order), descending=list(order.values()))
        return step.run(keyed, ledger).select(table.headers)

    options = {"columns": names, "descending": descending, "numerals_as_numbers": True}
    return BuiltinStep("sort_by", apply, options=options)


def typed_keys(table: Table, name: str) -> list[list[pl.Series]]:
    if has_unordered_dates(table, name):
        return [dates_of(table, name)]
    if not mostly_numerals(table, name):
        return []
    try:
        return [numbers_of(table, name)]
    except Ambiguous:
        raise
    except Unmeasurable:
        # The numerals by number, and then what is left as text.
        column, survey = FloatColumn("value"), survey_of(table, name)
        with unless_ambiguous():
            numbers = _parts(table, name, lambda c: column.cast_many(c, survey)[0].cast(pl.Float64))
        rest = _parts(table, name, lambda cells: as_text(cells).replace("", None))
        kinds = [n.is_null().set(t.is_null(), None) for n, t in zip(numbers, rest, strict=True)]
        return [kinds, numbers, rest]

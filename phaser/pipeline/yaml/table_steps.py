"""Operations that only YAML needs: in Python, columns and Polars expressions do these jobs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from phaser.contracts.files.columns import TYPES
from phaser.errors import DataException, TableError
from phaser.quality.metrics import Unmeasurable
from phaser.quality.sql import columns_of, parse_condition, readings
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.native import native
from phaser.table.text import as_text, text_of
from phaser.table.values import filled_with, missing_cells, overlay, series_of, split_like

_QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|<>""")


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

    return BuiltinStep("rename", apply)


def to_text(names: Sequence[str]) -> Step:
    def apply(table: Table, _: Ledger) -> Table:
        table = table.assuming(names)
        texts = {name: as_text(table.column(name)) for name in map(table.find, names)}
        return table.with_columns({n: split_like(text, table.chunks) for n, text in texts.items()})

    return BuiltinStep("convert", apply)


def defaults(values: Mapping[str, tuple[Any, Any]]) -> Step:
    """For each column, its default as YAML reads it and as it is written."""

    def apply(table: Table, _: Ledger) -> Table:
        for name, (value, spelling) in values.items():
            table = table.assuming([name])
            cells = table.column(table.find(name))
            at = missing_cells(cells).arg_true()
            default = series_of("", [_as_type_of(cells, value, spelling)])
            filled = overlay(cells, at, default.gather(filled_with(0, len(at))), widen=True)
            table = table.with_columns({cells.name: split_like(filled, table.chunks)})
        return table

    return BuiltinStep("defaults", apply)


def _as_type_of(cells: pl.Series, value: Any, spelling: Any) -> Any:
    if cells.dtype == pl.String:
        return text_of(spelling)
    for kind, *_ in TYPES.values():
        if getattr(kind, "dtype", pl.Null).base_type() == cells.dtype.base_type() != pl.Null:
            try:
                return kind(cells.name).cast(value)
            except DataException as error:
                raise TableError(f"The default of {error.message}.", code="cast") from None
    return value


def sql_filter(text: str) -> Step:
    parse_condition(text)

    def apply(table: Table, _: Ledger) -> Table:
        mask = _evaluated(table, text)
        if mask.dtype not in (pl.Boolean, pl.Null):
            raise TableError(f"{text!r} is not true or false. Add a comparison.", code="expression")
        return table.filter(mask.cast(pl.Boolean).fill_null(False))

    return BuiltinStep("filter", apply)


def sql_add(name: str, text: str) -> Step:
    parse_condition(text)

    def apply(table: Table, _: Ledger) -> Table:
        if table.open_headers:
            return table.assuming([name])
        return table.with_columns({name: split_like(_evaluated(table, text), table.chunks)})

    return BuiltinStep("add", apply)


def _evaluated(table: Table, text: str) -> pl.Series:
    """The expression's values. Columns of plain numerals count as numbers where it computes."""
    expression = parse_condition(text)
    names = columns_of(expression) or []
    columns = [native(table.column(table.find(name))).alias(name) for name in names]
    # An empty cell is null, unless the expression itself speaks of empty text.
    if "''" not in _QUOTED.findall(text):
        columns = [c.replace("", None) if c.dtype == pl.String else c for c in columns]
    frame = pl.DataFrame(columns) if columns else pl.DataFrame(height=table.height)
    operators = _QUOTED.sub("", text).lower()
    computes = re.search(r"[-+*/%<>]|\bbetween\b", operators)
    reason = ""
    try:
        typings = list(readings(frame, text, numbers_first=bool(computes)))
    except Unmeasurable as error:
        typings, reason = [], str(error)
    for reading in typings:
        try:
            # Only a query knows the columns' types, and so that '2024-01-31' stands for a date.
            values = reading.sql(f"SELECT ({text}) FROM self").to_series()
            values = (
                values if len(values) == table.height else values.new_from_index(0, table.height)
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            reason = reason or str(error).partition("\n")[0]
            continue
        # Polars would join the text of two columns that are added.
        if (
            values.dtype != pl.String
            or "+" not in operators
            or re.search(r"\|\||\w\(|\bcase\b", operators)
        ):
            return values
        reason = "text cannot be added; join it with ||"
    raise TableError(
        f"{text!r} cannot be evaluated: {reason}. If a column is still text, convert it first.",
        code="expression",
    )

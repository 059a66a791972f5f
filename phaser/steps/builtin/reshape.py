"""Long tables to wide, and wide to long."""

import sys
from dataclasses import replace

import polars as pl

from phaser import limits
from phaser.columns import Column
from phaser.errors import PhaserError, TableError, listing
from phaser.rules import Unique
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import Columns, headers_of, names_of, polars_errors, single_name
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Table
from phaser.table.native import native
from phaser.table.text import as_text
from phaser.table.values import filled_with, nulls, take, tighten, unify
from phaser.table.wide_ints import narrowed

_AGGREGATES = ("first", "last", "sum", "min", "max", "mean", "median", "len")


def pivot(
    on: str | Column,
    *,
    values: str | Column,
    index: Columns | None = None,
    aggregate: str | None = None,
) -> Step:
    """Make a column of `values` for each value of `on`, with one row per `index`.

    `index` defaults to all other columns. Two values for one cell are an error unless
    `aggregate` says how to combine them.

    >>> rows = [{"id": 1, "year": 2023, "n": 5}, {"id": 1, "year": 2024, "n": 6}]
    >>> pivot("year", values="n")(rows)
    [{'id': 1, '2023': 5, '2024': 6}]
    """
    label, value = single_name("pivot", on), single_name("pivot", values)
    index_names = None if index is None else names_of("pivot", index)
    if aggregate not in (None, *_AGGREGATES):
        raise PhaserError(f"pivot has aggregate={aggregate!r}. Use one of {listing(_AGGREGATES)}.")

    def apply(table: Table, _: Ledger) -> Table:
        spread = [table.find(label), table.find(value)]
        keys = headers_of(table, index_names) if index_names else _others(table, spread)
        cells = _cells(table, keys, spread[0], spread[1], aggregate)
        groups = cells.select(pl.col("group").unique().sort())
        columns = [take(table.column(key), groups["group"]) for key in keys]
        limits.check_column_count(cells["label"].n_unique())
        for (name,), part in cells.group_by("label", maintain_order=True):
            found = groups.join(
                part.select("group").with_row_index("at"), "group", "left", maintain_order="left"
            )
            columns.append(narrowed(part["value"].gather(found["at"])).alias(str(name)))
        _check_distinct([column.name for column in columns])
        return replace(table.with_frame(pl.DataFrame(columns)), open_headers=not table.height)

    options = {"on": label, "values": value, "index": index_names, "aggregate": aggregate}
    return BuiltinStep("pivot", apply, options=options)


def _cells(
    table: Table, keys: list[str], label: str, value: str, aggregate: str | None
) -> pl.DataFrame:
    """One `value` for each `group` (the position of its first row) and `label`."""
    group = filled_with(0, table.height, pl.UInt32)
    if keys:
        frame = Unique().keys(table, keys)
        group = (
            frame.with_row_index("at").select(pl.col("at").first().over(frame.columns)).to_series()
        )
    labels = as_text(table.column(label)).alias("").replace("", None).fill_null("null")
    cells = pl.DataFrame({"group": group, "label": labels, "value": tighten(table.column(value))})
    if aggregate:
        with polars_errors():
            combined = getattr(pl.col("value"), aggregate)()
            if aggregate == "sum":  # Of no values, it would be 0.
                combined = pl.when(pl.col("value").count() > 0).then(combined)
            cells = cells.with_columns(native(cells["value"]))
            if aggregate == "sum":
                cells = _safe_to_add(cells, value)
            return cells.group_by("group", "label", maintain_order=True).agg(combined)
    repeats = cells.select(~pl.struct("group", "label").is_first_distinct()).to_series().arg_true()
    if len(repeats):
        raise TableError(
            f"Row {table.numbers[repeats[0]]} gives {labels[repeats[0]]!r} a second value for the "
            f"same {listing(keys)}. Remove it, or give pivot an aggregate= such as 'sum'.",
            code="duplicate_key",
            column=label,
        )
    return cells


def _safe_to_add(cells: pl.DataFrame, name: str) -> pl.DataFrame:
    """Polars' sums wrap around. Whole numbers get 128 bits, and sums too large even so fail."""
    values = cells["value"]
    if not values.dtype.is_numeric():
        return cells
    most = sys.float_info.max if values.dtype.is_float() else 1e38
    most /= 10 ** getattr(values.dtype, "scale", 0)
    size = pl.col("value").cast(pl.Float64)
    sums = cells.filter(size.is_finite()).group_by("group", "label").agg(size.sum().abs())
    if (sums["value"] > most).any():
        message = f"{name}: a sum is too large to hold. Scale the values down first."
        raise TableError(message, code="arithmetic", column=name)
    return cells.with_columns(values.cast(pl.Int128)) if values.dtype.is_integer() else cells


def unpivot(
    on: Columns | None = None,
    *,
    index: Columns | None = None,
    variable_name: str = "variable",
    value_name: str = "value",
) -> Step:
    """Make a row of each of the columns `on`, beside the columns `index`. Give either or both.

    >>> unpivot(index="id")([{"id": 1, "a": 5, "b": 6}])
    [{'id': 1, 'variable': 'a', 'value': 5}, {'id': 1, 'variable': 'b', 'value': 6}]
    """
    names_of("unpivot", on, index)

    def apply(table: Table, _: Ledger) -> Table:
        keys = headers_of(table, names_of("unpivot", index)) if index else None
        spread = headers_of(table, names_of("unpivot", on)) if on else _others(table, keys or [])
        if not spread:
            raise TableError("There is no column to unpivot.", code="missing_column")
        keys = keys or _others(table, spread)
        _check_distinct([*keys, variable_name, value_name])
        names = keys, spread, variable_name, value_name
        scaled = _with_one_scale(table, [name for name in spread if name not in keys])
        return table.with_pieces([_long(chunk, *names) for chunk in scaled.chunks])

    return BuiltinStep("unpivot", apply, by_row=True)


def _long(
    chunk: pl.DataFrame, keys: list[str], spread: list[str], variable_name: str, value_name: str
) -> pl.DataFrame:
    cell = pl.int_range(chunk.height * len(spread), eager=True)
    row, which = cell // len(spread), cell % len(spread)
    values = pl.concat(unify([chunk.get_column(name).alias(value_name) for name in spread]))
    return pl.DataFrame(
        [
            *(take(chunk.get_column(key), row) for key in keys),
            take(pl.Series(variable_name, spread), which),
            take(values, which * chunk.height + row),
            nulls(PHASER_ROW_NUM, len(cell), ROW_NUM_TYPE),
        ]
    )


def _with_one_scale(table: Table, names: list[str]) -> Table:
    """If the values of these columns are all decimals, they take the largest scale among them."""
    schema = table.schema
    if not any(schema[name].is_decimal() for name in names):
        return table
    filled = {name for chunk in table.chunks for name in names if chunk.get_column(name).count()}
    if not all(schema[name].is_decimal() for name in filled):
        return table
    parts = [chunk.get_column(name) for name in filled for chunk in table.chunks]
    parts, count = unify(parts, widen=True), len(table.chunks)
    wide = {name: parts[at * count : (at + 1) * count] for at, name in enumerate(filled)}
    return table.with_columns(wide)


def _others(table: Table, names: list[str]) -> list[str]:
    return [header for header in table.headers if header not in names]


def _check_distinct(headers: list[str]) -> None:
    if PHASER_ROW_NUM in headers:
        message = f"{PHASER_ROW_NUM} is reserved for row numbers. Use another name."
        raise TableError(message, code="duplicate_column")
    names = pl.Series(headers, dtype=pl.String)
    if len(twice := names.filter(names.is_duplicated())):
        raise TableError(
            f"Reshaping would make a second column named {twice[0]!r}. Rename one first.",
            code="duplicate_column",
        )

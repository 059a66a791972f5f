"""Joining a side table."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

import polars as pl

from phaser.columns.by_dtype import column_for
from phaser.columns.number_text import decimal_note
from phaser.columns.unconverted import survey_of
from phaser.context import Context
from phaser.errors import TableError, listing
from phaser.extras import Extra, name_of
from phaser.rules import Unique
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import Columns, headers_of, names_of
from phaser.steps.ledger import Ledger
from phaser.table import Origin, Table
from phaser.table.convert import frame_of
from phaser.table.native import native
from phaser.table.text import as_text
from phaser.table.values import series_of, split_like, take

_KEY = "__phaser_key__"


def lookup(source: str | Extra, on: Columns) -> Step:
    """Add the columns of an extra source's matching row. It never adds or removes rows.

    A mapping adds one column, named after it.

    >>> lookup("city", on="zip")([{"zip": 1}, {"zip": 2}], city={"1": "Oslo"})
    [{'zip': 1, 'city': 'Oslo'}, {'zip': 2, 'city': None}]
    """
    name, keys = name_of(source), names_of("lookup", on)

    def apply(table: Table, ledger: Ledger) -> Table:
        side = side_table(name, ledger.context.get_source(name), keys).assuming(keys)
        try:
            theirs = headers_of(side, keys)
        except TableError as error:
            raise TableError(
                f"In the extra source {name!r}: {error.message}", code=error.code
            ) from None
        added = [header for header in side.headers if header not in theirs]
        if clash := [header for header in added if header in table.headers]:
            raise TableError(
                f"The rows and the extra source {name!r} both have {listing(clash)}. "
                "Drop or rename it on one side.",
                code="duplicate_column",
                column=clash[0],
            )
        joined = _joined(name, table, headers_of(table, keys), side, theirs)
        return replace(joined, origin=knowing(table.origin, ledger.context, name, side, added))

    options = {"source": name, "on": keys}
    return BuiltinStep("lookup", apply, extra_sources=[name], by_row=True, options=options)


def knowing(origin: Origin, context: Context, name: str, side: Table, added: list[str]) -> Origin:
    """`origin`, with how the side table spells the numbers that it adds as text."""
    side = replace(side, origin=Origin(semicolons=name in context.with_semicolons))
    notes = {header: note for header in added if (note := decimal_note(survey_of(side, header)))}
    return replace(origin, conventions={**origin.conventions, **notes}) if notes else origin


def side_table(name: str, data: object, keys: list[str]) -> Table:
    if not isinstance(data, Mapping):
        return Table.of(frame_of(data))
    for key in data if len(keys) > 1 else ():
        if not isinstance(key, tuple) or len(key) != len(keys):
            raise TableError(
                f"The extra source {name!r} has the key {key!r}. To look up {listing(keys)}, "
                f"each key must be a tuple of {len(keys)} values; or use ExtraRecords.",
                code="extra_source",
            )
    parts = [list(data)] if len(keys) == 1 else [[key[i] for key in data] for i in range(len(keys))]
    columns = [series_of(key, part) for key, part in zip(keys, parts, strict=True)]
    label = f"{name}_value" if name in keys else name
    return Table.of(pl.DataFrame([*columns, series_of(label, list(data.values()))]))


def _joined(name: str, table: Table, ours: list[str], side: Table, theirs: list[str]) -> Table:
    # Each pair of key columns gets one type. Text is read as the other side's, so `05` finds 5.
    keyed, sources, right, spelt = table, [], [], []
    for index, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        other, dtype = native(side.column(their)), table.schema[our]
        # Only these are read by what the whole column holds, such as its order of day and month.
        if dtype == pl.Object or (dtype == pl.String and other.dtype != pl.String):
            given = native(table.column(our)).dtype
            read = _read_as(table, our, other.dtype)
            other, dtype, our = _side_keys(name, side, their, given), read.dtype, f"{_KEY}{index}"
            keyed = keyed.with_columns({our: split_like(read, table.chunks)})
        else:
            other = _side_keys(name, side, their, dtype)
        spelt.append(dtype != other.dtype or dtype in (pl.Object, pl.String, pl.Null))
        sources.append(our)
        right.append(other)
    positions = _positions(name, _keys(right, spelt), side, theirs)
    added = [side.column(header) for header in side.headers if header not in theirs]

    def extended(chunk: pl.DataFrame) -> pl.DataFrame:
        left = _keys([chunk.get_column(source) for source in sources], spelt)
        at = left.join(positions, on=left.columns, how="left", maintain_order="left")["at"]
        own = chunk.get_columns()
        return pl.DataFrame([*own[:width], *(take(column, at) for column in added), own[-1]])

    width = len(table.headers)
    return keyed.map(extended)


def _keys(columns: list[pl.Series], spelt: list[bool]) -> pl.DataFrame:
    keys = (column.alias(f"key {index}") for index, column in enumerate(columns))
    return pl.DataFrame([_spelling(k) if s else k for k, s in zip(keys, spelt, strict=True)])


def _positions(name: str, right: pl.DataFrame, side: Table, theirs: list[str]) -> pl.DataFrame:
    """Each key of `side`, with its position there under `at`."""
    keys = right.columns
    # Rows that repeat in full give the same answer.
    values = [header for header in side.headers if header not in theirs]
    right = right.hstack(Unique().keys(side, values)) if values else right
    right = (
        right.with_row_index("at")
        .drop_nulls(keys)
        .unique(pl.exclude("at"), keep="first", maintain_order=True)
    )
    repeated = right.filter(pl.struct(keys).is_duplicated())
    if repeated.height:
        key = ", ".join(str(value) for value in repeated.select(keys).row(0))
        raise TableError(
            f"The extra source {name!r} has different rows for the key {key!r}, so the lookup has "
            "no one answer. Remove the duplicate.",
            code="duplicate_key",
        )
    return right.select(*keys, "at")


def _read_as(table: Table, name: str, dtype: pl.DataType) -> pl.Series:
    cells = table.column(name).alias("")
    # Without the type's places, since a key that is rounded would find the wrong row.
    reader = column_for(name, dtype.base_type())
    if (plain := native(cells)).dtype != pl.String or reader is None:
        return plain
    return native(reader.cast_many(cells, survey_of(table, name))[0])


def _side_keys(source: str, side: Table, name: str, dtype: pl.DataType) -> pl.Series:
    # An extra does not know how its file was spelt, so `1.250` needs proof either way.
    doubted = replace(side, origin=replace(side.origin, semicolons=True))
    try:
        return _read_as(doubted, name, dtype)
    except TableError as error:
        found = (
            str(error.message).partition(": the file uses semicolons")[0].partition(". Give ")[0]
        )
        message = f"In the extra source {source!r}, {found}. Convert that column first."
        raise TableError(message, code=error.code, column=name) from None


def _spelling(values: pl.Series) -> pl.Series:
    text = as_text(values).str.strip_chars()
    if values.dtype == pl.Object:
        numbers = pl.Series([isinstance(v, float | Decimal) for v in values], dtype=pl.Boolean)
        text = _without_zeros(text).zip_with(numbers, text)
    elif values.dtype.is_numeric():
        text = _without_zeros(text)
    return text.replace("", None).alias(values.name)


def _without_zeros(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")

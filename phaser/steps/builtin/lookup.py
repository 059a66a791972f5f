"""Joining a side table."""

from collections.abc import Mapping
from decimal import Decimal

import polars as pl

from phaser.columns import (
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)
from phaser.columns.survey import Survey
from phaser.errors import TableError, listing
from phaser.extras import Extra, name_of
from phaser.rules import Unique
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import Columns, headers_of, names_of
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.convert import frame_of
from phaser.table.native import native
from phaser.table.text import as_text
from phaser.table.values import series_of, split_like, take

_READERS: dict[object, type[Column]] = {
    pl.Int64: IntColumn,
    pl.Float64: FloatColumn,
    pl.Decimal: DecimalColumn,
    pl.Boolean: BooleanColumn,
    pl.Date: DateColumn,
    pl.Datetime: DateTimeColumn,
}


def lookup(source: str | Extra, on: Columns) -> Step:
    """Add the columns of an extra source's matching row. It never adds or removes rows.

    A mapping adds one column, named after it.

    >>> lookup("city", on="zip")([{"zip": 1}, {"zip": 2}], city={"1": "Oslo"})
    [{'zip': 1, 'city': 'Oslo'}, {'zip': 2, 'city': None}]
    """
    name, keys = name_of(source), names_of("lookup", on)

    def apply(table: Table, ledger: Ledger) -> Table:
        side = _side_table(name, ledger.context.get_source(name), keys).assuming(keys)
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
        at = _matches(name, table, headers_of(table, keys), side, theirs)
        return table.with_columns(
            {h: split_like(take(side.column(h), at), table.chunks) for h in added}
        )

    return BuiltinStep("lookup", apply, extra_sources=[name], by_row=True)


def _side_table(name: str, data: object, keys: list[str]) -> Table:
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


def _matches(name: str, table: Table, ours: list[str], side: Table, theirs: list[str]) -> pl.Series:
    """For each row, the position of its match in `side`."""
    pairs = [
        _comparable(table.column(a), side.column(b)) for a, b in zip(ours, theirs, strict=True)
    ]
    left, right = (
        pl.DataFrame([pair[which].alias(f"key {i}") for i, pair in enumerate(pairs)])
        for which in (0, 1)
    )
    keys = left.columns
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
    return left.join(right.select(*keys, "at"), on=keys, how="left", maintain_order="left")["at"]


def _comparable(ours: pl.Series, theirs: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Two key columns in one type. Text is read as the other side's type, so `05` finds 5."""
    left, right = native(ours).alias(""), native(theirs).alias("")
    if left.dtype != right.dtype:
        left, right = (
            _read_as(left, right.dtype, ours.name),
            _read_as(right, left.dtype, theirs.name),
        )
    if left.dtype == right.dtype and left.dtype not in (pl.Object, pl.String, pl.Null):
        return left, right
    return _spelling(left), _spelling(right)


def _read_as(values: pl.Series, dtype: pl.DataType, name: str) -> pl.Series:
    reader = IntColumn if dtype.is_integer() else _READERS.get(dtype.base_type())
    if values.dtype != pl.String or reader is None:
        return values
    return native(reader(name).cast_many(values, Survey(name, [values]))[0])


def _spelling(values: pl.Series) -> pl.Series:
    text = as_text(values).str.strip_chars()
    if values.dtype == pl.Object:
        numbers = pl.Series([isinstance(v, float | Decimal) for v in values], dtype=pl.Boolean)
        text = _without_zeros(text).zip_with(numbers, text)
    elif values.dtype.is_numeric():
        text = _without_zeros(text)
    return text.replace("", None)


def _without_zeros(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")

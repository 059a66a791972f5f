"""Parquet."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from phaser import limits
from phaser.errors import TableError
from phaser.formats.base import Format, Loaded, Request
from phaser.formats.header import name_for_nameless
from phaser.formats.source import Source
from phaser.table import Origin, Table
from phaser.table.native import native
from phaser.table.text import as_text

_BYTES_PER_VALUE = 8


def read_parquet(source: Source, request: Request) -> Loaded:
    import pyarrow
    import pyarrow.parquet

    try:
        with source.open() as stream:
            about = pyarrow.parquet.read_metadata(stream)
            limits.check_column_count(about.num_columns)
            groups = [about.row_group(index) for index in range(about.num_row_groups)]
            values = sum(
                group.column(i).num_values for group in groups for i in range(about.num_columns)
            )
            size = max(sum(group.total_byte_size for group in groups), values * _BYTES_PER_VALUE)
            limits.check_unpacked(size, source.size, request.options.max_unpacked_mb)
            stream.seek(0)
            frame = pl.read_parquet(stream)
    except (
        pyarrow.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        UnicodeError,
    ) as error:
        if getattr(error, "errno", None):
            raise
        raise TableError(
            f"This is not a whole Parquet file: {error}. Check that it was copied in full.",
            code="unreadable",
        ) from None
    # The file may hold one long text and use it a million times.
    lengths = [lengths for column in frame for lengths in _lengths(column)]
    size = sum(int(column.cast(pl.Int64).sum()) for column in lengths)
    limits.check_unpacked(size, source.size, request.options.max_unpacked_mb)
    if any((column > limits.CELL_BYTES).any() for column in lengths):
        raise limits.cell_too_large(None)
    if "" in frame.columns:
        frame = frame.rename({"": name_for_nameless(frame.columns)})
    return Loaded(Table.of(frame, Origin(chunk_rows=request.chunk_rows)))


def _lengths(values: pl.Series) -> Iterator[pl.Series]:
    """The sizes in bytes of the texts in a column, however deep they lie."""
    if values.dtype in (pl.String, pl.Categorical, pl.Enum):
        yield values.alias("").cast(pl.String).str.len_bytes()
    elif values.dtype == pl.Binary:
        yield values.alias("").bin.size()
    elif values.dtype == pl.Struct:
        for field in values.alias("").struct.unnest():
            yield from _lengths(field)
    elif values.dtype.is_nested():
        yield from _lengths(values.alias("").explode())


def write_parquet(table: Table, stream: BinaryIO) -> None:
    columns = [native(table.column(name)) for name in table.headers]
    # A column has one type here, so one of mixed values is written as their text.
    frame = pl.DataFrame([as_text(c) if c.dtype == pl.Object else c for c in columns])
    try:
        frame.write_parquet(stream)
    except pl.exceptions.PolarsError as error:
        raise OSError(f"Could not write Parquet: {error}") from error


PARQUET = Format("parquet", (".parquet", ".pq"), read_parquet, write_parquet, b"PAR1\x15", False)

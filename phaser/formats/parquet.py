"""Parquet."""

from typing import BinaryIO

import polars as pl

from phaser import limits
from phaser.errors import TableError
from phaser.formats.base import Format, Loaded, Request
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
    ) as error:
        if getattr(error, "errno", None):
            raise
        raise TableError(
            f"This is not a whole Parquet file: {error}. Check that it was copied in full.",
            code="unreadable",
        ) from None
    return Loaded(Table.of(frame, Origin(chunk_rows=request.chunk_rows)))


def write_parquet(table: Table, stream: BinaryIO) -> None:
    columns = [native(table.column(name)) for name in table.headers]
    # A column has one type here, so one of mixed values is written as their text.
    frame = pl.DataFrame([as_text(c) if c.dtype == pl.Object else c for c in columns])
    try:
        frame.write_parquet(stream)
    except pl.exceptions.PolarsError as error:
        raise OSError(f"Could not write Parquet: {error}") from error


PARQUET = Format("parquet", (".parquet", ".pq"), read_parquet, write_parquet, b"PAR1\x15", False)

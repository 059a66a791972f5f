"""Parquet."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from phaser import limits
from phaser.errors import TableError
from phaser.formats.assemble import numbered_table, put_away
from phaser.formats.base import Format, Loaded, Request
from phaser.formats.header import name_for_nameless
from phaser.formats.source import Source
from phaser.table import Origin, Table
from phaser.table.cells import Loading
from phaser.table.streams import scanned
from phaser.table.table import counting
from phaser.table.text import as_text

_BYTES_PER_VALUE = 8
_AT_ONCE_BYTES = 2**26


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
            pieces = _checked(_pieces(stream, about.num_rows, size), source, request)
            chunks = put_away(pieces, request.chunk_rows)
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
    rows = sum(map(len, chunks.held))
    origin = Origin(last_number=rows, chunk_rows=request.chunk_rows)
    return Loaded(numbered_table(chunks, counting(rows), origin))


def _pieces(stream: BinaryIO, rows: int, size: int) -> Iterator[pl.DataFrame]:
    if size <= _AT_ONCE_BYTES or not rows:
        yield pl.read_parquet(stream)
    else:
        yield from pl.scan_parquet(stream).collect_batches()


def _checked(
    pieces: Iterator[pl.DataFrame], source: Source, request: Request
) -> Iterator[pl.DataFrame]:
    size = 0
    for frame in pieces:
        # The file may hold one long text and use it a million times.
        lengths = [lengths for column in frame for lengths in _lengths(column)]
        size += sum(int(column.cast(pl.Int64).sum()) for column in lengths)
        limits.check_unpacked(size, source.size, request.options.max_unpacked_mb)
        if any((column > limits.CELL_BYTES).any() for column in lengths):
            raise limits.cell_too_large(None)
        yield frame.rename({"": name_for_nameless(frame.columns)}) if "" in frame else frame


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
    table = table.with_native_types()
    # A column has one type here, so one of mixed values is written as their text.
    table = table.with_columns({name: map(as_text, table.parts(name)) for name in table.mixed})
    frames = Loading(table.held, lambda chunk: chunk.select(table.headers).frame())
    try:
        if table.spilled:
            scanned(frames).sink_parquet(stream)
        else:
            pl.concat(list(frames), rechunk=False).write_parquet(stream)
    except pl.exceptions.PolarsError as error:
        raise OSError(f"Could not write Parquet: {error}") from error


PARQUET = Format("parquet", (".parquet", ".pq"), read_parquet, write_parquet, b"PAR1\x15", False)

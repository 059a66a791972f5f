"""Reading JSON records: a list of them, or one after another."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import polars as pl

from phaser import limits
from phaser.errors import TableError
from phaser.formats.assemble import BAD_ROWS, assemble
from phaser.formats.base import RAW_TEXT, Loaded, Request
from phaser.formats.header import name_for_nameless
from phaser.formats.json_blocks import Batch, Blocks
from phaser.formats.json_chunks import Chunks
from phaser.formats.source import Source
from phaser.formats.text import decode, line_breaks, open_utf8
from phaser.table import Origin
from phaser.table.table import stored

# Bytes to read at a time, per row of a chunk: small chunks exercise the edges of blocks too.
_BLOCK_BYTES_PER_ROW = 32
_BAD_ROWS = pl.Schema([*BAD_ROWS.items(), ("before", pl.UInt32())])


def read_json(source: Source, request: Request, by_line: bool = False) -> Loaded:
    with open_utf8(source, request.options.encoding) as stream, _no_collections():
        top = stream.tell()
        blocks = partial(Blocks, stream, top, by_line, request.chunk_rows * _BLOCK_BYTES_PER_ROW)
        try:
            return _loaded(blocks, request)
        except (TableError, UnicodeError, pl.exceptions.ComputeError):
            # A wrong encoding explains any other fault, wherever it shows.
            stream.seek(top)
            _check_encoding(stream)
            raise


@contextmanager
def _no_collections() -> Iterator[None]:
    """JSON makes no cycles, and looking for them takes a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _check_encoding(stream: BinaryIO) -> None:
    line = 1
    while data := stream.read(2**22):
        # End between two characters, and not within a line break.
        while (data[-1] > 0x7F or data.endswith(b"\r")) and (more := stream.read(2**12 + 1)):
            data += more
            if len(data) > limits.ROW_BYTES:
                return
        line += line_breaks(decode(data, first_line=line))


class _Extent:
    """How large a table the records make."""

    def __init__(self) -> None:
        self.keys: dict[str, None] = {}
        self.rows = self._filled = 0

    def add(self, batch: Batch) -> None:
        self.keys.update(dict.fromkeys(batch.keys))
        self.rows += len(batch.rows)
        self._filled += batch.filled

    def check(self) -> None:
        limits.check_column_count(len(self.keys))
        advice = "Use the same keys in every record."
        limits.check_density(self.rows, len(self.keys), self._filled, advice)

    @property
    def fits(self) -> bool:
        try:
            self.check()
        except TableError:
            return False
        return True


def _check_whole(blocks: Blocks) -> None:
    extent = _Extent()
    for batch in blocks:
        extent.add(batch)
    extent.check()


def _loaded(start: Callable[[], Blocks], request: Request) -> Loaded:
    extent, chunks, checked = _Extent(), Chunks(request.chunk_rows), False
    lines, bad = [pl.Series(dtype=pl.UInt32)], [_BAD_ROWS.to_frame()]
    for batch in (blocks := start()):
        if batch.bad:
            found = pl.DataFrame(batch.bad, schema=_BAD_ROWS, orient="row")
            bad.append(found.with_columns(pl.col("before") + extent.rows))
        extent.add(batch)
        if not (checked or extent.fits):
            # Later records may make up for these, so count them all before building more.
            _check_whole(start())
            checked = True
        lines.append(batch.lines)
        blocks.expect(chunks.add(batch))
    names = {key: key or name_for_nameless(list(extent.keys)) for key in extent.keys}
    conventions = {RAW_TEXT: {"format": "json"}} if len(bad) > 1 else {}
    origin = Origin(conventions=conventions, chunk_rows=request.chunk_rows)
    held = stored(chunks.finished(names))
    loaded = assemble(held, pl.concat(lines, rechunk=True), pl.concat(bad, rechunk=True), origin)
    loaded.table = replace(loaded.table, open_headers=not extent.rows)
    return loaded

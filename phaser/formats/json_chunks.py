"""Chunks of one schema, from batches of records whose keys and types differ."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from phaser.formats.json_blocks import Batch
from phaser.table.cells import Cells
from phaser.table.chunk import Chunk, cut
from phaser.table.records import Record, cells_by_name
from phaser.table.values import nulls, objects, series_of

# Columns and their height. A frame would rename a column that has no name.
_Piece = tuple[dict[str, pl.Series], int]

# A chunk ends at whichever it reaches first.
_TEXT_BYTES, _OBJECT_TEXT_BYTES, _CELLS = 2**26, 2**23, 2**22
# Lists and dicts take about this many times the bytes of their text.
_GROWTH = 7


class _Objects(Cells):
    """Lists and dicts, which take far more memory than their number suggests."""

    __slots__ = ()

    def __init__(self, values: pl.Series, extra: int) -> None:
        super().__init__(values, own=True)
        self.size += extra
        if self._counted_in:
            self._counted_in.used += extra


class Chunks:
    """Each is put away, within the memory budget, as soon as it is full."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._done: list[Chunk] = []
        self._open: list[_Piece] = []
        self._names: set[str] = set()
        self._height = self._size = 0
        self._room = _TEXT_BYTES

    def add(self, batch: Batch) -> dict[str, pl.DataType]:
        """Gives the types of the batch's last rows."""
        schema: dict[str, pl.DataType] = {}
        for columns, rows in self._pieces(batch):
            schema = {name: values.dtype for name, values in columns.items()}
            height = self._height + rows
            cells = height * len(self._names.union(schema))
            if height > self._rows or cells > _CELLS or self._size > self._room:
                self._put_away()
            self._open.append((columns, rows))
            self._names.update(schema)
            self._height += rows
            self._size += batch.size * rows // len(batch.rows)
            if pl.Object in schema.values():
                self._room = _OBJECT_TEXT_BYTES
        return schema

    def _pieces(self, batch: Batch) -> Iterator[_Piece]:
        rows = min(self._rows, _CELLS // max(len(batch.keys), 1))
        if isinstance(batch.rows, pl.DataFrame):
            for frame in cut(batch.rows, rows):
                yield {values.name: values for values in frame}, frame.height
        else:
            for start in range(0, len(batch.rows), rows):
                records = batch.rows[start : start + rows]
                cells = _cells(records, batch)
                yield {key: series_of("", cells[key]) for key in cells}, len(records)

    def _put_away(self) -> None:
        if not self._open:
            return
        columns = {}
        for name in self._names:
            dtype = _common_type(piece[name].dtype for piece, _ in self._open if name in piece)
            parts = [_as_type(piece.get(name), height, dtype) for piece, height in self._open]
            columns[name] = pl.concat(parts, rechunk=False)
        mixed = sum(values.dtype == pl.Object for values in columns.values())
        cells = {
            name: _Objects(values, _GROWTH * self._size // mixed)
            if values.dtype == pl.Object
            else Cells(values)
            for name, values in columns.items()
        }
        self._done.append(Chunk(cells, self._height))
        self._open, self._names = [], set()
        self._height, self._size, self._room = 0, 0, _TEXT_BYTES

    def finished(self, names: dict[str, str]) -> Sequence[Chunk]:
        """With a column for each key of `names`, under the name that goes with it."""
        self._put_away()
        chunks = self._done or [Chunk({}, 0)]
        types = {
            key: _common_type(c.columns[key].dtype for c in chunks if key in c.columns)
            for key in names
        }

        def completed(chunk: Chunk, key: str) -> Cells:
            cells = chunk.columns.get(key)
            if cells is not None and cells.dtype == types[key]:
                return cells
            return Cells(_as_type(None if cells is None else cells.get(), len(chunk), types[key]))

        return [Chunk({name: completed(c, k) for k, name in names.items()}, len(c)) for c in chunks]


def _cells(records: list[Record], batch: Batch) -> dict[str, list[Any]]:
    if batch.filled == len(batch.rows) * len(batch.keys):
        return cells_by_name(records, gap=None)[0]
    cells = {key: [None] * len(records) for key in batch.keys}
    for index, record in enumerate(records):
        for key, value in record.items():
            cells[key][index] = value
    return cells


def _common_type(types: Iterable[pl.DataType]) -> pl.DataType:
    first, *others = set(types) - {pl.Null()} or {pl.Null()}
    return pl.Object() if others else first


def _as_type(values: pl.Series | None, height: int, dtype: pl.DataType) -> pl.Series:
    if values is None or values.dtype == pl.Null:
        return nulls("", height, dtype)
    return values.alias("") if values.dtype == dtype else objects("", values.to_list())

"""A row step's finished pieces, put together chunk by chunk."""

from collections import defaultdict
from typing import NamedTuple

import polars as pl

from phaser.steps.row_piece import Done, Piece
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.cells import Cells
from phaser.table.chunk import Chunk
from phaser.table.records import column_order
from phaser.table.values import absent, unify


class _Joined(NamedTuple):
    chunk: Chunk
    uniform: bool
    unchanged: bool


class Results:
    """Pieces may come in any order, since a step can hold on to rows."""

    def __init__(self, table: Table) -> None:
        self._table = table
        # The columns that some row has had.
        self.seen = set(table.headers)
        self._waiting: dict[int, dict[int, Done]] = defaultdict(dict)
        self._rows: dict[int, int] = defaultdict(int)
        self._joined: dict[int, _Joined] = {}

    def add(self, piece: Piece) -> None:
        index, start = piece.place
        chunk = self._table.held[index]
        self._waiting[index][start] = done = piece.finish()
        self.seen.update(done.columns)
        self._rows[index] += len(piece.numbers)
        if self._rows[index] == len(chunk):
            pieces = [done for _, done in sorted(self._waiting.pop(index).items())]
            if joined := _join(chunk, pieces, piece.in_place):
                self._joined[index] = joined

    def table(self) -> Table:
        """The step's result. Rows that it rejected may still be in it."""
        parts = [part for _, part in sorted(self._joined.items())]
        if all(part.unchanged for part in parts):
            return self._table
        found = {name: None for part in parts for name in list(part.chunk.columns)[:-1]}
        uniform = all(p.uniform and len(p.chunk.columns) - 1 == len(found) for p in parts)
        names = column_order(self._table.headers, found, uniform)
        return self._table.with_united([part.chunk for part in parts], names, absent)


def _join(chunk: Chunk, pieces: list[Done], in_place: bool) -> _Joined | None:
    kept = pl.concat([piece.kept for piece in pieces])
    if not (pieces := [piece for piece in pieces if piece.kept.any()]):
        return None
    old = chunk.filter(kept).columns
    found = {name: None for piece in pieces for name in piece.columns}
    uniform = all(piece.uniform and len(piece.columns) == len(found) for piece in pieces)
    columns = {
        name: old[name] if all(name in p.unchanged for p in pieces) else _cells(pieces, name)
        for name in found
    }
    *headers, _ = old
    if in_place:
        unseen = {n: old[n] for n in headers if n not in found and n not in pieces[0].gone}
        columns |= unseen
        columns = {name: columns[name] for name in column_order(headers, columns, False)}
    same = all(list(p.columns) == list(found) for p in pieces) and list(columns) == headers
    same = same and all(columns[name] is old[name] for name in headers)
    columns[PHASER_ROW_NUM] = old[PHASER_ROW_NUM]
    return _Joined(Chunk(columns, int(kept.sum())), uniform, same)


def _cells(pieces: list[Done], name: str) -> Cells:
    parts = [
        piece.columns[name].alias("") if name in piece.columns else absent(int(piece.kept.sum()))
        for piece in pieces
    ]
    return Cells(pl.concat(unify(parts), rechunk=False))

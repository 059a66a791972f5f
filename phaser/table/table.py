"""Ordered chunks with row numbers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import is_
from typing import Any, Final, Self

import polars as pl

from phaser.errors import TableError, listing, suggestion
from phaser.table.names import PHASER_ROW_NUM, ROW_NUM_TYPE, header_key
from phaser.table.records import Record, Row, numbered, object_columns, records_of
from phaser.table.values import filled_with, nulls, split_like, tighten, unify

CHUNK_ROWS: Final = 2**19


@dataclass(frozen=True)
class Origin:
    """What a table's source told us, which every table made from it inherits."""

    last_number: int = 0
    # The file line of row number n is at n - 1. Rows that steps add have none.
    lines: pl.Series | None = None
    # Semicolons suggest decimal commas, so `1,234` needs proof either way.
    semicolons: bool = False
    # Conventions that an earlier run settled, by column, for a file too short to prove them.
    conventions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # Each column's answers to `Survey.settle`, when the table is only a part of what decides them.
    settled: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # Headers that were renamed because they repeat, with the names they had.
    repeated: Mapping[str, str] = field(default_factory=dict)
    chunk_rows: int = CHUNK_ROWS

    def lines_of(self, numbers: pl.Series) -> pl.Series:
        if self.lines is None:
            return pl.Series("line", dtype=pl.UInt32).clear(len(numbers))
        return self.lines.gather(numbers - 1, null_on_oob=True).alias("line")


@dataclass(frozen=True, eq=False)
class Table:
    """One or more chunks of one schema, each with `PHASER_ROW_NUM` as its last column.

    Tables never change. An operation that changes nothing returns the same table.
    """

    chunks: Sequence[pl.DataFrame]
    origin: Origin
    # No row reached a Python step, so the columns that it would have added are unknown.
    open_headers: bool = False

    @classmethod
    def of(cls, frame: pl.DataFrame, origin: Origin | None = None) -> Self:
        """Number the rows of `frame` from 1."""
        origin = replace(origin or Origin(), last_number=frame.height)
        numbers = pl.int_range(1, frame.height + 1, dtype=ROW_NUM_TYPE, eager=True)
        columns = [column for column in frame if column.name != PHASER_ROW_NUM]
        frame = pl.DataFrame([*columns, numbers.alias(PHASER_ROW_NUM)])
        return cls(
            _cut(frame, origin.chunk_rows), origin, open_headers=not columns and not len(frame)
        )

    @classmethod
    def bare(cls, frame: pl.DataFrame) -> Self:
        """A table that is only to be written, with every column of `frame` as data.

        That is how row numbers get into a file: writers leave out just the last column.
        """
        filler = filled_with(None, frame.height).alias(PHASER_ROW_NUM * 2)
        return cls([pl.DataFrame([*frame, filler])], Origin())

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return dict(zip(self.headers, self.chunks[0].dtypes, strict=False))

    @property
    def headers(self) -> list[str]:
        return self.chunks[0].columns[:-1]

    @property
    def height(self) -> int:
        return sum(chunk.height for chunk in self.chunks)

    @property
    def numbers(self) -> pl.Series:
        return self.column(PHASER_ROW_NUM)

    def column(self, name: str) -> pl.Series:
        return pl.concat([chunk.get_column(name) for chunk in self.chunks], rechunk=False)

    def frame(self) -> pl.DataFrame:
        """The whole table, row numbers included, without copying."""
        return pl.concat(self.chunks, rechunk=False)

    def pieces(self, rows: int) -> Iterator[pl.DataFrame]:
        for chunk in self.chunks:
            yield from chunk.iter_slices(rows)

    def records(self) -> list[Record]:
        return records_of(self.frame(), skip=self.chunks[0].columns[-1])

    def rows(self) -> list[Row]:
        return numbered(self.records(), self.numbers.to_list())

    def find(self, name: str) -> str:
        """The header that `name` stands for: itself, or the only one that matches it loosely."""
        headers = self.headers
        if name in headers:
            return name
        alike = [header for header in headers if header_key(header) == header_key(name)]
        if len(alike) == 1:
            return alike[0]
        raise TableError(
            f"There is no column {name!r}. The columns are {listing(headers)}."
            + suggestion(name, headers),
            code="missing_column",
            column=name,
        )

    def with_chunks(self, chunks: Sequence[pl.DataFrame]) -> Self:
        if len(chunks) == len(self.chunks) and all(map(is_, chunks, self.chunks)):
            return self
        return replace(self, chunks=chunks)

    def with_frame(self, frame: pl.DataFrame) -> Self:
        """The table that holds `frame`, whose row numbers may be null or missing for new rows."""
        columns = {column.name: column for column in frame}
        unnumbered = pl.Series(PHASER_ROW_NUM, dtype=ROW_NUM_TYPE).clear(frame.height)
        numbers = columns.pop(PHASER_ROW_NUM, unnumbered)
        frame = pl.DataFrame([*columns.values(), numbers])
        return self.with_chunks(_cut(frame, self.origin.chunk_rows))

    def with_pieces(self, pieces: Sequence[pl.DataFrame]) -> Self:
        """The table of `pieces`, which have the same columns but perhaps not the same types."""
        if any(piece.schema != pieces[0].schema for piece in pieces):
            columns = [unify(parts) for parts in zip(*pieces, strict=True)]
            pieces = [pl.DataFrame(list(parts)) for parts in zip(*columns, strict=True)]
        return self.with_chunks(gathered(pieces, self.origin.chunk_rows))

    def with_columns(self, columns: Mapping[str, Sequence[pl.Series]]) -> Self:
        """Replace or add columns, each given as one series per chunk."""
        if not columns:
            return self
        chunks = []
        for index, chunk in enumerate(self.chunks):
            *old, numbers = chunk.get_columns()
            merged = {column.name: column for column in old}
            merged.update({name: parts[index].alias(name) for name, parts in columns.items()})
            chunks.append(pl.DataFrame([*merged.values(), numbers]))
        return self.with_chunks(chunks)

    def assuming(self, names: Iterable[str]) -> Self:
        """If the headers are open, with those of `names` that a step might have added."""
        known = set(map(header_key, self.headers))
        unknown = [name for name in names if self.open_headers and header_key(name) not in known]
        return self.with_columns({name: [nulls(name, 0)] * len(self.chunks) for name in unknown})

    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> Self:
        return self.with_chunks([function(chunk) for chunk in self.chunks])

    def select(self, names: Sequence[str]) -> Self:
        if list(names) == self.headers:
            return self
        return self.map(lambda chunk: only(chunk, [*names, PHASER_ROW_NUM]))

    def filter(self, keep: pl.Series) -> Self:
        if keep.all(ignore_nulls=False):
            return self
        pairs = zip(self.chunks, split_like(keep, self.chunks), strict=True)
        # Polars' streaming threads can reuse the memory that reading freed; its others cannot.
        return self.with_chunks([chunk.lazy().filter(mask).collect() for chunk, mask in pairs])

    def has(self, numbers: pl.Series) -> pl.Series:
        """For each row, whether its number is among `numbers`."""
        mine = self.numbers
        size = self.origin.last_number + 1
        known = numbers.filter(numbers < size).sort()
        return filled_with(False, size).scatter(known, True).gather(mine)

    def tightened(self) -> Self:
        """Absent cells as nulls, and native types wherever they now fit."""
        names = object_columns(self.chunks[0])
        return self.with_columns(
            {name: split_like(tighten(self.column(name)), self.chunks) for name in names}
        )

    def renumbered(self) -> Self:
        lines = None if self.origin.lines is None else self.origin.lines_of(self.numbers)
        fresh = self.of(self.frame(), replace(self.origin, lines=lines))
        return replace(fresh, open_headers=self.open_headers)


def only(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """`frame.select`, with no name taken for a pattern."""
    return pl.DataFrame([frame.get_column(name) for name in names])


def gathered(pieces: Iterable[pl.DataFrame], rows: int) -> list[pl.DataFrame]:
    """Pieces of one schema as chunks of up to `rows` rows, without copying."""
    groups: list[list[pl.DataFrame]] = [[]]
    size = 0
    for piece in pieces:
        for part in _cut(piece, rows):
            if size + part.height > rows:
                groups.append([])
                size = 0
            groups[-1].append(part)
            size += part.height
    return [pl.concat(group, rechunk=False) for group in groups]


def _cut(frame: pl.DataFrame, rows: int) -> list[pl.DataFrame]:
    return [frame] if frame.height <= rows else list(frame.iter_slices(rows))

"""Ordered chunks with row numbers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from operator import is_
from typing import Any, Final, Self

import polars as pl

from phaser.errors import TableError, listing, suggestion
from phaser.parallel import in_parallel
from phaser.table.cells import Cells, Loading, loading, unify_cells
from phaser.table.chunk import Chunk, cut, gathered
from phaser.table.names import PHASER_ROW_NUM, ROW_NUM_TYPE, header_key
from phaser.table.native import native
from phaser.table.records import Record, Row, numbered, records_of
from phaser.table.values import filled_with, nulls, split_like, tighten

CHUNK_ROWS: Final = 2**19
# Among an origin's conventions, which rows came from which file. Empty once they are renumbered.
FILES: Final = "__phaser_files__"
WORTH_THREADS = 100_000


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
    # Columns that had a type until a step turned them into text, which is not the file's own.
    respelt: Sequence[str] = ()
    chunk_rows: int = CHUNK_ROWS
    # Row numbers can be compared only between tables that agree in this.
    renumberings: int = 0

    def lines_of(self, numbers: pl.Series) -> pl.Series:
        if self.lines is None:
            return pl.Series("line", dtype=pl.UInt32).clear(len(numbers))
        return self.lines.gather(numbers - 1, null_on_oob=True).alias("line")


@dataclass(frozen=True, eq=False)
class Table:
    """One or more chunks of one schema, each with `PHASER_ROW_NUM` as its last column.

    Tables never change. An operation that changes nothing returns the same table. Only `column`,
    `frame`, `records` and `rows` need more memory than a chunk and a few bytes per row.
    """

    # Each is loaded when it is reached.
    chunks: Sequence[pl.DataFrame]
    origin: Origin
    # No row reached a Python step, so the columns that it would have added are unknown.
    open_headers: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.chunks, Loading):
            object.__setattr__(self, "chunks", stored(self.chunks))

    @classmethod
    def of(cls, frame: pl.DataFrame, origin: Origin | None = None) -> Self:
        """Number the rows of `frame` from 1. They stay in memory, where its owner has them."""
        origin = replace(origin or Origin(), last_number=frame.height)
        columns = [column for column in frame if column.name != PHASER_ROW_NUM]
        frame = pl.DataFrame([*columns, counting(frame.height).alias(PHASER_ROW_NUM)])
        chunks = stored(Chunk.of(part, stay=True) for part in cut(frame, origin.chunk_rows))
        return cls(chunks, origin, open_headers=not columns and not len(frame))

    @classmethod
    def bare(cls, frame: pl.DataFrame) -> Self:
        """A table that is only to be written, with every column of `frame` as data."""
        return cls(stored([Chunk.of(frame, stay=True)]), Origin()).with_numbers_as_data()

    def with_numbers_as_data(self) -> Self:
        """For writers, which leave out just the last column."""
        return self.with_chunks(
            Chunk({**c.columns, PHASER_ROW_NUM * 2: Cells(nulls("", len(c)), stay=True)}, len(c))
            for c in self.held
        )

    @property
    def held(self) -> Sequence[Chunk]:
        """The chunks, not loaded."""
        assert isinstance(self.chunks, Loading)
        return self.chunks.held

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {name: self.held[0].columns[name].dtype for name in self.headers}

    @property
    def headers(self) -> list[str]:
        return list(self.held[0].columns)[:-1]

    @property
    def mixed(self) -> list[str]:
        """The columns that hold Python objects."""
        return [name for name, dtype in self.schema.items() if dtype == pl.Object]

    @property
    def height(self) -> int:
        return sum(map(len, self.held))

    @property
    def spilled(self) -> bool:
        return any(cells.spilled for chunk in self.held for cells in chunk.columns.values())

    @property
    def numbers(self) -> pl.Series:
        return self.column(PHASER_ROW_NUM)

    def cells(self, name: str) -> list[Cells]:
        return [chunk.columns[name] for chunk in self.held]

    def parts(self, name: str) -> Sequence[pl.Series]:
        """A column, chunk by chunk, with no name."""
        return loading(self.cells(name))

    def column(self, name: str) -> pl.Series:
        return _seamless(pl.concat(list(self.parts(name)), rechunk=False).alias(name))

    def frame(self) -> pl.DataFrame:
        """The whole table, row numbers included."""
        whole = pl.concat(list(self.chunks), rechunk=False)
        return pl.DataFrame(list(map(_seamless, whole)), height=whole.height)

    def pieces(self, rows: int) -> Iterator[pl.DataFrame]:
        """Each has at most `rows`. They are even, or threads that take turns would wait."""
        for chunk in self.chunks:
            if count := ceil(chunk.height / rows):
                yield from chunk.iter_slices(ceil(chunk.height / count))

    def each_chunk(self) -> Iterator[Self]:
        """A table of each chunk."""
        return (self.with_chunks([chunk]) for chunk in self.held)

    def split(self, values: pl.Series) -> list[pl.Series]:
        """One value for each row, as one series for each chunk."""
        return split_like(values, self.held)

    def records(self) -> list[Record]:
        skip = list(self.held[0].columns)[-1]
        return [record for chunk in self.chunks for record in records_of(chunk, skip)]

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

    def with_chunks(self, chunks: Iterable[pl.DataFrame | Chunk]) -> Self:
        new = stored(chunks)
        if len(new) == len(self.held) and all(map(is_, new.held, self.held)):
            return self
        return replace(self, chunks=new)

    def with_frame(self, frame: pl.DataFrame) -> Self:
        """The table that holds `frame`, whose row numbers may be null or missing for new rows."""
        columns = {column.name: column for column in frame}
        unnumbered = pl.Series(PHASER_ROW_NUM, dtype=ROW_NUM_TYPE).clear(frame.height)
        numbers = columns.pop(PHASER_ROW_NUM, unnumbered)
        return self.with_pieces([pl.DataFrame([*columns.values(), numbers])])

    def with_pieces(self, pieces: Iterable[pl.DataFrame]) -> Self:
        """The table of `pieces`, which have the same columns but perhaps not the same types."""
        return self.with_chunks(gathered(pieces, self.origin.chunk_rows)).unified()

    def with_united(
        self, chunks: Sequence[Chunk], names: Iterable[str], gap: Callable[[int], pl.Series]
    ) -> Self:
        """The table of `chunks` with the columns `names`. `gap` makes one that a chunk lacks."""
        names = [*names, PHASER_ROW_NUM]

        def completed(chunk: Chunk) -> Chunk:
            lacking = {n: Cells(gap(len(chunk))) for n in names if n not in chunk.columns}
            return Chunk({**chunk.columns, **lacking}, len(chunk)).select(names)

        return self.with_chunks(map(completed, chunks)).unified()

    def unified(self) -> Self:
        """With one type for each column, where the chunks differed."""
        names = self.headers if len(self.held) > 1 else []
        return self.with_columns({name: unify_cells(self.cells(name)) for name in names})

    def with_columns(self, columns: Mapping[str, Iterable[pl.Series | Cells]]) -> Self:
        """Replace or add columns, each given as one series per chunk."""
        new = {
            name: [
                p if isinstance(p, Cells) else Cells(p, stay=name == PHASER_ROW_NUM) for p in parts
            ]
            for name, parts in columns.items()
        }

        def changed(index: int, chunk: Chunk) -> Chunk:
            own = {name: parts[index] for name, parts in new.items()}
            if all(chunk.columns.get(name) is cells for name, cells in own.items()):
                return chunk
            merged = {**chunk.columns, **own}
            last = next(reversed(list(chunk.columns)))
            merged[last] = merged.pop(last)
            return Chunk(merged, len(chunk))

        return self.with_chunks(changed(*pair) for pair in enumerate(self.held))

    def assuming(self, names: Iterable[str]) -> Self:
        """If the headers are open, with those of `names` that a step might have added."""
        if not self.open_headers:
            return self
        known = set(map(header_key, self.headers))
        unknown = [name for name in names if header_key(name) not in known]
        return self.with_columns({name: [nulls(name, 0)] * len(self.held) for name in unknown})

    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> Self:
        def mapped(chunk: Chunk) -> pl.DataFrame | Chunk:
            result = function(frame := chunk.frame())
            return chunk if result is frame else result

        return self.with_chunks(mapped(chunk) for chunk in self.held)

    def select(self, names: Sequence[str]) -> Self:
        if list(names) == self.headers:
            return self
        return self.with_chunks(chunk.select([*names, PHASER_ROW_NUM]) for chunk in self.held)

    def renamed(self, names: Mapping[str, str]) -> Self:
        if not names:
            return self
        return self.with_chunks(
            Chunk({names.get(name, name): cells for name, cells in c.columns.items()}, len(c))
            for c in self.held
        )

    def filter(self, keep: pl.Series) -> Self:
        if keep.all(ignore_nulls=False):
            return self
        masks = self.split(keep.fill_null(False) if keep.has_nulls() else keep)
        pairs = zip(self.held, masks, strict=True)
        apply = in_parallel if len(keep) > WORTH_THREADS else map
        return self.with_chunks(apply(lambda pair: pair[0].filter(pair[1]), pairs))

    def has(self, numbers: pl.Series) -> pl.Series:
        """For each row, whether its number is among `numbers`."""
        mine = self.numbers
        size = self.origin.last_number + 1
        known = numbers.filter(numbers < size).sort()
        return filled_with(False, size).scatter(known, True)[mine]

    def tightened(self) -> Self:
        """Absent cells as nulls, and native types wherever they now fit."""
        return self.with_columns(
            {n: unify_cells([Cells(tighten(part)) for part in self.parts(n)]) for n in self.mixed}
        )

    def with_native_types(self) -> Self:
        """With `native` applied to each column."""
        return self.with_columns({name: self._native(name) for name in self.mixed})

    def _native(self, name: str) -> Sequence[pl.Series | Cells]:
        parts = [Cells(native(part)) for part in self.parts(name)]
        if any(part.dtype == pl.Object for part in parts):
            return self.cells(name)
        united = unify_cells(parts, widen=True)
        # Some types fit only the whole, as floats do when one chunk has nothing but ints.
        return self.split(native(self.column(name))) if united[0].dtype == pl.Object else united

    def renumbered(self) -> Self:
        lines = None if self.origin.lines is None else self.origin.lines_of(self.numbers)
        fresh = self.with_columns({PHASER_ROW_NUM: self.split(counting(self.height))})
        # The numbers no longer tell which file a row came from.
        known = {key: {} if key == FILES else part for key, part in self.origin.conventions.items()}
        origin = replace(self.origin, lines=lines, last_number=self.height, conventions=known)
        return replace(fresh, origin=replace(origin, renumberings=origin.renumberings + 1))


def _seamless(values: pl.Series) -> pl.Series:
    """Polars adds floats up a chunk at a time, so chunks would show in the last digit."""
    return values.rechunk() if values.dtype.is_float() else values


def stored(chunks: Iterable[pl.DataFrame | Chunk]) -> Loading[pl.DataFrame]:
    """Chunks for a table, each put away before the next is made."""
    if isinstance(chunks, Loading):
        return chunks
    return Loading(list(map(Chunk.of, chunks)), Chunk.frame)


def counting(count: int, first: int = 1) -> pl.Series:
    return pl.int_range(first, first + count, dtype=ROW_NUM_TYPE, eager=True)


def only(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """`frame.select`, with no name taken for a pattern."""
    return pl.DataFrame([frame.get_column(name) for name in names])

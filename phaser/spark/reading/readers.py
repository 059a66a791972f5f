"""How the reading of one file is shared out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import polars as pl

from phaser.formats.base import Loaded, Request
from phaser.formats.files import read_table
from phaser.formats.header import name_for_nameless
from phaser.formats.parquet import PARQUET
from phaser.formats.source import Source
from phaser.spark.part import Part
from phaser.spark.reading.pieces import Piece
from phaser.table import Origin, Table
from phaser.table.spill import MEMORY_LIMIT, parse_memory_limit, spilling


class Share(Protocol):
    """A stretch of a file, which reads itself on an executor."""

    def __call__(self) -> Iterator[tuple[Loaded, Any]]: ...


# Shares that have been read, and the pieces that each gave, by position.
Found = Sequence[tuple[Any, Mapping[int, Piece]]]


class Whole(NamedTuple):
    """A file, once all of it is read."""

    pieces: dict[int, Piece]
    headers: list[str]
    origin: Origin
    notes: dict[str, Any]
    # The lines that come before each part, if it did not know.
    lines: Mapping[int, int] = {}
    # For a part that is still numbered from 1.
    finish: Callable[[Part], Part] | None = None


@dataclass
class Reader:
    """Its shares need nothing from each other."""

    fixed: Sequence[Share]

    def shares(self, found: Found) -> Sequence[Share]:
        """What should be read, given what has been. It is done when the two agree."""
        return self.fixed

    def whole(self, found: Found) -> Whole:
        pieces = {at: piece for _, own in found for at, piece in own.items()}
        first = next(iter(pieces.values()))
        return Whole(pieces, list(first.sketch), first.origin, first.notes)


def in_one_task(source: Source, request: Request) -> Reader:
    def share() -> Iterator[tuple[Loaded, None]]:
        with spilling(parse_memory_limit(MEMORY_LIMIT), None):
            yield read_table(source, request), None

    return Reader([share])


def by_row_group(source: Source, request: Request, shares: int) -> Reader:
    import pyarrow.parquet

    try:
        about = pyarrow.parquet.read_metadata(source.path)
    except (pyarrow.ArrowException, OSError):
        return in_one_task(source, request)  # That says what is wrong.
    groups, start = [], 0
    for index in range(about.num_row_groups):
        groups.append((start, rows := about.row_group(index).num_rows))
        start += rows
    if len(groups) < 2:
        return in_one_task(source, request)
    step = -(-len(groups) // shares)
    return Reader(
        [_RowGroups(source, request, groups[i : i + step]) for i in range(0, len(groups), step)]
    )


class _RowGroups(NamedTuple):
    source: Source
    request: Request
    # The first row and the height of each.
    groups: Sequence[tuple[int, int]]

    def __call__(self) -> Iterator[tuple[Loaded, None]]:
        for start, rows in self.groups:
            scan = pl.scan_parquet(str(self.source.path), glob=False, hive_partitioning=False)
            frame = scan.slice(start, rows).collect()
            if "" in frame.columns:
                frame = frame.rename({"": name_for_nameless(frame.columns)})
            table = Table.of(frame, Origin(chunk_rows=self.request.chunk_rows))
            yield Loaded(table, notes={"format": PARQUET.name}), None


def absolute(source: Source) -> Source:
    """Executors have working directories of their own."""
    return replace(source, path=source.path and source.path.resolve())

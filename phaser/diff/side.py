"""One of the two tables, read a column at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import polars as pl

from phaser.diff.values import cells_at, spelt
from phaser.errors import TableError
from phaser.formats.base import Request
from phaser.formats.files import read_table, without_malformed
from phaser.formats.options import ReadOptions
from phaser.formats.source import Source, is_file_source
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Table
from phaser.table.convert import frame_of
from phaser.table.values import nulls

Spelling = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True, eq=False)
class Side:
    table: Table
    name: str
    # Lines above a file's header, which hold no rows.
    skipped_lines: Sequence[int] = ()

    @classmethod
    def of(cls, data: Any, name: str, options: Mapping[str, Any]) -> Self:
        request = Request(ReadOptions.of(options))
        if isinstance(data, cls):
            return data
        if isinstance(data, Table):
            return cls(data, name)
        if not is_file_source(data):
            frame = frame_of(data)
            numbers = [column for column in frame if column.name == PHASER_ROW_NUM]
            return cls(_numbered(Table.of(frame), numbers), name)
        source = Source.of(data)
        try:
            loaded = read_table(source, request)
        except TableError as error:
            error.add_note(f"In {source.name}.")
            raise
        table = _numbered(without_malformed(source, loaded), loaded.stored_numbers)
        return cls(table, source.name, loaded.notes.get("skipped_lines", ()))

    @cached_property
    def headers(self) -> list[str]:
        return self.table.headers

    def positions(self) -> pl.Series:
        return pl.int_range(self.table.height, dtype=pl.UInt32, eager=True)

    def cells(self, name: str, at: pl.Series | None = None) -> pl.Series:
        """A column, or its cells at the distinct positions `at`."""
        parts = self.table.parts(name)
        if at is None or not at.is_sorted():
            values = pl.concat(list(parts), rechunk=False)
            return values if at is None else cells_at(values, at)
        # Only the chunks that hold the cells are loaded.
        starts = list(accumulate(map(len, self.table.held), initial=0))
        cuts = pairwise(at.search_sorted(pl.Series(starts, dtype=at.dtype), "left"))
        found = [
            cells_at(parts[index], at[first:end] - starts[index])
            for index, (first, end) in enumerate(cuts)
            if first < end
        ]
        return pl.concat(found or [nulls("", 0, self.table.cells(name)[0].dtype)], rechunk=False)

    def stretches(self, name: str, cuts: Sequence[pl.Series]) -> Iterator[pl.Series]:
        """`cells` for each of `cuts`. Rows that have kept their order need no whole column."""
        if len(cuts) == 1 or all(at.is_sorted() for at in cuts):
            return (self.cells(name, at) for at in cuts)
        return map(self.cells(name).rechunk().gather, cuts)

    def hashes(self, names: Iterable[str], at: pl.Series, spell: Spelling) -> pl.Series:
        """One number for each row's cells in `names`; 0 if they are all empty."""
        total = pl.zeros(len(at), pl.UInt64, eager=True)
        for seed, name in enumerate(names):
            text = spell(self.cells(name, at))
            hashed = text.hash(seed)
            total += hashed * text.is_not_null().cast(pl.UInt64) if text.has_nulls() else hashed
        return total

    def rows(self, at: pl.Series) -> pl.DataFrame:
        return pl.DataFrame([self.cells(name, at).alias(name) for name in self.headers])


def _numbered(table: Table, parts: Sequence[pl.Series]) -> Table:
    """A checkpoint's rows keep the numbers that they had in their run."""
    if not parts or sum(map(len, parts)) != table.height:
        return table
    numbers = pl.concat([spelt(part) for part in parts]).cast(ROW_NUM_TYPE, strict=False)
    return table.with_frame(table.frame().with_columns(numbers.alias(PHASER_ROW_NUM)))

"""One of the two tables, read a column at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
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

Spelling = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True, eq=False)
class Side:
    table: Table
    name: str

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
        return cls(_numbered(without_malformed(source, loaded), loaded.stored_numbers), source.name)

    @cached_property
    def headers(self) -> list[str]:
        return self.table.headers

    def positions(self) -> pl.Series:
        return pl.int_range(self.table.height, dtype=pl.UInt32, eager=True)

    def cells(self, name: str, at: pl.Series | None = None) -> pl.Series:
        """A column, or its cells at the distinct positions `at`."""
        # Most methods of a series fail if its name looks like `^a$`.
        values = self.table.select([name] if name in self.headers else []).column(name).alias("")
        return values if at is None else cells_at(values, at)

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

"""One of the two tables, read a column at a time."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from phaser.errors import TableError
from phaser.formats.base import Request
from phaser.formats.files import read_whole
from phaser.formats.options import ReadOptions
from phaser.formats.source import Source, is_file_source
from phaser.table import Table
from phaser.table.convert import frame_of

Spelling = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True)
class Side:
    table: Table
    name: str

    @classmethod
    def of(cls, data: Any, name: str, options: Mapping[str, Any]) -> Self:
        request = Request(ReadOptions.of(options))
        if isinstance(data, Table):
            return cls(data, name)
        if not is_file_source(data):
            return cls(Table.of(frame_of(data)), name)
        source = Source.of(data)
        try:
            return cls(read_whole(source, request), source.name)
        except TableError as error:
            if not error.message.startswith(source.name):
                error.add_note(f"In {source.name}.")
            raise

    @property
    def headers(self) -> list[str]:
        return self.table.headers

    def positions(self) -> pl.Series:
        return pl.int_range(self.table.height, dtype=pl.UInt32, eager=True)

    def cells(self, name: str, at: pl.Series | None = None) -> pl.Series:
        """A column, or its cells at the distinct positions `at`."""
        # Most methods of a series fail if its name looks like `^a$`.
        values = self.table.select([name] if name in self.headers else []).column(name).alias("")
        if at is None or (len(at) == len(values) and at.is_sorted()):
            return values
        return values.gather(at)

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

"""A table that is partly on disk. Nothing that is loaded from it is kept."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import polars as pl

from phaser.contracts.data.base import Data
from phaser.contracts.data.memory import TableData
from phaser.rules.keys import by_position, repeated
from phaser.table import Table
from phaser.table.cells import Loading
from phaser.table.native import native
from phaser.table.records import may_be_edited
from phaser.table.shuffle import KEY_BYTES, pile_count, piled
from phaser.table.values import filled_with


def table_data(table: Table, empty_is_null: bool = True) -> TableData:
    if table.spilled:
        return SpilledData(table.tightened().with_native_types(), empty_is_null)
    return TableData(table, empty_is_null)


class SpilledData(TableData):
    def load(self, names: Iterable[str] | None) -> None:
        pass

    def column(self, name: str) -> pl.Series:
        self.require(name)
        [values] = self._convert([name])
        return native(values)

    def dtype(self, name: str) -> pl.DataType:
        self.require(name)
        dtype = self.table.schema[name]
        return super().dtype(name) if dtype == pl.Object else dtype

    def parts(self, names: Sequence[str] | None) -> Sequence[Data]:
        # Whether mixed values suit a rule is decided by all of them.
        if not set(self.table.mixed).isdisjoint(self.names if names is None else names):
            return [self]
        tables = list(self.table.each_chunk())
        return Loading(tables, lambda table: TableData(table, self._empty_is_null))

    def repeated(self, names: Sequence[str] | None) -> pl.Series:
        names = self.names if names is None else names
        if not names or any(may_be_edited(self.dtype(name)) for name in names):
            return super().repeated(names)
        count = pile_count(self.table, names, KEY_BYTES)
        keys = (by_position(part.frame(names)) for part in self.parts(names))
        starts = accumulate(map(len, self.table.held), initial=0)
        found = filled_with(False, self.height)
        for pile in piled(
            (own.with_row_index("at", start), own.hash_rows() % count)
            for own, start in zip(keys, starts, strict=False)
        ):
            found.scatter(pile["at"].filter(repeated(pile.drop("at"))), True)
        return found

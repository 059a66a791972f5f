"""A few thousand rows on their way through a row step: to dicts, and back to columns."""

import sys
from collections.abc import Callable, Collection, Iterable
from itertools import compress
from operator import is_, sub
from typing import Any, NamedTuple

import polars as pl

from phaser.steps.ledger import Ledger
from phaser.steps.row_access import Access
from phaser.steps.row_loop import written_by
from phaser.table import PHASER_ROW_NUM
from phaser.table.convert import plain_rows
from phaser.table.records import (
    Record,
    cells_by_name,
    cells_of,
    column_order,
    may_be_edited,
    object_columns,
    records_of,
    rows_of,
    written_back,
)
from phaser.table.table import only
from phaser.table.values import ABSENT, filled_with

# The count of references to something that only one list holds.
_UNHELD = max(map(sys.getrefcount, [{}]))


class Done(NamedTuple):
    # Those that the step was given, or made.
    columns: dict[str, pl.Series]
    # The columns among them that are as they were.
    unchanged: set[str]
    # Columns that the step was given, and that no row has any more.
    gone: set[str]
    # For each row of the piece, whether it is in `columns`.
    kept: pl.Series
    # Every row has every column.
    uniform: bool


class Piece:
    def __init__(self, frame: pl.DataFrame, access: Access | None, place: tuple[int, int]) -> None:
        # Which chunk it is from, and where in it.
        self.place = place
        self._frame = frame
        self._access = access
        self.in_place = bool(access and access.in_place)
        names = [name for name in frame.columns[:-1] if access is None or name in access.keys]
        self._passed = only(frame, [*names, PHASER_ROW_NUM])
        self._given = {name: cells_of(frame.get_column(name)) for name in names}
        self._pristine: list[Record] | None = None
        self._handed: list[Record] = []
        # The changed cells, if the rows were never separate dicts.
        self._written: dict[str, list[Any]] | None = None
        self._positions: dict[int, int] = {}
        self.numbers = frame.get_column(PHASER_ROW_NUM)
        # What the step returned for each row, or None where the row was rejected.
        self.results: list[Any] = []
        self.has_rejects = False
        # Some results are not dicts, so may be views of dicts that the step holds.
        self.has_views = False

    def rows(self, traced: bool) -> list[Record]:
        """The dicts to hand to the step. If `traced`, `number_of` will know them."""
        rows = rows_of(self._given, self._frame.height, object_columns(self._passed))
        if traced and self._access is None:
            self._handed = rows
        return rows

    def can_share_a_row(self, seen: Collection[str]) -> bool:
        """`seen` are the columns so far. Only real rows show which of two new keys comes first."""
        if not (self._access and self.in_place and self._access.changed and self._given):
            return False
        new = self._access.changed.difference(seen)
        plain = not any(map(may_be_edited, self._passed.dtypes))
        return plain and len(new) <= 1 and not new & {"", PHASER_ROW_NUM}

    def call_sharing_a_row(self, call: Callable[[Record], Any], ledger: Ledger) -> bool:
        """False if the step must go no further."""
        assert self._access
        self.results = [True] * len(self.numbers)

        def go_on(position: int, error: Exception) -> bool:
            if not ledger.row_raised(self.number_at(position), error):
                self.results[position], self.has_rejects = None, True
            return not ledger.stopped

        self._written = written_by(call, self._given, self._access, go_on)
        return self._written is not None

    def number_of(self, row: object) -> int | None:
        if not self._positions:
            self._positions = {id(handed): at for at, handed in enumerate(self._handed)}
        position = self._positions.get(id(row))
        return None if position is None else self.number_at(position)

    def is_remembered(self) -> bool:
        """Whether the step has kept a traced row, and so might yet report it."""
        counts = map(sys.getrefcount, self._handed)
        if max(map(sub, counts, map(is_, self._handed, self.results)), default=0) > _UNHELD:
            return True
        self._handed, self._positions = [], {}
        return False

    def number_at(self, position: int) -> int:
        number: int = self.numbers[position]
        return number

    def as_it_was(self, position: int) -> Record:
        if self._pristine is None:
            self._pristine = records_of(self._passed if self.in_place else self._frame)
        return self._pristine[position]

    def is_held(self) -> bool:
        """Whether the step may have kept part of what it returned, and so might yet edit it."""
        self._pristine = None
        if self.is_remembered():
            return True
        # Objects are stored as they are, but nested values would be stored as they are now.
        if self.has_views or any(dtype.is_nested() for dtype in self._passed.dtypes):
            return True
        if self.in_place:
            return False
        rows = (
            [row for row in self.results if row is not None] if self.has_rejects else self.results
        )
        return max(map(sys.getrefcount, rows), default=0) > _UNHELD + self.has_rejects

    def finish(self) -> Done:
        frame, rows, given, written = self._frame, self.results, self._given, self._written
        kept = filled_with(True, frame.height)
        if self.has_rejects:
            flags = [row is not None for row in rows]
            frame, rows = frame.filter(kept := pl.Series(flags)), list(compress(rows, flags))
            given, written = _only(given, flags), written and _only(written, flags)
        old = {column.name: column for column in frame.get_columns()[:-1]}
        # Columns that the step had no way to change are not read back.
        fixed = {}
        if self._access and self.in_place:
            changed = self._access.changed | {
                name for name in given if may_be_edited(old[name].dtype)
            }
            fixed = {
                name: column
                for name, column in old.items()
                if name not in changed and not _all_absent(column)
            }
        else:
            rows = plain_rows(rows)
        if written:
            cells, uniform = {n: c for n, c in written.items() if not _none_of(c)}, False
        else:
            cells, uniform = cells_by_name(rows, skip={*fixed, PHASER_ROW_NUM})
        columns = {
            name: written_back(name, cells[name], given.get(name), old.get(name)) for name in cells
        }
        if self.in_place:
            columns |= fixed
            columns = {name: columns[name] for name in column_order(list(old), columns, False)}
        same = {name for name, column in columns.items() if column is old.get(name)}
        return Done(columns, same, old.keys() - columns.keys(), kept, uniform)


def _only(cells: dict[str, list[Any]], flags: list[bool]) -> dict[str, list[Any]]:
    return {name: list(compress(values, flags)) for name, values in cells.items()}


def _none_of(cells: Iterable[Any]) -> bool:
    return all(cell is ABSENT for cell in cells)


def _all_absent(column: pl.Series) -> bool:
    return column.dtype == pl.Object and _none_of(column)

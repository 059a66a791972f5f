"""One column of one chunk, in memory or on disk."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar, overload
from uuid import UUID
from zoneinfo import ZoneInfo

import polars as pl

from phaser.table.spill import STORE, Place, Store
from phaser.table.values import ABSENT, NoneType, objects, unified

T = TypeVar("T")

_VIEW_BYTES, _OBJECT_BYTES = 16, 100
# Nobody can tell these from their copies.
_PLAIN = {NoneType, type(ABSENT), str, bytes, int, float, bool, Decimal, UUID, date, timedelta}
_PLAIN_ZONES = {NoneType, timezone, ZoneInfo}


def size_of(values: pl.Series) -> int:
    """About how many bytes `values` takes in memory."""
    dtype = type(values.dtype)
    if dtype is pl.Object:
        return _OBJECT_BYTES * len(values)
    return int(values.estimated_size()) + (_VIEW_BYTES * len(values) if dtype is pl.String else 0)


class Cells:
    """Values that stay in memory if the run's budget has room for them when they are made.

    With `stay` they always do. With `own`, nothing else refers to the lists and dicts among them.
    """

    __slots__ = ("_counted_in", "_held", "_length", "dtype", "may_have_nulls", "size", "stripped")

    def __init__(self, values: pl.Series, *, stay: bool = False, own: bool = False) -> None:
        self._counted_in: Store | None = None
        self.dtype = values.dtype
        self.may_have_nulls = values.has_nulls()
        # A column has seen that no text here has space around it.
        self.stripped = False
        self._length = len(values)
        values = values.alias("")
        self._held: pl.Series | Place = values
        store = STORE.get()
        self.size = size_of(values) if store else 0
        if not store:
            return
        if not stay and store.used + self.size > store.limit and (write := _writer(values, own)):
            self._held = store.write(write)
        else:
            store.used += self.size
            self._counted_in = store

    def __del__(self) -> None:
        if self._counted_in:
            self._counted_in.used -= self.size

    def __len__(self) -> int:
        return self._length

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self.get(),)

    @property
    def spilled(self) -> bool:
        return isinstance(self._held, Place)

    def get(self) -> pl.Series:
        """The values, with no name."""
        if not isinstance(self._held, Place):
            return self._held
        data = self._held.read()
        if self.dtype == pl.Object:
            # Only this process ever had the file.
            return objects("", pickle.loads(data))
        return pl.read_ipc_stream(data).to_series().alias("")


class Filtered(Cells):
    """Most of some other cells, picked out when they are needed."""

    __slots__ = ("base", "mask")

    def __init__(self, base: Cells, mask: pl.Series, length: int) -> None:
        self._counted_in = None
        self.base, self.mask, self._length = base, mask, length
        self.dtype, self.size, self.may_have_nulls = base.dtype, base.size, base.may_have_nulls
        self.stripped = base.stripped

    @property
    def spilled(self) -> bool:
        return self.base.spilled

    def get(self) -> pl.Series:
        return self.base.get().filter(self.mask)


class Loading(Sequence[T]):
    """Items that are loaded each time they are reached."""

    def __init__(self, held: Sequence[Any], load: Callable[[Any], T]) -> None:
        self.held = held
        self._load = load

    def __len__(self) -> int:
        return len(self.held)

    def __iter__(self) -> Iterator[T]:
        return map(self._load, self.held)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...

    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        found = self.held[index]
        return Loading(found, self._load) if isinstance(index, slice) else self._load(found)


def loading(parts: Sequence[Cells]) -> Sequence[pl.Series]:
    return Loading(parts, lambda cells: cells.get())


def unify_cells(parts: Sequence[Cells], *, widen: bool = False) -> Sequence[Cells]:
    if len({part.dtype for part in parts}) <= 1:
        return parts
    return unified(loading(parts), Cells, widen)


def _writer(values: pl.Series, own: bool) -> Callable[[Any], object] | None:
    if values.is_empty():
        return None
    if values.dtype == pl.Object:
        cells = values.to_list()
        return partial(pickle.dump, cells) if own or _are_plain(cells) else None
    # Text without views is half the work to write and to read.
    level = pl.CompatLevel.oldest() if values.dtype == pl.String else pl.CompatLevel.newest()
    return partial(values.to_frame("cells").write_ipc_stream, compat_level=level)


def _are_plain(cells: list[Any]) -> bool:
    others = set(map(type, cells)) - _PLAIN
    if not others or not others <= {datetime, time}:
        return not others
    return {type(cell.tzinfo) for cell in cells if type(cell) in others} <= _PLAIN_ZONES

"""Moving rows between chunks, a pile at a time, so that memory does not grow with the table."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import polars as pl

from phaser.parallel import MOST_THREADS, in_parallel
from phaser.table.cells import Cells
from phaser.table.chunk import Chunk
from phaser.table.names import PHASER_ROW_NUM
from phaser.table.spill import STORE
from phaser.table.table import WORTH_THREADS, Table
from phaser.table.values import filled_with, split_like

# A pile comes on top of the budget, and working on it takes copies.
_SHARE_OF_BUDGET = 5
# What Polars takes for each row that it sorts or groups.
KEY_BYTES = 48


def pile_count(table: Table, names: Iterable[str], per_row: int = 0) -> int:
    """Into how many piles these columns must go for each to fit in memory."""
    if not (store := STORE.get()):
        return 1
    size = sum(_size(table, name) for name in names)
    needed = (size + per_row * table.height) * _SHARE_OF_BUDGET // max(store.limit, 1) + 1
    return min(needed, len(table.held))


def _size(table: Table, name: str) -> int:
    return sum(cells.size for cells in table.cells(name))


def piled(pieces: Iterable[tuple[pl.DataFrame, pl.Series]]) -> Iterator[pl.DataFrame]:
    """Rows by the pile that each is given, lowest pile first. Within one they keep their order."""
    piles: dict[int, list[Chunk]] = {}
    for dealt in in_parallel(lambda piece: _dealt(*piece), pieces):
        for pile, chunk in dealt.items():
            piles.setdefault(pile, []).append(chunk)
    for pile in sorted(piles):
        yield pl.concat(in_parallel(Chunk.frame, piles.pop(pile)), rechunk=False)


def _dealt(frame: pl.DataFrame, which: pl.Series) -> dict[int, Chunk]:
    places = which.to_frame("pile").with_row_index("at").group_by("pile").agg("at")
    return {pile: Chunk.of(frame[at]) for pile, at in zip(*places, strict=True)}


def reordered(table: Table, order: pl.Series, heights: Sequence[int] = ()) -> Table:
    """The same rows, with the one at `order[0]` first, in chunks of `heights` or like its own."""
    if not table.height or (not heights and order.is_sorted()):
        return table
    heights = heights or [len(chunk) for chunk in table.held if len(chunk)]
    counts = {name: pile_count(table, [name]) for name in table.headers}
    # A route costs as much as moving a column, so all the large columns share one.
    direct = _Route(order, heights, 1)
    most = max(counts.values(), default=1)
    in_piles = _Route(order, heights, most) if most > 1 else direct

    def moved(name: str) -> list[Cells]:
        return list((in_piles if counts.get(name, 1) > 1 else direct).move(table, name))

    names = [*table.headers, PHASER_ROW_NUM]
    each = in_parallel if _suits_threads(table) else map
    columns = dict(zip(names, each(moved, names), strict=True))
    return table.with_chunks(
        Chunk({name: parts[index] for name, parts in columns.items()}, height)
        for index, height in enumerate(heights)
    )


def _suits_threads(table: Table) -> bool:
    """Each thread holds a whole column, so all of them together must fit the budget."""
    if table.height <= WORTH_THREADS or table.mixed:
        return False
    store = STORE.get()
    largest = max((_size(table, name) for name in table.headers), default=0)
    return not store or largest * MOST_THREADS <= store.limit


class _Route:
    """How any column's values get to the new chunks, by way of about `count` piles."""

    def __init__(self, order: pl.Series, heights: Sequence[int], count: int) -> None:
        chunks = split_like(order, map(range, heights))
        per_pile = -(-len(chunks) // count)
        groups = [chunks[start : start + per_pile] for start in range(0, len(chunks), per_pile)]
        # The pile that each old row goes to, if there are several.
        self._which = filled_with(0, len(order), pl.UInt32) if len(groups) > 1 else None
        # For each pile, the places in it of each new chunk's rows.
        self._places: list[list[pl.Series]] = []
        for pile, group in enumerate(groups):
            wanted = pl.concat(group, rechunk=False)
            if self._which is not None:
                self._which.scatter(wanted.sort(), pile)
                wanted = wanted.rank("ordinal") - 1
            self._places.append(split_like(wanted, group))

    def move(self, table: Table, name: str) -> Iterator[Cells]:
        each = map if self._which is None else in_parallel
        for values, places in zip(self._piles(table, name), self._places, strict=True):
            yield from each(partial(_gathered, values, stay=name == PHASER_ROW_NUM), places)

    def _piles(self, table: Table, name: str) -> Iterator[pl.Series]:
        if self._which is None:
            yield pl.concat(list(table.parts(name)), rechunk=True)
            return
        frames = (part.to_frame("values") for part in table.parts(name))
        for frame in piled(zip(frames, table.split(self._which), strict=True)):
            yield frame.to_series().rechunk()


def _gathered(values: pl.Series, places: pl.Series, *, stay: bool) -> Cells:
    return Cells(values.gather(places), stay=stay)

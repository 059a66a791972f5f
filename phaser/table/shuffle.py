"""Moving rows between chunks, a pile at a time, so that memory does not grow with the table."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from phaser.parallel import MOST_THREADS, in_parallel
from phaser.table.cells import Cells
from phaser.table.chunk import Chunk
from phaser.table.names import PHASER_ROW_NUM
from phaser.table.spill import STORE
from phaser.table.table import WORTH_THREADS, Table
from phaser.table.values import filled_with

# A pile comes on top of the budget, and working on it takes copies.
_SHARE_OF_BUDGET = 5
# What Polars takes for each row that it sorts or groups.
KEY_BYTES = 48


def pile_count(table: Table, names: Iterable[str], per_row: int = 0) -> int:
    """Into how many piles these columns must go for each to fit in memory."""
    if not (store := STORE.get()):
        return 1
    size = sum(cells.size for name in names for cells in table.cells(name))
    needed = (size + per_row * table.height) * _SHARE_OF_BUDGET // max(store.limit, 1) + 1
    return min(needed, len(table.held))


def piled(pieces: Iterable[tuple[pl.DataFrame, pl.Series]]) -> Iterator[pl.DataFrame]:
    """Rows by the pile that each is given, lowest pile first. Within one they keep their order."""
    piles: dict[int, list[Chunk]] = {}
    for frame, which in pieces:
        places = which.to_frame("pile").with_row_index("at").group_by("pile").agg("at")
        for pile, at in zip(places["pile"], places["at"], strict=True):
            piles.setdefault(pile, []).append(Chunk.of(frame[at]))
    for pile in sorted(piles):
        yield pl.concat([chunk.frame() for chunk in piles.pop(pile)], rechunk=False)


def reordered(table: Table, order: pl.Series, heights: Sequence[int] = ()) -> Table:
    """The same rows, with the one at `order[0]` first, in chunks of `heights` or like its own."""
    if not table.height or (not heights and order.is_sorted()):
        return table
    heights = heights or [len(chunk) for chunk in table.held if len(chunk)]
    names = [*table.headers, PHASER_ROW_NUM]
    each = in_parallel if _suits_threads(table) else map
    moved = each(lambda name: list(_reordered(table, name, order, heights)), names)
    columns = dict(zip(names, moved, strict=True))
    return table.with_chunks(
        Chunk({name: parts[index] for name, parts in columns.items()}, height)
        for index, height in enumerate(heights)
    )


def _suits_threads(table: Table) -> bool:
    """Each thread holds a whole column, so all of them together must fit the budget."""
    if table.height <= WORTH_THREADS or table.mixed:
        return False
    store = STORE.get()
    sizes = (sum(cells.size for cells in table.cells(name)) for name in table.headers)
    return not store or max(sizes, default=0) * MOST_THREADS <= store.limit


def _reordered(
    table: Table, name: str, order: pl.Series, heights: Sequence[int]
) -> Iterator[Cells]:
    stay = name == PHASER_ROW_NUM
    count = 1 if stay else pile_count(table, [name])
    per_pile = -(-len(heights) // count)
    groups = [heights[start : start + per_pile] for start in range(0, len(heights), per_pile)]
    start = 0
    for values, group in zip(_piles(table, name, order, groups), groups, strict=True):
        wanted = order.slice(start, sum(group))
        start += len(wanted)
        if len(groups) > 1:
            wanted = wanted.rank("ordinal") - 1
        for height in group:
            yield Cells(values.gather(wanted.head(height)), stay=stay)
            wanted = wanted.slice(height)


def _piles(
    table: Table, name: str, order: pl.Series, groups: Sequence[Sequence[int]]
) -> Iterator[pl.Series]:
    """For each group of new chunks, its values in their old order."""
    if len(groups) == 1:
        yield pl.concat(list(table.parts(name)), rechunk=True)
        return
    which, start = filled_with(0, len(order), pl.UInt32), 0
    for pile, group in enumerate(groups):
        which.scatter(order.slice(start, sum(group)).sort(), pile)
        start += sum(group)
    frames = (part.to_frame("values") for part in table.parts(name))
    for frame in piled(zip(frames, table.split(which), strict=True)):
        yield frame.to_series().rechunk()

"""Giving a whole-table step whole groups, some at a time.

How the groups are bundled never shows in the result: each group's rows go back in its places.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from phaser.errors import PhaserError, listing
from phaser.rules import Unique
from phaser.rules.keys import sort_order
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Table
from phaser.table.records import column_order
from phaser.table.shuffle import reordered
from phaser.table.table import counting
from phaser.table.values import absent, filled_with, nulls


def by_groups(
    table: Table,
    keys: Sequence[str],
    step: str,
    transform: Callable[[Table], Table],
    cells: int,
    blind: bool,
) -> Table:
    """A bundle of groups has about this many `cells`.

    A `blind` step gets no row numbers, so its rows keep theirs only if every row stays in place.
    """
    if not table.height:
        return transform(table)
    keys = list(dict.fromkeys(map(table.find, keys)))
    bundles = _bundles(table, keys, cells)
    order = sort_order([bundles])
    bundled = reordered(table, order, bundles.gather(order).unique_counts().to_list())
    waiting = deque(zip(bundled.each_chunk(), bundled.split(order), strict=True))
    # A bundle that is let go leaves room in the memory budget for its result.
    del bundles, bundled
    results, places = [], []
    while waiting:
        bundle, positions = waiting.popleft()
        result = transform(bundle)
        if result.height:
            results.append(result)
            places.append(positions.gather(places_in(bundle, result, keys, step)))
    if not results:
        return result
    found = {name: None for each in results for name in each.headers}
    uniform = all(len(each.headers) == len(found) for each in results)
    names = column_order(table.headers, found, uniform)
    joined = table.with_united([chunk for each in results for chunk in each.held], names, absent)
    if blind and joined.numbers.count() != table.height:
        unknown = nulls(PHASER_ROW_NUM, joined.height, ROW_NUM_TYPE)
        joined = joined.with_columns({PHASER_ROW_NUM: joined.split(unknown)})
    back = sort_order([pl.concat(places)])
    return replace(reordered(joined, back), open_headers=False)


def _bundles(table: Table, keys: Sequence[str], cells: int) -> pl.Series:
    """For each row, the bundle of its group. Groups are taken in the order of their first rows."""
    rows = min(table.origin.chunk_rows, max(cells // len(table.headers), 1))
    if table.height <= rows:
        return filled_with(0, table.height, pl.UInt32)
    leaders = Unique().leaders(table, keys)
    return (leaders.rank("min") - 1) // rows


def places_in(before: Table, after: Table, keys: Sequence[str], step: str) -> pl.Series:
    """For each row of `after`, the position in `before` where it belongs. Ties keep their order.

    Rows that a group kept fill their own places, in the order returned. If it has new rows, all of
    its rows fill its places from the first, and any left over share the last.
    """
    own = after.numbers.replace_strict(
        before.numbers, counting(before.height, 0), default=None, return_dtype=pl.UInt32
    )
    if not own.has_nulls() and own.is_sorted():
        return own
    groups = Unique().leaders(before, keys)
    theirs = groups.gather(own)
    if own.has_nulls():
        theirs = theirs.zip_with(own.is_not_null(), _groups_by_key(before, after, keys, step))
    if theirs.has_nulls():
        raise _strayed(step, keys, "a new row that belongs to none of the groups that it was given")
    slots = pl.DataFrame({"group": groups}).with_row_index("slot")
    slots = slots.with_columns(turn=pl.int_range(pl.len()).over("group"))
    last = slots.group_by("group").agg(last=pl.col("turn").max())
    rows = (
        pl.DataFrame({"group": theirs, "own": own})
        .join(last, on="group", how="left", maintain_order="left")
        .with_columns(turn=pl.min_horizontal(pl.int_range(pl.len()).over("group"), "last"))
        .join(slots, on=["group", "turn"], how="left", maintain_order="left")
    )
    kept = pl.when(~pl.col("own").has_nulls().over("group")).then(
        pl.col("own").sort().over("group")
    )
    return rows.select(kept.otherwise("slot")).to_series()


def _groups_by_key(before: Table, after: Table, keys: Sequence[str], step: str) -> pl.Series:
    """For each row of `after`, the first row of `before` with its key, or null."""
    if lacking := [key for key in keys if key not in after.headers]:
        raise _strayed(step, keys, f"new rows without {listing(lacking)}")
    chunks = [chunk.select([*keys, PHASER_ROW_NUM]) for chunk in (*before.held, *after.held)]
    leaders = Unique().leaders(before.with_chunks(chunks).unified(), keys).slice(before.height)
    return leaders.set(leaders >= before.height, None)


def _strayed(step: str, keys: Sequence[str], what: str) -> PhaserError:
    return PhaserError(
        f"Step {step!r} has partition_by={listing(keys)}, but returned {what}. Each new row must "
        "hold its group's key, unchanged. Change or drop the key in a later step."
    )

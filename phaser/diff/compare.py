"""Comparing two tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from phaser.diff.columns import Columns
from phaser.diff.result import TableDiff
from phaser.diff.rows import Matching, Names
from phaser.diff.side import Side
from phaser.diff.values import differing
from phaser.parallel import in_parallel
from phaser.table.chunk import cut
from phaser.table.names import PHASER_ROW_NUM, check_names

_STRETCH = 2**20


def diff_tables(
    old: Any,
    new: Any,
    key: str | Sequence[str] | None = None,
    renamed: Mapping[str, str] | None = None,
    **read_options: Any,
) -> TableDiff:
    """What changed from `old` to `new`, each a file, a frame or a list of dicts.

    `key` names the columns that identify a row; without it, rows are paired by their content.
    `renamed` maps old column names to new ones, for renames that cannot be recognised.

    >>> old = [{"id": 1, "price": 5}, {"id": 2, "price": 7}]
    >>> new = [{"id": 2, "price": 8.0}, {"id": 1, "price": 5.0}]
    >>> diff_tables(old, new, key="id").changes_by_column
    {'price': 1}
    """
    names = list(key) if isinstance(key, list | tuple) else [] if key is None else [key]
    check_names([*names, *(renamed or {}), *(renamed or {}).values()])
    before = Side.of(old, "the old table", read_options)
    after = Side.of(new, "the new table", read_options)
    columns = Columns(before, after, renamed or {})
    keys = dict(columns.key(str(name)) for name in names)
    rows = Matching(before, after)
    if not keys:
        columns.recognise_unpaired()
        rows.by_content(columns.shared)
    elif before.table.height and after.table.height:
        rows.by_key(keys, columns.shared)
    known = len(columns.shared)
    columns.recognise(rows.pairs)
    if not keys and len(columns.shared) > known:
        rows = Matching(before, after)
        rows.by_content(columns.shared)
    return _compared(before, after, keys, columns.shared, rows)


def diff_paired(old: Side, new: Side, pairs: pl.DataFrame, shared: Names) -> TableDiff:
    """For tables of one run, whose rows and columns are known to pair as given."""
    rows = Matching(old, new)
    rows.as_given(pairs)
    return _compared(old, new, {PHASER_ROW_NUM: PHASER_ROW_NUM}, shared, rows)


def _compared(before: Side, after: Side, keys: Names, shared: Names, rows: Matching) -> TableDiff:
    order = {name: index for index, name in enumerate(after.headers)}
    shared = dict(sorted(shared.items(), key=lambda pair: order[pair[1]]))
    cuts = list(cut(rows.pairs.rechunk(), _STRETCH))

    def compare(was: str) -> pl.Series:
        olds = before.stretches(was, [pairs["old"] for pairs in cuts])
        news = after.stretches(shared[was], [pairs["new"] for pairs in cuts])
        found = map(differing, olds, news)
        return pl.concat([at + index * _STRETCH for index, at in enumerate(found)])

    # Spelling Python objects runs their own code, which stays on the caller's thread.
    objects = pl.Object in (*before.table.schema.values(), *after.table.schema.values())
    found = map(compare, shared) if objects else in_parallel(compare, shared)
    changes = {now: at for now, at in zip(shared.values(), found, strict=True) if len(at)}
    return TableDiff(before, after, keys, shared, rows, changes)

"""Sorting."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from phaser.errors import PhaserError, TableError
from phaser.rules.keys import by_position
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import Columns, names_of
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.native import native
from phaser.table.records import may_be_edited
from phaser.table.shuffle import KEY_BYTES, pile_count, piled, reordered
from phaser.table.values import is_missing, missing

# Keys looked at for each range.
_SAMPLED = 200


def sort_by(column: Columns, *, descending: bool | Sequence[bool] = False) -> Step:
    """Sort by one column or several. Ties keep their order, and missing values go last.

    >>> sort_by("n", descending=True)([{"n": 1}, {"n": None}, {"n": 2}])
    [{'n': 2}, {'n': 1}, {'n': None}]
    """
    names = names_of("sort_by", column)
    if not isinstance(descending, bool) and len(descending) != len(names):
        raise PhaserError("sort_by needs one descending= for all its columns, or one for each.")

    def apply(table: Table, _: Ledger) -> Table:
        headers = [table.find(name) for name in names]
        return reordered(table, _order(table, headers, descending))

    return BuiltinStep("sort_by", apply, options={"columns": names, "descending": descending})


def _order(table: Table, names: list[str], descending: bool | Sequence[bool]) -> pl.Series:
    table = table.select(list(dict.fromkeys(names))).with_native_types()
    count = pile_count(table, names, KEY_BYTES)
    if count == 1 or any(may_be_edited(table.schema[name]) for name in names):
        piles: Iterable[pl.DataFrame] = [_keys(table, names).with_row_index("at")]
    else:
        backwards = descending if isinstance(descending, bool) else descending[0]
        piles = piled(_in_ranges(table, names, count, backwards))
    queries = (
        keys.lazy().sort(
            keys.columns[1:], descending=descending, nulls_last=True, maintain_order=True
        )
        for keys in piles
    )
    return pl.concat([q.select("at").collect(engine="streaming").to_series() for q in queries])


def _in_ranges(
    table: Table, names: list[str], count: int, backwards: bool
) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """Each chunk's keys, with the range of about equal size that the first of them falls in."""
    step = max(table.height // (count * _SAMPLED), 1)
    firsts = (_keys(part, names[:1]).to_series().gather_every(step) for part in table.each_chunk())
    sample = _comparable(pl.concat(list(firsts))).drop_nulls().sort()
    edges = sample.gather_every(max(len(sample) // count, 1))
    start = 0
    for part in table.each_chunk():
        keys = _keys(part, names)
        first = _comparable(keys.to_series())
        ranges = edges.search_sorted(first, side="right").cast(pl.Int64) * (-1 if backwards else 1)
        yield keys.with_row_index("at", start), ranges.set(first.is_null(), len(edges) + 1)
        start += keys.height


def _comparable(values: pl.Series) -> pl.Series:
    return values.cast(pl.Int8) if values.dtype == pl.Boolean else values.to_physical()


def _keys(table: Table, names: list[str]) -> pl.DataFrame:
    keys = by_position(_key(table, name) for name in names)
    return keys.select(
        pl.when(~missing(pl.col(name), dtype)).then(name) for name, dtype in keys.schema.items()
    )


def _key(table: Table, name: str) -> pl.Series:
    values = native(table.column(name))
    if values.dtype != pl.Object:
        return values.cast(pl.String) if values.dtype in (pl.Null, pl.Categorical) else values
    cells = values.to_list()
    try:
        order = sorted(
            (at for at, cell in enumerate(cells) if not is_missing(cell)), key=cells.__getitem__
        )
    except TypeError as error:
        raise TableError(
            f"{name}: its values cannot be put in order ({error}). Declare the column's type.",
            code="unsortable",
            column=name,
        ) from None
    ranks: list[int | None] = [None] * len(cells)
    for rank, at in enumerate(order):
        tied = rank and cells[at] == cells[order[rank - 1]]
        ranks[at] = ranks[order[rank - 1]] if tied else rank
    return pl.Series(ranks, dtype=pl.UInt32)

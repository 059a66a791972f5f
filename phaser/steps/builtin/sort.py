"""Sorting."""

from collections.abc import Sequence

import polars as pl

from phaser.errors import PhaserError, TableError
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import Columns, names_of
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.native import native
from phaser.table.values import is_missing, missing


def sort_by(column: Columns, *, descending: bool | Sequence[bool] = False) -> Step:
    """Sort by one column or several. Ties keep their order, and missing values go last.

    >>> sort_by("n", descending=True)([{"n": 1}, {"n": None}, {"n": 2}])
    [{'n': 2}, {'n': 1}, {'n': None}]
    """
    names = names_of("sort_by", column)
    if not isinstance(descending, bool) and len(descending) != len(names):
        raise PhaserError("sort_by needs one descending= for all its columns, or one for each.")

    def apply(table: Table, _: Ledger) -> Table:
        keys = pl.DataFrame([_key(table, name).alias(str(i)) for i, name in enumerate(names)])
        present = [pl.when(~missing(pl.col(n), dtype)).then(n) for n, dtype in keys.schema.items()]
        order = pl.arg_sort_by(present, descending=descending, nulls_last=True, maintain_order=True)
        return table.with_frame(table.frame()[keys.select(order).to_series()])

    return BuiltinStep("sort_by", apply, options={"columns": names, "descending": descending})


def _key(table: Table, name: str) -> pl.Series:
    values = native(table.column(table.find(name)))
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

"""Methods that judge several cells of a row together."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from phaser.contracts.arguments import names_of
from phaser.contracts.checks import Check, RowCheck
from phaser.contracts.data import Data
from phaser.contracts.methods.registry import method
from phaser.rules import NotNull
from phaser.rules.keys import sort_order
from phaser.table import col
from phaser.table.text import as_text
from phaser.table.values import filled_with


class _Distinct(RowCheck):
    serial = True

    def failing(self, data: Data) -> pl.Series:
        return data.repeated(self.needs)

    def extracted(self, data: Data, at: pl.Series) -> tuple[pl.Series, list[str] | None]:
        rows = data.frame(self.needs)[at]
        keys = [as_text(key) if key.dtype == pl.Object else key for key in rows]
        return at.gather(sort_order(keys, nulls_last=True)) if keys else at, self.needs


class _Complete(RowCheck):
    def _gaps(self, data: Data) -> dict[str, pl.Expr]:
        rule = NotNull(literal=True)
        names = self.needs or data.names
        return {name: ~rule.passes(col(name), data.column(name).dtype) for name in names}

    def failing(self, data: Data) -> pl.Expr | pl.Series:
        gaps = self._gaps(data).values()
        return pl.any_horizontal(gaps) if gaps else filled_with(False, data.height)

    def blamed(self, data: Data, at: pl.Series) -> pl.Series:
        first = pl.coalesce(
            pl.when(gap).then(pl.lit(name)) for name, gap in self._gaps(data).items()
        )
        return data.frame(self.needs)[at].select(first).to_series()


def _subset(given: Any) -> list[str] | None:
    return None if given is None else list(dict.fromkeys(names_of("columns_subset", given)))


@method(dimension="uniqueness")
def rows_distinct(columns_subset: str | Sequence[str] | None = None) -> Check:
    expected = "a row like no other" if columns_subset is None else "a key that no other row has"
    return _Distinct(column=_subset(columns_subset), expected=expected, independent=False)


@method(dimension="completeness")
def rows_complete(columns_subset: str | Sequence[str] | None = None) -> Check:
    return _Complete(column=_subset(columns_subset), expected="a row without nulls")

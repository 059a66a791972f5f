"""Tables that are queries, of which only the columns needed are fetched."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from phaser.contracts.data.base import Data
from phaser.errors import PhaserError
from phaser.rules.keys import sort_order


class _Query(Data):
    def __init__(self, query: Any, names: Iterable[str]) -> None:
        super().__init__(names)
        self._query = query

    def _fetch(self, names: Sequence[str]) -> pl.DataFrame:
        raise NotImplementedError

    def _count(self) -> int:
        raise NotImplementedError

    def _types(self) -> pl.Schema:
        raise NotImplementedError

    @cached_property
    def height(self) -> int:
        fetched = next(iter(self._columns.values()), None)
        return self._count() if fetched is None else len(fetched)

    @cached_property
    def _schema(self) -> pl.Schema:
        return self._types()

    def dtype(self, name: str) -> pl.DataType:
        self.require(name)
        return super().dtype(name) if name in self._columns else self._schema[name]

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        # A query may give its rows in a new order each time, so the columns already judged
        # come along to line the others up by.
        old = [column for column in self._columns.values() if column.dtype != pl.Object]
        fresh = self._fetch([*(column.name for column in old), *names]).get_columns()
        again, new = fresh[: len(old)], fresh[len(old) :]
        if all(map(pl.Series.equals, old, again)):
            return new
        if len(old[0]) == len(again[0]):
            order = sort_order(again).gather(sort_order(old).arg_sort())
            if all(map(pl.Series.equals, old, pl.DataFrame(again)[order])):
                return pl.DataFrame(new)[order]
        raise PhaserError(
            "The query gives other rows now than when it was validated. "
            "Fetch it into a frame first, and validate that."
        )


class LazyData(_Query):
    def __init__(self, query: pl.LazyFrame) -> None:
        super().__init__(query, query.collect_schema().names())

    def _fetch(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame(self._query.select(pl.nth([*map(self.names.index, names)])).collect())

    def _count(self) -> int:
        return int(self._query.select(pl.len()).collect().item())

    def _types(self) -> pl.Schema:
        return pl.Schema(self._query.collect_schema())


class DuckDBData(_Query):
    def __init__(self, query: Any) -> None:
        super().__init__(query, query.columns)

    def _fetch(self, names: Sequence[str]) -> pl.DataFrame:
        quoted = ('"' + name.replace('"', '""') + '"' for name in names)
        return pl.DataFrame(self._query.project(", ".join(quoted)).pl())

    def _count(self) -> int:
        return len(self._query)

    def _types(self) -> pl.Schema:
        return pl.Schema(self._query.limit(0).pl().schema)

    def own_type(self, name: str) -> str | None:
        return str(self._query.types[self.names.index(name)])


class IbisData(_Query):
    def __init__(self, query: Any) -> None:
        super().__init__(query, query.columns)

    def _fetch(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame(self._query.select(*names).to_pyarrow())

    def _count(self) -> int:
        return int(self._query.count().to_pyarrow().as_py())

    def _types(self) -> pl.Schema:
        return pl.DataFrame(self._query.schema().to_pyarrow().empty_table()).schema

    def own_type(self, name: str) -> str | None:
        return str(self._query.schema()[name])

"""Tables that are already in memory."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl

from phaser.contracts.data.base import EXTRACT_ROW_NUM, Data
from phaser.table import Table
from phaser.table.pandas_frames import column_from_pandas, to_pandas
from phaser.table.records import records_of
from phaser.table.values import objects, series_of, tighten


class PolarsData(Data):
    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__(frame.columns)
        self._frame = frame

    @property
    def height(self) -> int:
        return self._frame.height

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        return map(self._frame.get_column, names)

    def rows(self, at: pl.Series) -> Any:
        return self._frame[at]


class PandasData(Data):
    """The index is not data, but rows that are handed back keep it."""

    def __init__(self, frame: Any) -> None:
        super().__init__(map(str, frame.columns))
        # Copy-on-write makes this free, and keeps later edits out of extracts.
        self._frame = frame.copy(deep=False)
        self._labels = dict(zip(self.names, frame.columns, strict=True))

    @property
    def height(self) -> int:
        return len(self._frame)

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        return [_from_pandas(name, self._frame[self._labels[name]]) for name in names]

    def dtype(self, name: str) -> pl.DataType:
        self.require(name)
        if name not in self._columns and self.own_type(name) != "object":
            first = _from_pandas(name, self._frame[self._labels[name]].iloc[:1])
            if first.dtype not in (pl.Object, pl.Null):
                return first.dtype
        return super().dtype(name)

    def own_type(self, name: str) -> str | None:
        return str(self._frame[self._labels[name]].dtype)

    def dressed(self, frame: pl.DataFrame) -> Any:
        return to_pandas(frame)

    def for_functions(self) -> Any:
        return self._frame.copy(deep=False)

    def rows(self, at: pl.Series) -> Any:
        return self._frame.iloc[at.to_numpy()]

    def extract(self, at: pl.Series, names: Sequence[str] | None) -> Any:
        labels = [self._labels[name] for name in names or self.names if name != EXTRACT_ROW_NUM]
        rows = self.rows(at)[labels]
        rows.insert(0, EXTRACT_ROW_NUM, self.numbers(at).to_numpy())
        return rows


def _from_pandas(name: str, values: Any) -> pl.Series:
    from pandas.api.types import infer_dtype

    kind = values.dtype.name
    held = values.cat.categories if kind == "category" else values
    # Text needs no look at each cell, which is what makes other objects slow.
    if kind in ("object", "category") and infer_dtype(held, skipna=True) == "string":
        text = column_from_pandas(name, values.astype("str"))
        return text.cast(pl.Categorical) if kind == "category" else text
    return column_from_pandas(name, values)


class ArrowData(Data):
    def __init__(self, table: Any) -> None:
        super().__init__(table.column_names)
        self._table = table

    @property
    def height(self) -> int:
        return len(self._table)

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        return [pl.Series(self._table.column(name)).alias(name) for name in names]

    def dtype(self, name: str) -> pl.DataType:
        self.require(name)
        if name in self._columns:
            return super().dtype(name)
        return pl.Series(self._table.column(name).slice(0, 0)).dtype

    def own_type(self, name: str) -> str | None:
        return str(self._table.schema.field(name).type)

    def exported(self, frame: pl.DataFrame) -> Any:
        return frame.to_arrow()

    def rows(self, at: pl.Series) -> Any:
        return self._table.take(at.to_arrow())


class RecordData(Data):
    """A list of dicts. A key that a row lacks is null."""

    loose = True

    def __init__(self, rows: list[Mapping[Any, Any]]) -> None:
        keys = dict.fromkeys(chain.from_iterable(rows))
        super().__init__(map(str, keys))
        self._rows = rows
        self._keys = dict(zip(self.names, keys, strict=True))
        self.open_headers = not rows

    @property
    def height(self) -> int:
        return len(self._rows)

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        keys = {name: self._keys[name] for name in names}
        return [series_of(name, [row.get(key) for row in self._rows]) for name, key in keys.items()]

    def exported(self, frame: pl.DataFrame) -> Any:
        return records_of(frame)

    def rows(self, at: pl.Series) -> Any:
        return [self._rows[position] for position in at.to_list()]


class TableData(Data):
    """A file's or a phase's table. Its row numbers are known, but are not a column."""

    loose = True

    def __init__(self, table: Table, empty_is_null: bool = True) -> None:
        super().__init__(table.headers)
        self.table = table
        self.open_headers = table.open_headers
        self._empty_is_null = empty_is_null

    @property
    def height(self) -> int:
        return self.table.height

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        return map(self.cells, names)

    def cells(self, name: str) -> pl.Series:
        """The column before mixed values are given one type."""
        cells = tighten(self.table.column(name))
        return _without_empty_text(cells) if self._empty_is_null else cells

    def numbers(self, at: pl.Series) -> pl.Series:
        return self.table.numbers[at]


def _without_empty_text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Object:
        cells = [None if type(cell) is str and not cell else cell for cell in values.to_list()]
        return objects(values.name, cells)
    if values.dtype == pl.String and (empty := (values.alias("") == "").fill_null(False)).any():
        return values.alias("").set(empty, None).alias(values.name)
    return values

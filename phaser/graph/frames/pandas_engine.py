"""pandas frames, judged by the Polars type that each column would have."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from phaser.graph.frames.base import Engine, Fields, Target
from phaser.graph.frames.polars_engine import PolarsEngine, PolarsTypes
from phaser.table.native import native
from phaser.table.pandas_frames import column_from_pandas, to_pandas

if TYPE_CHECKING:
    import pandas as pd


class PandasTypes(PolarsTypes):
    def same(self, given: Any, expected: Any) -> bool:
        """pandas keeps decimals and lists as objects, whose type shows only in their values."""
        if isinstance(given, pl.Decimal) and isinstance(expected, pl.Decimal):
            return given.scale <= expected.scale
        if isinstance(given, pl.List) and isinstance(expected, pl.List):
            return self.same(given.inner, expected.inner)
        return bool(given == pl.Null or given == expected)


class PandasEngine(Engine):
    types = PandasTypes()

    def columns(self, frame: "pd.DataFrame", wanted: Collection[str]) -> Fields:
        return [
            (str(name), _dtype(cells) if name in wanted else cells.dtype)
            for name, cells in frame.items()
        ]

    def project(
        self, frame: "pd.DataFrame", target: Target | None, names: Sequence[str]
    ) -> "pd.DataFrame":
        result = frame[list(names)]
        if target is None:
            return result
        changing = {
            name: _as_polars(name, result[name])
            for name, dtype in target.schema.items()
            if not self.types.same(_dtype(result[name]), dtype)
        }
        if changing:
            changed = PolarsEngine().project(pl.DataFrame(changing), target, list(changing))
            assert isinstance(changed, pl.DataFrame)
            for name, cells in to_pandas(changed).items():
                result[name] = cells.set_axis(result.index)
        return result


def _as_polars(name: str, cells: "pd.Series[Any]") -> pl.Series:
    return native(column_from_pandas(name, cells))


def _dtype(cells: "pd.Series[Any]") -> pl.DataType:
    if cells.dtype.name == "object":
        return _as_polars("", cells).dtype
    if cells.dtype.name == "category":
        labels = cells.cat.categories.tolist()
        is_enum = cells.cat.ordered and all(isinstance(label, str) for label in labels)
        return pl.Enum(labels) if is_enum else pl.Categorical()
    # With no rows, a type that Polars lacks would look like a column that has no values yet.
    dtype = _as_polars("", cells.iloc[:0]).dtype
    return _as_polars("", cells).dtype if dtype == pl.Null else dtype

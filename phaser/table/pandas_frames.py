"""pandas frames in and out, without the silent changes of the stock conversions."""

import sys
from typing import TYPE_CHECKING, Any

import polars as pl

from phaser.errors import PhaserError, listing
from phaser.table.native import native
from phaser.table.records import cells_of
from phaser.table.values import is_missing, series_of, tighten, unboxed, zone_name

if TYPE_CHECKING:
    import pandas as pd

_NOT_IN_POLARS = ("object", "category", "period", "interval", "complex", "Sparse")


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def to_pandas(frame: pl.DataFrame) -> "pd.DataFrame":
    import pandas as pd

    columns = {column.name: _column_to_pandas(tighten(column.alias(""))) for column in frame}
    return pd.DataFrame(columns, index=pd.RangeIndex(frame.height), copy=False)


def _column_to_pandas(values: pl.Series) -> "pd.Series[Any]":
    import pandas as pd

    if values.dtype == pl.Object and (numbers := native(values)).dtype == pl.Float64:
        values = numbers
    dtype = values.dtype
    if dtype in (pl.Object, pl.Null, pl.Decimal, pl.Int128) or dtype.is_nested():
        return pd.Series(cells_of(values), dtype=object)
    if dtype == pl.Date:
        # As datetime64 it would come back with a time; as objects it would have no `.dt`.
        return values.to_pandas(use_pyarrow_extension_array=True)
    if values.has_nulls() and (dtype.is_integer() or dtype == pl.Boolean):
        # NumPy's types would round these to floats.
        nullable = pd.api.types.pandas_dtype("boolean" if dtype == pl.Boolean else str(dtype))
        return pd.Series(nullable.__from_arrow__(values.to_arrow()))  # type: ignore[union-attr]
    # A copy, because Polars lends read-only memory and steps assign to cells.
    return values.to_pandas().copy()


def flattened(frame: "pd.DataFrame") -> "pd.DataFrame":
    """`frame` with a meaningful index as columns, and with plain, distinct column names."""
    import pandas as pd

    frame = frame.set_axis([_label(label) for label in frame.columns], axis="columns")
    levels = [
        level
        for level, name in enumerate(frame.index.names)
        if (
            name not in frame.columns
            if name is not None
            else not pd.api.types.is_integer_dtype(frame.index.get_level_values(level))
            and len(frame.index)
        )
    ]
    if levels:
        frame = frame.reset_index(level=levels)
        frame = frame.set_axis([_label(label) for label in frame.columns], axis="columns")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise PhaserError(f"The frame has two columns named {listing(repeated)}. Rename one.")
    return frame


def _label(label: object) -> str:
    if isinstance(label, tuple):
        return "__".join(str(part) for part in label if part != "")
    return str(label)


def column_from_pandas(name: str, values: "pd.Series[Any]") -> pl.Series:
    zone = getattr(values.dtype, "tz", None)
    if values.dtype.name.startswith(_NOT_IN_POLARS) or (zone and not zone_name(zone)):
        return series_of(name, [_from_pandas(value) for value in values.tolist()])
    return pl.from_pandas(values.rename("")).alias(name)


def _from_pandas(value: Any) -> Any:
    if not isinstance(value, str) and is_missing(value):
        return None
    if type(value).__name__ == "Timestamp" and not value.nanosecond:
        return value.to_pydatetime()
    return unboxed(value)


def from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    frame = flattened(frame)
    return pl.DataFrame([column_from_pandas(str(name), values) for name, values in frame.items()])

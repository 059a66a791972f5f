"""Whatever a user holds in memory, as a frame."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from phaser.errors import PhaserError
from phaser.table.pandas_frames import from_pandas, is_pandas
from phaser.table.records import Record, Row, cells_by_name
from phaser.table.values import series_of


def frame_of(data: Any) -> pl.DataFrame:
    """A Polars or pandas frame, an Arrow table, or any iterable of dicts."""
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if is_pandas(data):
        return from_pandas(data)
    if hasattr(data, "__arrow_c_stream__"):
        return pl.DataFrame(data)
    if not isinstance(data, Iterable) or isinstance(data, str | bytes | Mapping):
        raise PhaserError(f"Expected a list of dicts or a frame, but got {type(data).__name__}.")
    rows = plain_rows(data)
    cells, _ = cells_by_name(rows, gap=None)
    columns = [series_of(name, values) for name, values in cells.items()]
    return pl.DataFrame(columns) if columns else pl.DataFrame(height=len(rows))


def plain_rows(rows: Iterable[Any]) -> list[Record]:
    """Mappings as true dicts: a defaultdict would invent the keys that it is asked for."""
    rows = list(rows)
    if set(map(type, rows)) <= {dict, Row}:
        return rows
    for row in rows:
        if not isinstance(row, Mapping):
            raise PhaserError(f"Each row must be a dict, but one is {type(row).__name__}.")
    return list(map(dict, rows))

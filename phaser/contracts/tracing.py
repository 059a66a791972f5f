"""Which row of a table each row of a `pre` function's result came from.

The function never sees row numbers when it is judged. Only if someone asks where its failing rows
came from is it run again, in ways that prove the answer or give none.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import polars as pl

from phaser.contracts.data import Data, data_of
from phaser.table.pandas_frames import is_pandas
from phaser.table.text import as_text

_POSITION = "__phaser_position__"


class Trace:
    def __init__(self, pre: Callable[[Any], Any], given: Data) -> None:
        self._pre = pre
        self._given = given
        self.result = data_of(pre(given.for_functions()))

    @cached_property
    def origins(self) -> pl.Series | None:
        """For each row of the result, its position in the table given."""
        positions = pl.int_range(self._given.height, dtype=pl.UInt32, eager=True)
        for attempt in (self._carried_along, self._row_by_row):
            try:
                if (origins := attempt(self._given.for_functions(), positions)) is not None:
                    return origins
            except Exception:
                # It worked on the table itself, so it only dislikes the altered one.
                continue
        return None

    def _carried_along(self, table: Any, positions: pl.Series) -> pl.Series | None:
        """Filters and sorts keep an extra column, and are not changed by it."""
        if is_pandas(table):
            marked = table.assign(**{_POSITION: positions.to_numpy()})
        else:
            marked = table.with_columns(positions.alias(_POSITION))
        again = data_of(self._pre(marked))
        if _POSITION not in again.names or not self._is_result(again.frame(self.result.names)):
            return None
        origins = again.column(_POSITION)
        # A sum or a maximum of positions would pass for one.
        confirmed = self._counted_down(marked, len(positions))
        return origins if origins.equals(confirmed, check_dtypes=True) else None

    def _counted_down(self, marked: Any, height: int) -> pl.Series:
        """The origins once more, from positions that count down."""
        last = max(height - 1, 0)
        if is_pandas(marked):
            marked = marked.assign(**{_POSITION: last - marked[_POSITION]})
        else:
            marked = marked.with_columns((last - pl.col(_POSITION)).alias(_POSITION))
        return last - data_of(self._pre(marked)).column(_POSITION)

    def _row_by_row(self, table: Any, positions: pl.Series) -> pl.Series | None:
        """A function that keeps rows in place turns a reversed table into a reversed result."""
        if self.result.height != len(positions):
            return None
        again = data_of(self._pre(table.iloc[::-1] if is_pandas(table) else table.reverse()))
        return positions if self._is_result(again.frame().reverse()) else None

    def _is_result(self, frame: pl.DataFrame) -> bool:
        return all(
            as_text(one).equals(as_text(other)) if one.dtype == pl.Object else one.equals(other)
            for one, other in zip(frame, self.result.frame(), strict=True)
        )

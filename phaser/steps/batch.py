"""Steps over a list of all the rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from phaser.steps.base import Decorator, WholeTableStep
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Table
from phaser.table.convert import plain_rows
from phaser.table.pandas_frames import is_pandas
from phaser.table.records import (
    cells_by_name,
    cells_of,
    column_order,
    numbered,
    object_columns,
    rows_of,
    written_back,
)
from phaser.table.values import take


class BatchStep(WholeTableStep):
    """Make a step of a function that takes a list of dicts and returns one.

    Rows that it passes on keep their numbers; new rows get new ones.
    """

    kind = "batch"

    def transform(self, table: Table, ledger: Ledger) -> Table:
        frame = table.frame()
        given = {name: cells_of(frame.get_column(name)) for name in table.headers}
        rows = numbered(
            rows_of(given, frame.height, object_columns(frame)), table.numbers.to_list()
        )
        result = self.bound(ledger.context)(list(rows))
        if (
            not isinstance(result, Iterable)
            or isinstance(result, str | Mapping | pl.DataFrame)
            or is_pandas(result)
        ):
            raise self.wrong_result(result, "a list of dicts")
        returned: list[Any] = list(result)
        if not returned:
            return replace(table.with_frame(frame.clear()), open_headers=True)
        # `rows` keeps the dicts alive, so no new one can have the id of an old one.
        unclaimed = {id(row): position for position, row in enumerate(rows)}
        positions = [unclaimed.pop(id(row), None) for row in returned]
        at = pl.Series(positions, dtype=ROW_NUM_TYPE)
        cells, uniform = cells_by_name(plain_rows(returned), skip=[PHASER_ROW_NUM])
        columns = [frame.get_column(PHASER_ROW_NUM).gather(at)]
        for name in column_order(table.headers, cells, uniform):
            old = before = None
            if name in given:
                old, values = take(frame.get_column(name), at), given[name]
                before = [None if position is None else values[position] for position in positions]
            columns.append(written_back(name, cells[name], before, old))
        return replace(table.with_frame(pl.DataFrame(columns)), open_headers=False)


batch_step = Decorator(BatchStep)

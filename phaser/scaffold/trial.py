"""Trying column types on a column's cells. The types alone say what text means."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from phaser.columns import Column
from phaser.columns.survey import Survey
from phaser.table import Table

_GLANCE = 20
_EXAMPLE_WIDTH = 40


@dataclass
class Guess:
    """How to declare a column, and what its reader should know."""

    kind: type[Column] = Column
    options: dict[str, Any] = field(default_factory=dict)
    remark: str = ""
    # What `Trial.cells` become.
    values: pl.Series | None = None


class Trial:
    def __init__(self, table: Table, name: str, cells: pl.Series) -> None:
        self.name = name
        self.origin = table.origin
        self.cells = cells
        self.survey = Survey(name, [cells], origin=table.origin)

    def cast(self, kind: type[Column], **options: Any) -> pl.Series | None:
        """The cells under a type, unless it refuses one."""
        column = kind(self.name, **options)
        for cells in (self.cells.head(_GLANCE), self.cells):
            values, failed = column.cast_many(cells, self.survey)
            if failed is not None and failed.height:
                return None
        return values

    def misfit(self, kind: type[Column]) -> str | None:
        """The first cell that a type refuses, if it takes most."""
        column = kind(self.name)
        for cells in (self.cells.head(_GLANCE), self.cells):
            _, failed = column.cast_many(cells, self.survey)
            if failed is not None and failed.height * 2 >= len(cells):
                return None
        return (
            example(cells[failed["at"].sort()[0]]) if failed is not None and failed.height else None
        )

    def first(self, pattern: str) -> str | None:
        """The first cell that matches, as an example."""
        found = self.cells.filter(self.cells.str.contains(pattern))
        return example(found[0]) if len(found) else None


def example(text: str) -> str:
    """A cell, fit for a comment."""
    return repr(text[:_EXAMPLE_WIDTH] + "..." * (len(text) > _EXAMPLE_WIDTH))

"""Calendar dates."""

from datetime import date, datetime
from typing import Any, Unpack

import polars as pl

from phaser.columns.base import ColumnOptions
from phaser.columns.temporal import TemporalColumn


class DateColumn(TemporalColumn):
    """Dates. A cell that also has a time gives the date as it is written.

    >>> DateColumn("due").cast("31 Jan 2024")
    datetime.date(2024, 1, 31)
    """

    dtype = pl.Date()
    expected = "a date"

    def __init__(
        self,
        name: str,
        *args: Any,
        date_format: str | None = None,
        dayfirst: bool | None = None,
        min_value: date | str | None = None,
        max_value: date | str | None = None,
        **options: Unpack[ColumnOptions],
    ) -> None:
        self.date_format = date_format
        self._set_format(name, date_format, dayfirst)
        super().__init__(name, *args, **options)
        self._set_bounds(min_value, max_value)

    def _from_moment(self, moment: datetime) -> date:
        return moment.date()

    def _from_moments(self, moments: pl.Series) -> pl.Series:
        return moments if moments.dtype == pl.Date else moments.dt.date()

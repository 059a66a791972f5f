"""Dates with a time of day."""

from datetime import date, datetime, tzinfo
from typing import Any, Unpack
from zoneinfo import ZoneInfo

import polars as pl

from phaser.columns.base import ColumnOptions
from phaser.columns.temporal import TemporalColumn
from phaser.errors import PhaserError
from phaser.table.values import nulls, zone_name


class DateTimeColumn(TemporalColumn):
    """Datetimes, to the microsecond. An offset is kept; `default_tz` is for cells without one.

    >>> DateTimeColumn("at", default_tz="Europe/Oslo").cast("2024-01-31 5:30 PM").isoformat()
    '2024-01-31T17:30:00+01:00'
    """

    dtype = pl.Datetime("us")
    expected = "a date and time"

    def __init__(
        self,
        name: str,
        *args: Any,
        datetime_format: str | None = None,
        dayfirst: bool | None = None,
        default_tz: tzinfo | str | None = None,
        min_value: date | str | None = None,
        max_value: date | str | None = None,
        **options: Unpack[ColumnOptions],
    ) -> None:
        self.datetime_format = datetime_format
        self.default_tz = _zone(name, default_tz)
        self._set_format(name, datetime_format, dayfirst)
        super().__init__(name, *args, **options)
        self._set_bounds(min_value, max_value)

    def _from_moment(self, moment: datetime) -> datetime:
        zone = self.default_tz
        if moment.tzinfo or zone is None:
            return moment
        # pytz zones give the wrong offset unless they are asked this way.
        localize = getattr(zone, "localize", None)
        local: datetime = localize(moment) if localize else moment.replace(tzinfo=zone)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            raise self._bad(f" that occurs just once in {zone}, where clocks change; add an offset")
        return local

    def _from_moments(self, moments: pl.Series) -> pl.Series:
        zone = getattr(moments.dtype, "time_zone", None)
        if moments.dtype != (dtype := pl.Datetime("us", zone)):
            moments = moments.cast(dtype)
        if zone or self.default_tz is None:
            return moments
        if (name := zone_name(self.default_tz)) is None:
            return nulls("", len(moments), self.dtype)
        # Polars' zone tables cover fewer years than Python's.
        covered = moments.dt.year().is_between(1901, 2099).fill_null(True)
        local = moments.dt.replace_time_zone(name, ambiguous="null", non_existent="null")
        return local if covered.all() else pl.select(pl.when(covered).then(local)).to_series()


def _zone(column: str, zone: tzinfo | str | None) -> tzinfo | None:
    if zone is None or isinstance(zone, tzinfo):
        return zone
    try:
        return ZoneInfo(zone)
    except (KeyError, ValueError, TypeError, OSError):
        raise PhaserError(
            f"Column {column!r} has default_tz={zone!r}. Use a zone name such as 'Europe/Oslo'."
        ) from None

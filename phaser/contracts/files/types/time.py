"""Times of day."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import polars as pl

from phaser.columns.date_text import NotADate, parse_formatted
from phaser.columns.survey import Survey
from phaser.columns.typed import Parser
from phaser.contracts.files.types.limited import Exclusive
from phaser.errors import PhaserError
from phaser.table.values import nulls

_ISO = re.compile(r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[+-][0-9:]{2,5})?")
_WHOLE_SECONDS = "^(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]$"


class TimeColumn(Exclusive):
    """Times of day, in ISO form or `time_format`. One with an offset becomes the time in UTC.

    >>> TimeColumn("opens").cast("09:30+01:00")
    datetime.time(8, 30)
    """

    dtype = pl.Time()
    expected = "a time of day"

    def __init__(
        self,
        name: str,
        *,
        time_format: str | None = None,
        min_value: time | str | None = None,
        max_value: time | str | None = None,
        **options: Any,
    ) -> None:
        self.time_format = time_format
        if time_format is not None:
            if "%" not in time_format:
                raise PhaserError(
                    f"Column {name!r} has the format {time_format!r}. "
                    "Use strptime's codes, like '%H:%M'."
                )
            self.expected = f"{self.expected} in the format {time_format}"
        super().__init__(name, **options)
        self._set_bounds(min_value, max_value)
        self._check_room()

    def _declared(self, option: str, value: Any) -> Any:
        # Options may be given in ISO form whatever format the cells have.
        if self.time_format and isinstance(value, str) and _ISO.fullmatch(value):
            value = time.fromisoformat(value)
        return super()._declared(option, value)

    def _parse(self, text: str, survey: Survey) -> time:
        try:
            if self.time_format:
                return self._convert(parse_formatted(text, self.time_format).timetz())
            if _ISO.fullmatch(text):
                return self._convert(time.fromisoformat(text))
        except (NotADate, ValueError):
            pass
        raise self._bad()

    def _convert(self, value: Any) -> time:
        if not isinstance(value, time):
            raise self._bad()
        if value.utcoffset() is None:
            return value.replace(tzinfo=None)
        return datetime.combine(date(2000, 1, 2), value).astimezone(UTC).time()

    def _parsers(self, survey: Survey) -> Sequence[Parser]:
        return [self._whole_seconds]

    def _whole_seconds(self, text: pl.Series) -> pl.Series:
        if self.time_format:
            return nulls("", len(text), self.dtype)
        usual = text.set(~text.str.contains(_WHOLE_SECONDS).fill_null(True), None)
        return usual.str.to_time("%H:%M:%S")

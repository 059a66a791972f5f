"""Text into which other values are cast."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from phaser.columns.base import BadValue
from phaser.columns.survey import Survey
from phaser.contracts.files.types.formats import FormattedColumn
from phaser.table.text import as_text, text_of

_EXPECTED = "expected text, not a list or an object"


class StringColumn(FormattedColumn):
    """Unlike `Column`, it makes text of numbers and dates, and refuses lists and objects.

    >>> StringColumn("shelf").cast(12)
    '12'
    """

    def _cast(self, value: Any, survey: Survey) -> Any:
        if _is_nested(value):
            raise BadValue(_EXPECTED)
        value = super()._cast(value, survey)
        return value if isinstance(value, str | bytes) else text_of(value)

    def cast_many(self, values: pl.Series, survey: Survey) -> tuple[pl.Series, pl.DataFrame | None]:
        if values.dtype != pl.Object and not values.dtype.is_nested():
            values, _ = super().cast_many(values, survey)
            return values if values.dtype == pl.Binary else as_text(values), None
        cells = values.to_list()
        at = pl.Series("at", list(map(_is_nested, cells)), dtype=pl.Boolean).arg_true()
        text = [None if _is_nested(cell) else text_of(self._cast(cell, survey)) for cell in cells]
        failed = at.to_frame().with_columns(remark=pl.lit(_EXPECTED))
        return pl.Series(text, dtype=pl.String), failed


def _is_nested(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple | set)

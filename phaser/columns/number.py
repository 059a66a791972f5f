"""What whole, floating and exact numbers share."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, ClassVar, Unpack

import polars as pl

from phaser.columns.base import ColumnOptions
from phaser.columns.number_text import (
    MARKS,
    decimal_mark,
    not_a_number,
    parse_number,
    plain_digits,
)
from phaser.columns.survey import Survey
from phaser.columns.typed import Parser, TypedColumn
from phaser.errors import PhaserError

Number = int | float | Decimal


class NumberColumn(TypedColumn):
    expected = "a number"
    is_whole: ClassVar[bool] = False

    def __init__(
        self,
        name: str,
        *args: Any,
        min_value: Number | str | None = None,
        max_value: Number | str | None = None,
        decimal: str | None = None,
        **options: Unpack[ColumnOptions],
    ) -> None:
        if decimal not in (None, *MARKS):
            raise PhaserError(f"Column {name!r} has decimal={decimal!r}. Use '.' or ','.")
        self.decimal = decimal
        super().__init__(name, *args, **options)
        self._set_bounds(min_value, max_value)

    def _exact(self, number: Decimal) -> Any:
        """A finite number as this column's type. Raises `BadValue`."""
        raise NotImplementedError

    def _parse_plain(self, text: pl.Series, survey: Survey) -> pl.Series:
        """The quickest shortcut, for cells with no grouping or currency."""
        raise NotImplementedError

    def _from_digits(self, digits: pl.Series) -> pl.Series:
        """The shortcut for text like `-1234.5`."""
        raise NotImplementedError

    def _parse(self, text: str, survey: Survey) -> Any:
        number = parse_number(text, self.decimal, survey, self.is_whole)
        if number is None:
            raise self._bad()
        return self._exact(number)

    def _convert(self, value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, Number):
            raise self._bad()
        # The shortest spelling of a float is the number that was meant.
        number = Decimal(float.__repr__(value) if isinstance(value, float) else value)
        if not number.is_finite():
            raise self._bad()
        return self._exact(number)

    def _parsers(self, survey: Survey) -> Sequence[Parser]:
        return [
            lambda text: self._parse_plain(text, survey),
            lambda text: self._from_digits(plain_digits(text, self._mark(survey))),
        ]

    def _mark(self, survey: Survey) -> str:
        return self.decimal or decimal_mark(survey, self.is_whole)

    def _with_point(self, text: pl.Series, survey: Survey) -> pl.Series:
        """Ungrouped numbers with a point as their mark. Other text may come out as anything."""
        if self._mark(survey) == ".":
            return text
        cell = pl.col("text")
        unfit = cell.str.contains(".", literal=True) | cell.str.contains(",(?:$|[eE])")
        respelt = pl.when(~unfit).then(cell.str.replace(",", ".", literal=True))
        return text.to_frame("text").select(respelt).to_series()

    def _hopeless(self, text: pl.Expr) -> pl.Expr:
        return not_a_number(text)

    def _bound(self, option: str, value: Any) -> Any:
        # A bound need not be a value of the column: 0.5 and infinity can bound whole numbers.
        if isinstance(value, Number) and not isinstance(value, bool) and value == value:
            return value
        return super()._bound(option, value)

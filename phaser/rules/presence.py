"""The two rules that judge missing values."""

import polars as pl

from phaser.rules.base import Rule
from phaser.table.values import missing


class NotNull(Rule):
    """Not missing. With `literal`, NaN and empty text count as values."""

    kind = "null"
    judges_missing = True

    def __init__(self, literal: bool = False) -> None:
        self.literal = literal

    @property
    def expected(self) -> str:
        return "a value (null=False)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return value.is_not_null() if self.literal else ~missing(value, dtype)


class NotBlank(Rule):
    """Not missing, and not only spaces."""

    kind = "blank"
    judges_missing = True

    @property
    def expected(self) -> str:
        return "a value that is not blank (blank=False)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return ~missing(value.str.strip_chars_start() if dtype == pl.String else value, dtype)

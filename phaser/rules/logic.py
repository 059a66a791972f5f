"""Rules made of other rules."""

import polars as pl

from phaser.rules.base import Rule


class Not(Rule):
    kind = "not"

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    @property
    def expected(self) -> str:
        return f"anything but {self.rule.expected}"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return ~self.rule.passes_as_read(value, dtype)


class AllOf(Rule):
    kind = "all_of"

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules

    @property
    def expected(self) -> str:
        return " and ".join(rule.expected for rule in self.rules)

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return pl.all_horizontal(rule.passes_as_read(value, dtype) for rule in self.rules)

"""The rule type, its registry, and the one place that evaluates rules on a column."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any, ClassVar

import polars as pl

from phaser.table.native import native
from phaser.table.text import as_text
from phaser.table.values import is_missing, missing, nulls, overlay, series_of


class Scope(Enum):
    ROW = "row"  # Judges a row by itself, so chunks can be checked apart.
    TABLE = "table"  # Needs every row.


class Unsuitable(TypeError):
    """A rule cannot judge values of this type."""


RULES: dict[str, type["Rule"]] = {}


class Rule:
    """A kind, its parameters, a scope, and the expression that they amount to.

    A subclass that names its `kind` is listed in `RULES`. The kind is also the reason code.
    """

    kind: ClassVar[str]
    scope: ClassVar[Scope] = Scope.ROW
    # Only the presence rules judge missing values; for the rest they pass.
    judges_missing: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            RULES[cls.kind] = cls

    @property
    def params(self) -> dict[str, Any]:
        """The arguments that would make this rule again."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @property
    def expected(self) -> str:
        """What a passing value is, to follow the word "expected"."""
        raise NotImplementedError

    def reads_text(self, dtype: pl.DataType) -> bool:
        """Whether values of `dtype` are judged by how they are spelt."""
        return False

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        """True for good values. Raises `Unsuitable` for a `dtype` that it cannot judge."""
        raise NotImplementedError

    def passes_as_read(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        """`passes`, with the values spelt out first if the rule reads text."""
        if not self.reads_text(dtype):
            return self.passes(value, dtype)
        text = value.map_batches(as_text, return_dtype=pl.String, is_elementwise=True)
        return self.passes(text, pl.String())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and (self.kind, self.params) == (other.kind, other.params)

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        return f"{type(self).__name__}({params})"


def failures(rules: Sequence[Rule], values: pl.Series) -> list[pl.Series]:
    """For each row rule, which of `values` break it."""
    if not rules:
        return []
    if values.dtype == pl.Object:
        return _failures_by_type(rules, values.to_list())
    return _failures(rules, values)


def _failures(rules: Sequence[Rule], values: pl.Series, opaque: bool = False) -> list[pl.Series]:
    """With `opaque`, `values` is the text of objects that have no native type."""
    dtype: pl.DataType = pl.Object() if opaque else values.dtype
    frame = values.to_frame("value")
    if any(rule.reads_text(dtype) for rule in rules):
        frame = frame.with_columns(text=as_text(values))
    absent = missing(pl.col("value"), values.dtype)
    checks = []
    for index, rule in enumerate(rules):
        try:
            if rule.reads_text(dtype):
                broken = ~rule.passes(pl.col("text"), pl.String())
            else:
                broken = ~rule.passes(pl.col("value"), dtype)
        except Unsuitable:
            broken = pl.lit(True)
        checks.append((broken if rule.judges_missing else broken & ~absent).alias(str(index)))
    return frame.select_seq(checks).get_columns()


def by_type(
    cells: Sequence[Any], absent: Callable[[Any], bool] = is_missing
) -> Iterator[tuple[pl.Series, pl.Series]]:
    """The positions and values of each type in a mixed column. `absent` cells become nulls."""
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for position, cell in enumerate(cells):
        # Decimals may have no one scale that holds them all.
        scale = cell.as_tuple().exponent if isinstance(cell, Decimal) else None
        kind = type(cell), getattr(cell, "tzinfo", None) is None, scale
        groups[None if absent(cell) else kind].append(position)
    for key, positions in groups.items():
        values = native(series_of("", [key and cells[position] for position in positions]))
        yield pl.Series(positions, dtype=pl.UInt32), values


def _failures_by_type(rules: Sequence[Rule], cells: list[Any]) -> list[pl.Series]:
    """Judge each value of a mixed column as it would be judged among its own kind."""
    masks = [nulls("", len(cells), pl.Boolean) for _ in rules]
    for at, values in by_type(cells):
        opaque = values.dtype == pl.Object
        found = _failures(rules, as_text(values) if opaque else values, opaque)
        masks = [overlay(mask, at, part) for mask, part in zip(masks, found, strict=True)]
    return masks

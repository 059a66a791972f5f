"""Uniqueness, which needs the whole table."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from phaser.events import about_cell
from phaser.rules.base import Rule, Scope
from phaser.rules.keys import repeated
from phaser.table import Table
from phaser.table.native import native
from phaser.table.text import WHITESPACE, as_text, text_of
from phaser.table.values import is_missing, missing


class Unique(Rule):
    """No two rows share a key. A row whose key is wholly missing is not judged."""

    kind = "unique"
    scope = Scope.TABLE

    def __init__(self, strip: bool = False, ignore_case: bool = False) -> None:
        self.strip = strip
        self.ignore_case = ignore_case

    @property
    def expected(self) -> str:
        return "a value that no other row has (unique)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return value.is_first_distinct()

    def keys(self, table: Table, names: Sequence[str]) -> pl.DataFrame:
        """Columns that are equal exactly where the rows' keys are, and null where missing."""
        keys = []
        for index, name in enumerate(names):
            values = native(table.column(name)).alias(str(index))
            if values.dtype == pl.Object:
                values = self._identities(values)
            elif values.dtype in (pl.Categorical, pl.Enum, pl.Null):
                values = values.cast(pl.String)
            keys.append(values)
        frame = pl.DataFrame(keys)
        return frame.select(self._key(pl.col(name), dtype) for name, dtype in frame.schema.items())

    def _key(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if dtype == pl.String:
            value = value.str.strip_chars() if self.strip else value
            value = value.str.to_lowercase() if self.ignore_case else value
        return pl.when(~missing(value, dtype)).then(value)

    def _identities(
        self, values: pl.Series, absent: Callable[[Any], bool] = is_missing
    ) -> pl.Series:
        """Number mixed values so that those equal in Python get the same number."""
        seen: dict[Any, int] = {}
        numbers: list[int | None] = []
        for value in values.to_list():
            if isinstance(value, str):
                value = value.strip(WHITESPACE) if self.strip else value
                value = value.lower() if self.ignore_case else value
            numbers.append(None if absent(value) else seen.setdefault(_hashable(value), len(seen)))
        return pl.Series(values.name, numbers, dtype=pl.UInt32)

    def every_copy(self, frame: pl.DataFrame) -> pl.Series:
        """Which rows equal another, the first included. Null equals null, and NaN equals NaN."""
        keys = [
            self._identities(values, lambda cell: cell is None)
            if values.dtype == pl.Object
            else values
            for values in frame
        ]
        return repeated(pl.DataFrame(keys, height=frame.height))

    def later_copies(self, table: Table, names: Sequence[str]) -> pl.DataFrame:
        """An event for each row whose key an earlier row has."""
        keys = self.keys(table, names)
        key = pl.struct(keys.columns) if keys.width > 1 else pl.col("0")
        judged = keys.with_row_index("at").filter(repeated(keys))
        judged = judged.filter(pl.any_horizontal(pl.col(keys.columns).is_not_null()))
        if judged.is_empty():
            return pl.DataFrame()
        copies = judged.select("at", first=pl.col("at").first().over(key)).filter(
            pl.col("at") != pl.col("first")
        )
        numbers = table.numbers
        values = [as_text(table.column(name).alias("").gather(copies["at"])) for name in names]
        first = numbers.gather(copies["first"])
        found = pl.select(
            row_num=numbers.gather(copies["at"]),
            column=pl.lit(", ".join(names)),
            value=pl.concat_str([pl.lit(value).fill_null("") for value in values], separator=", "),
            first=first,
            first_line=table.origin.lines_of(first),
        )
        line = pl.format(" (line {})", "first_line").fill_null("")
        remark = pl.format(
            "row {} repeats row {}{}, but values must be unique", "row_num", "first", line
        )
        message = about_cell(pl.col("column"), pl.col("value"), remark)
        return found.select("row_num", "column", "value", message=message)


def _hashable(value: Any) -> Any:
    if isinstance(value, float) and value != value:
        return float, "NaN"
    if isinstance(value, dict):
        return dict, frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return type(value), tuple(map(_hashable, value))
    if isinstance(value, set):
        return frozenset(value)
    return value if getattr(value, "__hash__", None) else (type(value), repr(value), text_of(value))

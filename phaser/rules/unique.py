"""Uniqueness, which needs the whole table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import polars as pl

from phaser.events import about_cell
from phaser.rules.base import Rule, Scope
from phaser.rules.keys import repeated
from phaser.table import Origin, Table
from phaser.table.native import native
from phaser.table.records import may_be_edited
from phaser.table.shuffle import KEY_BYTES, pile_count, piled
from phaser.table.table import counting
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

    def leaders(self, table: Table, names: Sequence[str], last: bool = False) -> pl.Series:
        """For each row, the position of the first row with its key, or of the `last`."""
        leaders = counting(table.height, 0)
        for keys in self._repeating(table, names):
            leaders.scatter(keys["at"], _leaders(keys, last))
        return leaders

    def _repeating(self, table: Table, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        """The keys that repeat, with the position that each is `at`. Equal keys come together."""
        table = table.select(list(dict.fromkeys(names))).with_native_types()
        count = pile_count(table, names, KEY_BYTES)
        # Mixed values are told apart in Python, which must see them all.
        if count == 1 or any(map(may_be_edited, table.schema.values())):
            piles: Iterable[pl.DataFrame] = [self.keys(table, names).with_row_index("at")]
        else:
            parts = (self.keys(part, names) for part in table.each_chunk())
            starts = accumulate(map(len, table.held), initial=0)
            piles = piled(
                (keys.with_row_index("at", start), keys.hash_rows() % count)
                for keys, start in zip(parts, starts, strict=False)
            )
        for keys in piles:
            if (twice := repeated(keys.drop("at"))).any():
                yield keys.filter(twice)

    def copies(self, table: Table, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        """An event for each row whose key an earlier row has, a chunk at a time."""
        found = []
        for keys in self._repeating(table, names):
            judged = keys.filter(pl.any_horizontal(pl.exclude("at").is_not_null()))
            pairs = judged.select("at", first=_leaders(judged))
            found.append(pairs.filter(pl.col("at") != pl.col("first")))
        if not found:
            return
        copies, numbers, start = pl.concat(found).sort("at"), table.numbers, 0
        for chunk in table.held:
            own = copies.head(copies["at"].search_sorted(start + len(chunk)))
            if own.height:
                cells = [chunk.columns[name].get().gather(own["at"] - start) for name in names]
                yield _events(names, cells, numbers[own["at"]], numbers[own["first"]], table.origin)
            copies, start = copies.slice(own.height), start + len(chunk)

    def later_copies(self, table: Table, names: Sequence[str]) -> pl.DataFrame:
        found = list(self.copies(table, names))
        return pl.concat(found) if found else pl.DataFrame()


def _leaders(keys: pl.DataFrame, last: bool = False) -> pl.Series:
    names = [name for name in keys.columns if name != "at"]
    leader = pl.col("at").max() if last else pl.col("at").min()
    key = pl.struct(names) if len(names) > 1 else pl.col(names[0])
    return keys.lazy().select(leader.over(key)).collect(engine="streaming").to_series()


def _events(
    names: Sequence[str], cells: list[pl.Series], rows: pl.Series, first: pl.Series, origin: Origin
) -> pl.DataFrame:
    found = pl.select(
        row_num=rows,
        column=pl.lit(", ".join(names)),
        value=pl.concat_str([pl.lit(as_text(c)).fill_null("") for c in cells], separator=", "),
        first=first,
        first_line=origin.lines_of(first),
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

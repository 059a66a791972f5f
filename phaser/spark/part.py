"""Some rows of a table, as an executor works on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Final, NamedTuple, Self

import polars as pl

from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin, Table
from phaser.table.values import nulls, take

FACTS: Final = pl.Schema(
    {
        "row_num": ROW_NUM_TYPE,
        "line": pl.UInt32,
        # The position of the part that it entered the phase in.
        "home": pl.Int64,
        # It has a warning from this phase, or from an earlier one.
        "warned": pl.Boolean,
        "warned_before": pl.Boolean,
    }
)


@dataclass(frozen=True)
class PartOrigin(Origin):
    """It knows the lines of some rows only, and `lines` just says that there is a file."""

    known: pl.DataFrame = field(default_factory=FACTS.to_frame)

    def lines_of(self, numbers: pl.Series) -> pl.Series:
        return facts_of(numbers, self.known)["line"]


class PartTable(Table):
    def has(self, numbers: pl.Series) -> pl.Series:
        """A table's own way takes memory for every row of the whole source."""
        return self.numbers.is_in(numbers.cast(ROW_NUM_TYPE).implode()).fill_null(False)


def facts_of(numbers: pl.Series, known: pl.DataFrame) -> pl.DataFrame:
    if numbers.equals(known["row_num"]):
        return known
    wanted = numbers.cast(ROW_NUM_TYPE).to_frame("row_num")
    return wanted.join(known, on="row_num", how="left", maintain_order="left")


def new_facts(numbers: pl.Series, lines: pl.Series | None = None) -> pl.DataFrame:
    given = pl.DataFrame({"row_num": numbers, **({} if lines is None else {"line": lines})})
    blank = {n: pl.lit(None, dtype) for n, dtype in FACTS.items() if n not in given.columns}
    return given.with_columns(**blank).cast(FACTS)


@dataclass(frozen=True)
class Part:
    # Parts are in the order of their positions, which may have gaps.
    position: int
    # With row numbers last.
    frame: pl.DataFrame
    # One row for each of the frame's.
    facts: pl.DataFrame
    # What the work that made it left for the next.
    marks: Mapping[str, Any] = field(default_factory=dict)
    # The rest is filled in when the part is loaded.
    origin: Origin = field(default_factory=Origin)
    open_headers: bool = False
    # What `SparkTable.receiving` brought for this part.
    received: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def numbers(self) -> pl.Series:
        return self.frame.get_column(PHASER_ROW_NUM)

    def table(self) -> Table:
        shared = {each.name: getattr(self.origin, each.name) for each in fields(Origin)}
        origin = PartOrigin(**shared, known=self.facts)
        return PartTable([self.frame], origin, self.open_headers)

    def holding(self, frame: pl.DataFrame) -> Self:
        """With other rows, or the same in another order. They have been numbered."""
        return replace(self, frame=frame, facts=facts_of(frame[PHASER_ROW_NUM], self.facts))

    @property
    def columns(self) -> list[pl.Series]:
        return self.frame.get_columns()[:-1]

    def with_columns(self, columns: Sequence[pl.Series]) -> Self:
        """With these columns in place of all that it has."""
        return replace(self, frame=pl.DataFrame([*columns, self.numbers]))

    def taking(self, at: pl.Series) -> Self:
        frame = pl.DataFrame([take(column, at) for column in self.frame])
        return replace(self, frame=frame, facts=self.facts[at])

    def numbered(self, numbers: pl.Series) -> Self:
        numbers = numbers.cast(ROW_NUM_TYPE)
        frame = pl.DataFrame([*self.frame.get_columns()[:-1], numbers.alias(PHASER_ROW_NUM)])
        return replace(self, frame=frame, facts=self.facts.with_columns(row_num=numbers))


def blank_frame(schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    columns = [nulls(name, 0, dtype) for name, dtype in schema.items()]
    return pl.DataFrame([*columns, nulls(PHASER_ROW_NUM, 0, ROW_NUM_TYPE)])


class Made(NamedTuple):
    """What work on a part gives."""

    part: Part | None
    # For the driver, so it must be small.
    report: Any = None
    # For other parts, by their positions.
    letters: Mapping[int, Any] = {}

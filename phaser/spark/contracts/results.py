"""A part as contracts see it, and results whose failing rows stay on the executors."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import polars as pl

from phaser.contracts.checks import RowCheck
from phaser.contracts.data import Data
from phaser.contracts.results import StepResult
from phaser.errors import PhaserError
from phaser.spark.part import Part
from phaser.spark.table import SparkTable


class PartData(Data):
    """Its columns keep the types of the whole table's. `held_as` names those that are hidden."""

    def __init__(
        self, part: Part, names: Iterable[str], held_as: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(names)
        self.part = part
        held_as = held_as or {}
        self._columns = {n: part.frame[held_as.get(n, n)].alias(n) for n in self.names}

    @property
    def height(self) -> int:
        return self.part.frame.height

    def numbers(self, at: pl.Series) -> pl.Series:
        return self.part.numbers.gather(at)


# For a part: the data that was judged, and the positions of the rows that failed.
Locate = Callable[[Part], tuple[PartData, pl.Series]]


@dataclass(eq=False)
class SparkStepResult(StepResult):
    table: SparkTable | None = field(default=None, repr=False)
    locate: Locate | None = field(default=None, repr=False)

    def positions(self) -> NoReturn:
        raise PhaserError("On Spark, get failing rows from get_sundered_data or get_data_extracts.")

    def extract(self, most: int) -> Any:
        if not (self.table and self.locate and self.evaluated):
            return None
        locate, check = self.locate, shippable(self.check)

        def first_rows(part: Part) -> PartData:
            data, at = locate(part)
            at = check.extracted(data, at)[0].head(most)
            return PartData(part.with_columns(data.frame().get_columns()).taking(at), data.names)

        table = self.table
        found: Sequence[PartData] = [first_rows(table.blank())]
        if self.n_failed:
            found = list(table.ask(first_rows).values())
        frame = pl.concat([each.part.frame for each in found])
        data = PartData(table.blank().holding(frame), found[0].names)
        at, names = check.extracted(data, pl.int_range(data.height, dtype=pl.UInt32, eager=True))
        return data.extract(at.head(most), names)


def shippable(check: Any) -> RowCheck:
    """Without the functions of an expression check, which may hold on to a Spark frame."""
    if any(map(callable, getattr(check, "expressions", ()))):
        return RowCheck(expected=check.expected)
    return check  # type: ignore[no-any-return]

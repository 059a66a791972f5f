"""Tables whose rows never come to this machine. They do the judging where the rows are."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from phaser.contracts.data.base import Data

if TYPE_CHECKING:
    from phaser.contracts.contract import Contract
    from phaser.contracts.results import StepResult
    from phaser.quality import QualityReport, QualityRule


class Distributed(Data):
    def load(self, names: Iterable[str] | None) -> None:
        """Nothing is fetched."""

    def column(self, name: str) -> pl.Series:
        raise TypeError("The rows of a distributed table cannot be read from here.")

    def with_columns(self, contract: "Contract") -> tuple[Data, list["StepResult"]]:
        """As `column_steps.apply`."""
        raise NotImplementedError

    def judged(self, results: Sequence["StepResult"]) -> list[list["StepResult"]]:
        """For each planned result, the finished one, or one for each of its segments."""
        raise NotImplementedError

    def quality(self, rules: Sequence["QualityRule"]) -> "QualityReport":
        raise NotImplementedError

    def sundered(self, failed: Sequence["StepResult"], failing: bool) -> Any:
        """The rows that fail one of these row checks, or the rest."""
        raise NotImplementedError

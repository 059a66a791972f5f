"""What a run on Spark returns."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, cast

from pyspark.sql import DataFrame

from phaser.pipeline.problems import Problem
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.step_result import OUTCOMES, with_total
from phaser.spark.export import to_spark
from phaser.spark.table import SparkTable


@dataclass(eq=False, repr=False)
class SparkResult(PipelineResult):
    """Its counts take in every event, though `events` may list only the first of each problem."""

    # By phase, step, type, column and code.
    unlisted: Counter[tuple[Any, ...]] = field(default_factory=Counter)
    # Rows that had a warning in one phase, and were reported in a later one too.
    rows_reported_again: int = 0

    @property
    def problems(self) -> list[Problem]:
        return [
            replace(p, count=p.count + self.unlisted[p.phase, p.step, p.type, p.column, p.code])
            for p in super().problems
        ]

    @property
    def record_outcomes(self) -> dict[str, int]:
        if not self.unlisted:
            return super().record_outcomes
        counts = {name: sum(p.record_outcomes[name] for p in self.phases) for name in OUTCOMES}
        counts["warned"] -= self.rows_reported_again
        others = sum(counts.values()) - counts["valid"]
        return with_total(counts | {"valid": max(self.rows_read + self.rows_added - others, 0)})

    def to_spark(self) -> DataFrame:
        """The final rows, still on the executors."""
        table = cast(SparkTable, self._final())
        return to_spark(table, table.headers)

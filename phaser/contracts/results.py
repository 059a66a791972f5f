"""What one expanded step found."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from phaser.contracts.actions import filled
from phaser.contracts.checks import Check, RowCheck
from phaser.contracts.data import Data
from phaser.contracts.segments import Segment
from phaser.contracts.step import Step
from phaser.contracts.thresholds import LEVELS, Thresholds
from phaser.contracts.tracing import Trace


@dataclass(eq=False)
class StepResult:
    """The counts are None for a step that was skipped or could not be evaluated."""

    method: str
    check: Check = field(repr=False)
    # None for the steps that a contract's columns add.
    step: Step | None = field(default=None, repr=False)
    i: int = 0
    # Its number before segments were expanded.
    i_o: int = 0
    segment: Segment | None = field(default=None, repr=False)
    active: bool = True
    n: int | None = None
    n_failed: int | None = None
    # Why the step was not evaluated, or why a table check failed. It holds no cell value.
    reason: str | None = None
    # What a user's function or the engine raised. Its text may quote a cell, so no report has it.
    error: BaseException | None = field(default=None, repr=False)
    thresholds: Thresholds | None = None
    levels: dict[str, bool | None] = field(default_factory=lambda: dict.fromkeys(LEVELS))
    time: datetime | None = None
    seconds: float | None = None
    # The table that was judged, and the way back from it if `pre` made it.
    data: Data | None = field(default=None, repr=False)
    trace: Trace | None = field(default=None, repr=False)
    # The positions of the segment's rows, and for each row judged, whether it failed.
    within: pl.Series | None = field(default=None, repr=False)
    failing: pl.Series | None = field(default=None, repr=False)

    @property
    def column(self) -> str | list[str] | None:
        return self.check.column

    @property
    def per_row(self) -> bool:
        return isinstance(self.check, RowCheck)

    @property
    def evaluated(self) -> bool:
        return self.n_failed is not None

    @property
    def passed(self) -> bool | None:
        """None for a skipped step."""
        return self.n_failed == 0 if self.active else None

    @property
    def n_passed(self) -> int | None:
        return None if self.n is None or self.n_failed is None else self.n - self.n_failed

    @property
    def f_failed(self) -> float | None:
        return None if self.n_failed is None else self.n_failed / (self.n or 1)

    @property
    def f_passed(self) -> float | None:
        if self.n_passed is None:
            return None
        return self.n_passed / self.n if self.n else 1.0

    @property
    def autobrief(self) -> str:
        names = ", ".join(f"`{name}`" for name in self.check.named or ())
        return f"Expect {self.check.expected}{names and ' in '}{names}."

    @property
    def brief(self) -> str | None:
        given = self.step.brief if self.step else None
        if not isinstance(given, str):
            return self.autobrief if given else None
        return filled(given.replace("{auto}", self.autobrief), self.facts())

    @property
    def failure_text(self) -> str:
        where = f"Step {self.i} ({self.method})"
        if not self.evaluated:
            return f"{where} was not evaluated: {self.reason}"
        if self.reason:
            return f"{where} failed. {self.reason}"
        return f"{where} failed for {self.n_failed:,} of {self.n:,} rows. {self.autobrief}"

    def facts(self) -> dict[str, Any]:
        return {
            "step": self.i,
            "column": self.column,
            "value": self.check.values,
            "type": self.method,
        }

    def metadata(self, level: str) -> dict[str, Any]:
        return self.facts() | {
            "time": str(self.time),
            "level": level,
            "level_num": LEVELS[level],
            "autobrief": self.autobrief,
            "failure_text": self.failure_text,
        }

    def positions(self) -> pl.Series:
        """Where the failing rows are in the table that was judged."""
        at = pl.Series(dtype=pl.UInt32) if self.failing is None else self.failing.arg_true()
        return at if self.within is None else self.within.gather(at)

    def origins(self) -> pl.Series | None:
        """Where they are in the table that was validated. None if `pre` hides that."""
        at = self.positions()
        if self.trace is None or at.is_empty():
            return at
        return None if self.trace.origins is None else self.trace.origins.gather(at)

    def extract(self, most: int) -> Any:
        if self.data is None or not isinstance(self.check, RowCheck) or not self.evaluated:
            return None
        at, names = self.check.extracted(self.data, self.positions())
        return self.data.extract(at.head(most), names)

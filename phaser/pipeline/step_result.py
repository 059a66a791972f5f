"""What one phase of a pipeline did."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import polars as pl

from phaser.events import DROPPED_ROW, ERROR, WARNING
from phaser.phase.execute import PhaseResult, PhaseRun
from phaser.pipeline.route import route_of
from phaser.quality_report import QualityReport
from phaser.table import Table

OUTCOMES = ("valid", "warned", "skipped", "quarantined", "rejected", "unprocessed")
_IN_MEMORY = ("lines", "reported")
_FEW_ROWS = 1000


@dataclass
class StepResult(PhaseResult):
    # For a phase that reads sources: each one's name, and how it was read.
    sources: list[dict[str, Any]] = field(default_factory=list)
    # What became of each row. `total` is the sum of the others.
    record_outcomes: dict[str, int] = field(default_factory=dict)
    quality_reports: list[QualityReport] = field(default_factory=list)
    # Its rows count as written.
    final: bool = False
    # The rest is for reports.
    route: dict[str, Any] = field(default_factory=dict, repr=False)
    # The rows' lines where they get their numbers: "in" from a source, "out" when renumbered.
    # Under "former", kept in the same way, are the numbers that renumbered rows had.
    lines: dict[str, pl.Series] = field(default_factory=dict, repr=False, compare=False)
    # The rows that have problems, as they entered, unless they are many and in files.
    reported: Table | None = field(default=None, repr=False, compare=False)

    @property
    def step_id(self) -> str:
        return self.name

    @classmethod
    def of(cls, run: PhaseRun, quarantines: bool, finished: bool, **more: Any) -> Self:
        result, ledger = run.result, run.ledger
        counts = dict.fromkeys(OUTCOMES, 0)
        problems = ledger.log.since(ledger.start)
        counts["rejected"] = min(problems.rows("type", ERROR).n_unique(), result.rows_rejected)
        set_aside = result.rows_rejected - counts["rejected"]
        counts["quarantined" if quarantines else "skipped"] = set_aside
        if len(warned := problems.rows("type", WARNING)):
            worse = problems.rows("type", ERROR, DROPPED_ROW)
            counts["warned"] = warned.filter(~warned.is_in(worse.implode())).n_unique()
        total = result.rows_in + result.rows_added
        counts["valid" if finished and not ledger.stopped else "unprocessed"] = max(
            total - sum(counts.values()), 0
        )
        shared = {option.name: getattr(result, option.name) for option in fields(PhaseResult)}
        reports = list(ledger.reports.values())
        step = cls(**shared, record_outcomes=with_total(counts), quality_reports=reports, **more)
        step._note_route(run)
        return step

    def _note_route(self, run: PhaseRun) -> None:
        ledger = run.ledger
        self.route = route_of(run)
        if self.sources and ledger.entry.origin.lines is not None:
            self.lines["in"] = ledger.entry.origin.lines
        if run.plan.renumber and run.table.origin.lines is not None:
            self.lines["out"] = run.table.origin.lines
        if run.former_numbers is not None:
            self.lines["former"] = run.former_numbers
        if ledger.entry.height <= _FEW_ROWS or ledger.dry_run or not ledger.context.working_dir:
            self.reported = ledger.entry

    def to_dict(self) -> dict[str, Any]:
        data = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in _IN_MEMORY}
        data["quality_reports"] = [report.to_dict() for report in self.quality_reports]
        return {
            "step_id": data.pop("name"),
            "duration_seconds": round(data.pop("seconds"), 6),
            **data,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        data = dict(stored)
        data["quality_reports"] = list(map(QualityReport.from_dict, data["quality_reports"]))
        return cls(name=data.pop("step_id"), seconds=data.pop("duration_seconds"), **data)


def with_total(counts: Mapping[str, int]) -> dict[str, int]:
    return {"total": sum(counts.values()), **counts}

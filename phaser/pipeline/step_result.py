"""What one phase of a pipeline did."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from phaser.events import ERROR, WARNING
from phaser.phase.execute import PhaseResult, PhaseRun
from phaser.quality_report import QualityReport

OUTCOMES = ("valid", "warned", "skipped", "quarantined", "rejected", "unprocessed")


@dataclass
class StepResult(PhaseResult):
    # For a phase that reads sources: each one's name, and how it was read.
    sources: list[dict[str, Any]] = field(default_factory=list)
    # What became of each row. `total` is the sum of the others.
    record_outcomes: dict[str, int] = field(default_factory=dict)
    quality_reports: list[QualityReport] = field(default_factory=list)
    # Its rows count as written.
    final: bool = False

    @property
    def step_id(self) -> str:
        return self.name

    @classmethod
    def of(cls, run: PhaseRun, quarantines: bool, finished: bool, **more: Any) -> Self:
        result, ledger = run.result, run.ledger
        counts = dict.fromkeys(OUTCOMES, 0)
        if (events := ledger.log.problems(ledger.start)).height:
            rows = {
                kind: events["row_num"].filter(events["type"] == kind).drop_nulls()
                for kind in (ERROR, WARNING)
            }
            counts["rejected"] = min(rows[ERROR].n_unique(), result.rows_rejected)
            counts["quarantined" if quarantines else "skipped"] = (
                result.rows_rejected - counts["rejected"]
            )
            if len(rows[WARNING]):
                reported = events["row_num"].filter(events["type"] != WARNING).drop_nulls()
                counts["warned"] = (
                    rows[WARNING].filter(~rows[WARNING].is_in(reported.implode())).n_unique()
                )
        total = result.rows_in + result.rows_added
        counts["valid" if finished and not ledger.stopped else "unprocessed"] = max(
            total - sum(counts.values()), 0
        )
        shared = {option.name: getattr(result, option.name) for option in fields(PhaseResult)}
        reports = list(ledger.reports.values())
        return cls(**shared, record_outcomes=with_total(counts), quality_reports=reports, **more)

    def to_dict(self) -> dict[str, Any]:
        data = {option.name: getattr(self, option.name) for option in fields(self)}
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

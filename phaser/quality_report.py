"""What quality rules found. A report's `to_dict()` is safe to publish."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

ERROR, WARNING, INFO = "error", "warning", "info"

_PUBLIC = ("name", "severity", "passed", "skip_reason", "failure_count", "observed")


@dataclass(frozen=True)
class Outcome:
    """One rule's result. `passed` is None if the rule was skipped."""

    name: str
    severity: str
    passed: bool | None
    skip_reason: str | None = None
    failure_count: int = 0
    observed: int | float | None = None
    # Why it failed, for people. It may quote the data, so it is never serialised.
    message: str | None = field(default=None, compare=False, repr=False)

    @property
    def blocks(self) -> bool:
        """Whether this outcome fails the batch."""
        return self.passed is False and self.severity == ERROR

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PUBLIC}


@dataclass
class QualityReport:
    """The outcomes of a list of rules, in order. Rules without one are unprocessed.

    >>> report = QualityReport("contract", total_rules=2, outcomes=[Outcome("a", "error", True)])
    >>> report.passed, report.unprocessed, report.success
    (1, 1, False)
    """

    scope: str = "contract"
    total_rules: int = 0
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def evaluated(self) -> int:
        return self.passed + self.failed

    @property
    def passed(self) -> int:
        return sum(outcome.passed is True for outcome in self.outcomes)

    @property
    def failed(self) -> int:
        return sum(outcome.passed is False for outcome in self.outcomes)

    @property
    def errors(self) -> int:
        return sum(outcome.blocks for outcome in self.outcomes)

    @property
    def warnings(self) -> int:
        return sum(o.passed is False and o.severity == WARNING for o in self.outcomes)

    @property
    def skipped(self) -> int:
        return sum(outcome.passed is None for outcome in self.outcomes)

    @property
    def unprocessed(self) -> int:
        return self.total_rules - len(self.outcomes)

    @property
    def complete(self) -> bool:
        return not self.unprocessed

    @property
    def success(self) -> bool:
        """Every rule was reached, and none of severity `error` failed."""
        return self.complete and not self.errors

    def to_dict(self) -> dict[str, Any]:
        outcomes = [outcome.to_dict() for outcome in self.outcomes]
        return {"scope": self.scope, **quality_summary([self]), "outcomes": outcomes}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        outcomes = [Outcome(*(entry[name] for name in _PUBLIC)) for entry in data["outcomes"]]
        return cls(data["scope"], data["total_rules"], outcomes)


_COUNTS = (
    "total_rules", "evaluated", "passed", "failed", "errors", "warnings", "skipped", "unprocessed",
)  # fmt: skip


def quality_summary(reports: Iterable[QualityReport]) -> dict[str, Any]:
    """The counts of all reports added up, so a rule evaluated twice counts twice.

    >>> summary = quality_summary([QualityReport(total_rules=2), QualityReport(total_rules=1)])
    >>> summary["unprocessed"], summary["complete"]
    (3, False)
    """
    reports = list(reports)
    counts = {name: sum(getattr(report, name) for report in reports) for name in _COUNTS}
    return counts | {"complete": not counts["unprocessed"]}

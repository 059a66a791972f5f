"""What a run returns."""

import secrets
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from phaser.errors import PhaserError
from phaser.events import DROPPED_ROW, ERROR, WARNING, EventLog
from phaser.phase.execute import PhaseResult
from phaser.pipeline.problems import Problem, group_problems
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.native import native_frame
from phaser.table.pandas_frames import to_pandas
from phaser.table.records import Record

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class PipelineResult:
    """The outcome of one run, whether it succeeded or failed."""

    pipeline_name: str
    log: EventLog
    run_id: str = field(default_factory=lambda: secrets.token_hex(6))
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    success: bool = False
    dry_run: bool = False
    duration_seconds: float = 0.0
    # The source's name, and how it was read.
    source: str | None = None
    read_as: dict[str, Any] = field(default_factory=dict)
    output: Path | None = None
    working_dir: Path | None = None
    resumed_from: str | None = None
    rows_read: int = 0
    phases: list[PhaseResult] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    table: Table | None = None

    @property
    def rows_written(self) -> int:
        """The final rows: those written, or that a dry run would write. 0 if the run failed."""
        if not self.success:
            return 0
        return self.phases[-1].rows_out if self.phases else self.rows_read

    @property
    def rows_rejected(self) -> int:
        return sum(phase.rows_rejected for phase in self.phases)

    @property
    def rows_filtered(self) -> int:
        return sum(phase.rows_filtered for phase in self.phases)

    @property
    def rows_added(self) -> int:
        return sum(phase.rows_added for phase in self.phases)

    @cached_property
    def events(self) -> pl.DataFrame:
        """Every event: phase, step, type, row_num, line, column, value, code and message."""
        return self.log.frame()

    @property
    def problems(self) -> list[Problem]:
        """Errors, rejections and warnings, grouped by where and why they arose."""
        mark = self.log.mark()
        if vars(self).get("_grouped", (None,))[0] != mark:
            self._grouped = mark, group_problems(self.log.problems())
        return self._grouped[1]

    def to_records(self) -> list[Record]:
        return self._final().records()

    def to_polars(self) -> pl.DataFrame:
        return native_frame(self._final().frame().drop(PHASER_ROW_NUM))

    def to_pandas(self) -> "pd.DataFrame":
        return to_pandas(self._final().frame().drop(PHASER_ROW_NUM))

    def _final(self) -> Table:
        if self.table is None:
            why = (
                f"were not kept in memory; read {self.output}"
                if self.success
                else "do not exist: the run failed"
            )
            raise PhaserError(f"The final rows {why}.")
        return self.table

    def to_dict(self) -> dict[str, Any]:
        """Names, reason codes and counts, fit for JSON. It holds no cell value or message."""
        return {
            "pipeline_name": self.pipeline_name,
            "run_id": self.run_id,
            "success": self.success,
            "dry_run": self.dry_run,
            "started": self.started.isoformat(timespec="seconds"),
            "duration_seconds": round(self.duration_seconds, 6),
            "source": {"name": self.source, **self.read_as},
            "output": self.output and str(self.output),
            "resumed_from": self.resumed_from,
            "rows_read": self.rows_read,
            "rows_added": self.rows_added,
            "rows_written": self.rows_written,
            "rows_rejected": self.rows_rejected,
            "rows_filtered": self.rows_filtered,
            "errors": self._counts(ERROR),
            "dropped": self._counts(DROPPED_ROW),
            "warnings": self._counts(WARNING),
            "step_results": [_phase_dict(phase) for phase in self.phases],
        }

    def _counts(self, kind: str) -> list[dict[str, Any]]:
        return [
            {
                "step_id": p.phase,
                "step": p.step,
                "column": p.column,
                "code": p.code,
                "count": p.count,
            }
            for p in self.problems
            if p.type == kind
        ]

    def __repr__(self) -> str:
        return (
            f"<PipelineResult {self.pipeline_name} {'succeeded' if self.success else 'failed'}: "
            f"{self.rows_read:,} read, {self.rows_written:,} written, "
            f"{self.rows_rejected:,} rejected>"
        )


def _phase_dict(phase: PhaseResult) -> dict[str, Any]:
    fields = asdict(phase)
    return {
        "step_id": fields.pop("name"),
        "duration_seconds": round(fields.pop("seconds"), 6),
        **fields,
    }

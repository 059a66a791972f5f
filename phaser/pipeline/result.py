"""What a run returns."""

import os
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from phaser.errors import PhaserError
from phaser.events import DROPPED_ROW, ERROR, WARNING, EventLog
from phaser.pipeline.outcomes import run_outcomes
from phaser.pipeline.problems import Problem, group_problems
from phaser.pipeline.step_result import StepResult
from phaser.quality_report import QualityReport, quality_summary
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
    # The name of the source, or of the first one.
    source: str | None = None
    outputs: list[Path] = field(default_factory=list)
    working_dir: Path | None = None
    resumed_from: str | None = None
    phases: list[StepResult] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    table: Table | None = None
    # Where each phase's rows came from, for phases that keep their row numbers.
    inputs: dict[str, str | None] = field(default_factory=dict)
    # Rows that a destination refused. A file takes every row or fails the run.
    rows_failed: int = 0

    @property
    def step_results(self) -> list[StepResult]:
        return self.phases

    @property
    def sources(self) -> list[dict[str, Any]]:
        """Each source's name, and how it was read."""
        return [source for phase in self.phases for source in phase.sources]

    @property
    def read_as(self) -> dict[str, Any]:
        """How the source, or the first one, was read."""
        notes = next(iter(self.sources), {})
        return {key: value for key, value in notes.items() if key not in ("name", "first_row")}

    @property
    def rows_read(self) -> int:
        return sum(phase.rows_in for phase in self.phases if phase.sources)

    @property
    def rows_written(self) -> int:
        """The final rows: those written, or that a dry run would write. 0 if the run failed."""
        return sum(phase.rows_out for phase in self.phases if phase.final and self.success)

    @property
    def rows_rejected(self) -> int:
        return sum(phase.rows_rejected for phase in self.phases)

    @property
    def rows_filtered(self) -> int:
        return sum(phase.rows_filtered for phase in self.phases)

    @property
    def rows_added(self) -> int:
        return sum(phase.rows_added for phase in self.phases)

    @property
    def record_outcomes(self) -> dict[str, int]:
        """What became of the rows read and added. Each counts once, under its worst outcome."""
        return run_outcomes(self.phases, self.inputs, self.log, self.rows_read + self.rows_added)

    @property
    def quality_reports(self) -> list[QualityReport]:
        return [report for phase in self.phases for report in phase.quality_reports]

    @property
    def quality_summary(self) -> dict[str, Any]:
        return quality_summary(self.quality_reports)

    @cached_property
    def events(self) -> pl.DataFrame:
        """Every event: phase, step, type, row_num, line, column, value, code and message."""
        return self.log.frame()

    @property
    def problems(self) -> list[Problem]:
        """Errors, rejections and warnings, grouped by where and why they arose."""
        mark = self.log.mark()
        if vars(self).get("_grouped", (None,))[0] != mark:
            self._grouped = mark, group_problems(self.log.batches(), self._file_of)
        return self._grouped[1]

    def _file_of(self, phase: str | None, row: int | None) -> str | None:
        """The file that a row came from, if there were several."""
        if len(self.sources) < 2 or row is None:
            return None
        while phase in self.inputs and (earlier := self.inputs[phase]):
            phase = earlier
        sources = next(
            (p.sources for p in self.phases if p.name == phase and phase in self.inputs), []
        )
        name = next((s["name"] for s in reversed(sources) if s.get("first_row", 1) <= row), None)
        # A YAML file's paths are absolute, which would bury each message.
        return name and str(name).removeprefix(f"{Path.cwd()}{os.sep}")

    def to_records(self) -> list[Record]:
        return self._final().records()

    def to_polars(self) -> pl.DataFrame:
        return native_frame(self._final().frame().drop(PHASER_ROW_NUM))

    def to_pandas(self) -> "pd.DataFrame":
        return to_pandas(self._final().frame().drop(PHASER_ROW_NUM))

    def _final(self) -> Table:
        if self.table is None:
            why = (
                "were not kept in memory; read the output"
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
            "outputs": list(map(str, self.outputs)),
            "resumed_from": self.resumed_from,
            "rows_read": self.rows_read,
            "rows_added": self.rows_added,
            "rows_written": self.rows_written,
            "rows_rejected": self.rows_rejected,
            "rows_filtered": self.rows_filtered,
            "rows_failed": self.rows_failed,
            "quality_summary": self.quality_summary,
            "errors": self._counts(ERROR),
            "dropped": self._counts(DROPPED_ROW),
            "warnings": self._counts(WARNING),
            "step_results": [
                {key: value for key, value in phase.to_dict().items() if key != "route"}
                for phase in self.phases
            ],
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

    def to_html(self) -> str:
        """The page that `phaser report` writes. It holds sample rows."""
        # Reports are a layer above this one.
        return str(import_module("phaser.report").result_page(self))

    def _repr_html_(self) -> str:
        return str(import_module("phaser.report").result_fragment(self))

    def __repr__(self) -> str:
        return (
            f"<PipelineResult {self.pipeline_name} {'succeeded' if self.success else 'failed'}: "
            f"{self.rows_read:,} read, {self.rows_written:,} written, "
            f"{self.rows_rejected:,} rejected>"
        )

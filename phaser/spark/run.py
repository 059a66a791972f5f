"""One run of a job on Spark."""

import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import polars as pl
from pyspark.sql import SparkSession

from phaser.columns import FloatColumn
from phaser.context import Context
from phaser.errors import PhaserError
from phaser.formats.source import Source
from phaser.formats.staging import is_stream
from phaser.phase.execute import PhaseRun
from phaser.phase.plan import PhasePlan
from phaser.pipeline.inputs import Inputs
from phaser.pipeline.job import Feed, Job, Node
from phaser.pipeline.run import Run
from phaser.pipeline.step_result import OUTCOMES, StepResult, with_total
from phaser.pipeline.wiring import check_paths
from phaser.spark.folders import FolderDirectory
from phaser.spark.ledger import SparkLedger
from phaser.spark.part import Part
from phaser.spark.reading import SparkFeed
from phaser.spark.reading.feed import URL
from phaser.spark.result import SparkResult
from phaser.spark.steps import SparkColumns, on_spark, steps_on_spark
from phaser.spark.survey import settle
from phaser.spark.tasks import free_released, require_classic
from phaser.spark.writer import SparkWriter
from phaser.steps.columns import ColumnsStep


class SparkPhaseRun(PhaseRun):
    def __init__(self, plan: PhasePlan, table: Any, context: Context, **options: Any) -> None:
        self._given, self._entering = table, (entering := table.changed(_entered))
        steps = steps_on_spark(plan.steps, plan.policy or context.error_policy)
        super().__init__(replace(plan, steps=steps), entering, context, **options)
        local = self.ledger
        progress = options.get("progress")
        self.ledger = SparkLedger(plan.name, entering, context, local.policy, progress)
        self.ledger.dry_run, self.ledger.reports = local.dry_run, local.reports

    def _finish(self) -> None:
        super()._finish()
        if self.table is self._entering:
            self.table = self._given

    def _apply_columns(self) -> None:
        step = SparkColumns(self.plan.columns, undeclared=self.plan.undeclared)
        self.ledger.step = step.__name__
        self.table = self.ledger.balance(self.table, step.run(self.table, self.ledger)).tightened()


def _entered(part: Part) -> Part:
    earlier = (pl.col("warned") | pl.col("warned_before")).fill_null(False)
    home = pl.lit(part.position, pl.Int64)
    facts = part.facts.with_columns(home=home, warned=False, warned_before=earlier)
    return replace(part, facts=facts)


class SparkInputs(Inputs):
    def __init__(self, session: SparkSession, job: Job) -> None:
        super().__init__(replace(job, nodes=[]))
        self._job = job
        self.feeds = {node.name: SparkFeed(session, node.feed) for node in job.nodes if node.feed}

    def paths(self) -> list[Path]:
        return [*super().paths(), *(f.path for f in super().copies().values() if f.path)]

    def copies(self) -> dict[str, Source]:
        """A source that needs Spark is too large to copy."""
        return {}


class SparkRun(Run):
    directory = FolderDirectory

    def __init__(
        self, session: SparkSession, job: Job, context: Context, dry_run: bool, from_phase: Any
    ) -> None:
        require_classic(session)
        _check(job, from_phase)
        inputs = SparkInputs(session, job)
        source = next(iter(inputs.feeds.values())).name
        context.variables.setdefault("source", source)
        unfed = [replace(n, feed=n.feed and Feed([], n.feed.request)) for n in job.nodes]
        super().__init__(replace(job, nodes=unfed), context, dry_run, None)
        self._job, self._inputs = job, inputs
        self.result = SparkResult(**vars(self.result))
        self.result.source = source

    def execute(self) -> Any:
        names, job = self._job.file_names(), self._job
        check_paths(job, names, self._inputs.paths(), in_parts=True)
        with self._folder.locked() if self._folder else nullcontext():
            if self._folder:
                self._folder.check_free(names)
                self._clear(self._folder, [])
            with SparkWriter(job, self._folder, self.result.dry_run) as writer:
                self._run_and_record(writer)
        free_released()
        return self.result

    def _new_phase_run(self, *given: Any, **options: Any) -> PhaseRun:
        return SparkPhaseRun(*given, **options)

    def _find_commas(self, table: Any, headers: list[str]) -> list[str]:
        marks = settle(table, [(header, FloatColumn(header)) for header in headers]).answers
        return [header for header, mark in marks.items() if mark["decimal"] != "."]

    def _snapshot(self, node: Node, run: PhaseRun) -> Any:
        """No run resumes from folders."""

    def _step_result(
        self, node: Node, run: PhaseRun, finished: bool, sources: list[dict[str, Any]]
    ) -> StepResult:
        """The outcomes come from counts, since the driver may not have every event."""
        step = super()._step_result(node, run, finished, sources)
        ledger, result = cast(SparkLedger, run.ledger), cast(SparkResult, self.result)
        result.unlisted += ledger.unlisted
        result.rows_reported_again += ledger.rows_reported_again
        counts = dict.fromkeys(OUTCOMES, 0)
        counts |= {"warned": ledger.rows_warned, "rejected": ledger.rows_failed}
        dropped = "quarantined" if node.dead_letters else "skipped"
        counts[dropped] = ledger.rejected - ledger.rows_failed
        rest = "valid" if finished and not ledger.stopped else "unprocessed"
        counts[rest] = step.record_outcomes["total"] - sum(counts.values())
        return replace(step, record_outcomes=with_total(counts), reported=None, lines={})


def _check(job: Job, from_phase: Any) -> None:
    if from_phase is not None:
        raise PhaserError("A run on Spark cannot resume from a phase. Run the whole pipeline.")
    for plan in job.plans:
        for step in (ColumnsStep(plan.columns), *plan.steps):
            on_spark(step)
    if job.save:
        raise PhaserError(
            "This pipeline overrides save(), which needs all rows on one machine. "
            "On Spark, leave it out and write result.to_spark()."
        )
    for path in (*job.outputs(), *filter(None, [job.working_dir])):
        if is_stream(path) or URL.match(os.fspath(path)):
            raise PhaserError(
                f"On Spark, {os.fspath(path)!r} must be a folder that all machines can write. "
                "For any other destination, write result.to_spark()."
            )

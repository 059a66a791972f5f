"""One run of a job: read, run each phase, write."""

import logging
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import asdict
from time import perf_counter
from typing import Any

import polars as pl

from phaser.context import Context
from phaser.errors import DataException, PhaserError, TableError, is_fault, listing
from phaser.events import ERROR, Event
from phaser.formats.staging import is_stream
from phaser.phase.execute import PhaseRun
from phaser.phase.plan import PhasePlan
from phaser.pipeline.inputs import Inputs, context_marks
from phaser.pipeline.job import Job
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.resume import Resumption, position_of
from phaser.pipeline.snapshot import Snapshot
from phaser.pipeline.workdir import WorkingDirectory, is_inside
from phaser.pipeline.writer import Writer
from phaser.policy import too_many_rejected
from phaser.table import Table

logger = logging.getLogger("phaser")


class Run:
    def __init__(self, job: Job, context: Context, dry_run: bool, from_phase: Any) -> None:
        self._started = perf_counter()
        self._job = job
        self._context = context
        self._start = 0 if from_phase is None else position_of(job, from_phase)
        self._inputs = Inputs(job)
        self._marks = context_marks(context) if job.working_dir and len(job.phases) > 1 else {}
        source = self._inputs.file.name if self._inputs.file else None
        context.variables.setdefault(
            "source", source or (job.source if isinstance(job.source, str) else None)
        )
        self._given = dict(context.variables)
        self._folder = (
            WorkingDirectory(job.working_dir) if job.working_dir and not dry_run else None
        )
        self._stage = "read"
        self._table: Table | None = None
        self._malformed: pl.DataFrame | None = None
        self.result = PipelineResult(
            job.name,
            context.log,
            dry_run=dry_run,
            source=source,
            output=job.output,
            working_dir=self._folder.path if self._folder else None,
        )

    def execute(self) -> PipelineResult:
        """Bad data gives a failed result. Faults are raised, once the log is written."""
        self._check_paths()
        with self._folder.locked() if self._folder else nullcontext():
            self._prepare()
            with Writer(
                self._job, self._folder, None if self.result.dry_run else self._job.output
            ) as writer:
                try:
                    self._run(writer)
                    self._finish(writer)
                except BaseException as fault:
                    self.result.success, self.result.table = False, None
                    self._note("fault", f"The run was stopped by {type(fault).__name__}.")
                    # Whatever stopped the run, a full disk say, may stop this too.
                    with suppress(Exception):
                        writer.flush()
                        writer.wait()
                    with suppress(Exception):
                        self._finish(writer, fault)
                    raise
        return self.result

    def _file_names(self) -> list[str]:
        return [*self._job.file_names(), *filter(None, [self._inputs.copy_name])]

    def _check_paths(self) -> None:
        job = self._job
        names = self._file_names() if job.working_dir else []
        if twice := [name for name, n in Counter(map(str.casefold, names)).items() if n > 1]:
            raise PhaserError(
                f"Two of this run's files would be named {listing(twice)}. "
                "Rename a phase or an extra."
            )
        if outside := [name for name in names if not is_inside(name)]:
            raise PhaserError(
                f"phase_save_filename must give a name inside the working directory, "
                f"not {listing(outside)}."
            )
        if job.output is None or is_stream(job.output):
            return
        if job.output.is_dir():
            raise PhaserError(f"The output {str(job.output)!r} is a folder. Give a file's path.")
        if job.output.exists() and any(job.output.samefile(path) for path in self._inputs.paths()):
            raise PhaserError(
                f"The output {str(job.output)!r} would overwrite the source. Give another path."
            )
        if job.working_dir and job.output.resolve() in {
            (job.working_dir / name).resolve() for name in names
        }:
            raise PhaserError(
                f"The output {str(job.output)!r} is one of the run's working files. "
                "Give another path."
            )

    def _prepare(self) -> None:
        """Take up an earlier run if asked to, and clear the working directory of it."""
        job, folder = self._job, self._folder
        carried: list[str] = []
        if self._start:
            earlier = Resumption(job, self._start)
            earlier.check(self._fingerprint(self._start), self._inputs.same_source)
            self._table = earlier.restore(self._context, self.result)
            carried = earlier.file_names()
        if not folder:
            return
        folder.check_free(self._file_names())
        moved = folder.archive()
        self._inputs.follow(moved)
        for name in dict.fromkeys(carried):
            if archived := moved.get((folder.path / name).resolve()):
                folder.carry_over(name, archived)
        if job.keep_runs is not None:
            folder.prune(job.keep_runs, spare=self._inputs.paths())

    def _fingerprint(self, phases: int) -> dict[str, Any]:
        return self._inputs.fingerprint(self._job.phases[:phases], self._context) | self._marks

    def _run(self, writer: Writer) -> None:
        try:
            self._read(writer)
            passed = all(
                self._run_phase(position, writer)
                for position in range(self._start, len(self._job.phases))
            )
            self._stage = "write"
            self._advance()
            writer.flush(self._table if passed else None)
            self.result.success = passed
            self.result.table = self._table if passed else None
        except DataException as error:
            if is_fault(error):
                raise
            where = (
                {"column": error.column, "line": error.line}
                if isinstance(error, TableError)
                else {}
            )
            self._note(error.code, str(error.message), **where)
        writer.wait()

    def _read(self, writer: Writer) -> None:
        inputs = self._inputs
        self._advance()
        if inputs.file and inputs.copy_name:
            writer.copy_source(inputs.copy_name, inputs.file)
        inputs.load_extras(self._context, skip=self._job.phases[: self._start])
        if self._table is None:
            loaded = inputs.load()
            self._table, self._malformed = loaded.table, loaded.malformed
            self.result.read_as = loaded.notes
            self.result.rows_read = loaded.table.height + loaded.malformed.height

    def _run_phase(self, position: int, writer: Writer) -> bool:
        job, context = self._job, self._context
        plan = job.phases[position]
        self._stage = "write"
        if plan.steps:
            # Steps may take long or fail, so earlier checkpoints do not wait for them.
            writer.flush()
        self._stage = plan.name
        run = self._phase_run(plan)
        malformed, self._malformed = self._malformed, None
        try:
            run.execute(malformed)
        finally:
            self.result.phases.append(run.result)
            writer.write_rejects(run)
        self._table = run.table
        level = logging.INFO if context.verbose else logging.DEBUG
        logger.log(
            level,
            "%s: %d rows in, %d out, %d rejected",
            plan.name,
            run.result.rows_in,
            run.result.rows_out,
            run.result.rows_rejected,
        )
        if not run.result.success:
            return False
        self._stage = "write"
        for output in plan.outputs:
            writer.write_extra(context.extras[output.name])
        if writer.keeps_checkpoints:
            last = position == len(job.phases) - 1
            writer.queue_checkpoint(
                plan.name, run.table, None if last else self._snapshot(run, position)
            )
        return True

    def _phase_run(self, plan: PhasePlan) -> PhaseRun:
        table, self._table = self._table, None
        assert table
        earlier, read, limit = (
            self.result.rows_rejected,
            self.result.rows_read,
            self._job.max_rejected,
        )
        return PhaseRun(
            plan,
            table,
            self._context,
            dry_run=self.result.dry_run,
            progress=self._job.progress,
            run_limit=lambda rejected: too_many_rejected(earlier + rejected, read, limit),
        )

    def _snapshot(self, run: PhaseRun, position: int) -> Snapshot:
        snapshot = Snapshot.take(
            run.table,
            self._context.log.problems(run.ledger.start),
            result=asdict(run.result),
            read_as=self.result.read_as,
            inputs=self._fingerprint(position + 1),
        )
        snapshot.keep_context(self._context, self._given)
        return snapshot

    def _advance(self) -> None:
        if self._job.progress:
            self._job.progress(self._stage, 0, 0)

    def _note(self, code: str, message: str, **where: Any) -> None:
        self._context.log.add(Event(None, self._stage, ERROR, code=code, message=message, **where))

    def _finish(self, writer: Writer, fault: BaseException | None = None) -> None:
        self.result.extras = {name: extra.data for name, extra in self._context.extras.items()}
        self.result.duration_seconds = perf_counter() - self._started
        writer.finish(self.result, fault)

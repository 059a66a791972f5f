"""One run of a job: each node is read, run and written in turn."""

import logging
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from time import perf_counter
from typing import Any

import polars as pl

from phaser.context import Context
from phaser.errors import DataException, TableError, is_fault
from phaser.events import ERROR, Event
from phaser.phase.execute import PhaseRun
from phaser.pipeline.commas import find_commas, with_commas_noted
from phaser.pipeline.inputs import Inputs, context_marks
from phaser.pipeline.job import Job, Node, nodes_from
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.resume import Resumption
from phaser.pipeline.snapshot import Snapshot
from phaser.pipeline.step_result import StepResult
from phaser.pipeline.wiring import check_paths
from phaser.pipeline.workdir import PRIVATE, WorkingDirectory
from phaser.pipeline.writer import Writer
from phaser.policy import too_many_rejected
from phaser.runner import Task, run_tasks
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.spill import spilling

logger = logging.getLogger("phaser")

# A node's own rows, among its inputs. Side inputs go by their names, which are never empty.
_ROWS = ""


class Run:
    directory = WorkingDirectory

    def __init__(self, job: Job, context: Context, dry_run: bool, from_phase: Any) -> None:
        self._started = perf_counter()
        self._job = job
        self._context = context
        self._earlier = None if from_phase is None else Resumption(job, from_phase)
        self._done = self._earlier.done if self._earlier else []
        self._inputs = Inputs(job)
        self._marks = context_marks(context) if job.working_dir and job.resumable else {}
        source = next(iter(self._inputs.feeds.values())).name
        context.variables.setdefault("source", source)
        self._given = dict(context.variables)
        self._folder = self.directory(job.working_dir) if job.working_dir and not dry_run else None
        self._stage = "read"
        self._transactions = ExitStack()
        self.result = PipelineResult(
            job.name,
            context.log,
            dry_run=dry_run,
            source=source,
            outputs=[node.target.path for node in job.nodes if node.target],
            working_dir=self._folder.path if self._folder else None,
            resumed_from=self._earlier.name if self._earlier else None,
            inputs={node.name: node.input for node in job.nodes if not node.plan.renumber},
        )

    def execute(self) -> PipelineResult:
        """Bad data gives a failed result. Faults are raised, once the log is written."""
        names = [*self._job.file_names(), *self._inputs.copies()]
        check_paths(self._job, names, self._inputs.paths())
        with self._folder.locked() if self._folder else nullcontext():
            carried = self._take_up_earlier_run()
            if self._folder:
                self._folder.check_free(names)
                self._clear(self._folder, carried)
            private = self._folder.path / PRIVATE if self._folder else None
            with (
                spilling(self._job.memory_limit, private),
                Writer(self._job, self._folder, self.result.dry_run) as writer,
            ):
                self._run_and_record(writer)
        return self.result

    def _take_up_earlier_run(self) -> list[str]:
        """Returns the names of the earlier run's files that stay."""
        if not (self._earlier and self._done and self._job.working_dir):
            return []
        self._earlier.read_states()
        same_sources = self._inputs.same_sources(self._job.working_dir)
        self._earlier.check(self._fingerprint(self._done[-1]), same_sources)
        self._earlier.restore_context(self._context)
        return self._earlier.file_names()

    def _clear(self, folder: WorkingDirectory, carried: list[str]) -> None:
        moved = folder.archive()
        self._inputs.follow(moved)
        for name in dict.fromkeys(carried):
            if archived := moved.get((folder.path / name).resolve()):
                folder.carry_over(name, archived)
        if self._job.keep_runs is not None:
            folder.prune(self._job.keep_runs, spare=self._inputs.paths())

    def _fingerprint(self, last: Node) -> dict[str, Any]:
        return self._inputs.fingerprint(last, self._context) | self._marks

    def _run_and_record(self, writer: Writer) -> None:
        try:
            with self._transactions:
                try:
                    self.result.success = self._run_nodes(writer)
                except DataException as error:
                    if is_fault(error):
                        raise
                    where = (
                        (error.column, error.line, error.row)
                        if isinstance(error, TableError)
                        else ()
                    )
                    self._note(error.code, str(error.message), *where)
                self._finish(writer)
        except BaseException as fault:
            self.result.success = False
            self._note("fault", f"The run was stopped by {type(fault).__name__}.")
            # Whatever stopped the run, a full disk say, may stop these too.
            with suppress(Exception):
                writer.flush(outputs=False)
            with suppress(Exception):
                self._finish(writer, fault)
            raise

    def _run_nodes(self, writer: Writer) -> bool:
        self._advance("read")
        for name, file in self._inputs.copies().items():
            writer.copy_source(name, file)
        self._inputs.load_extras(self._context, skip=self._done)
        tasks = [
            Task(
                node.name,
                {name: name for name in node.side_inputs}
                | ({_ROWS: node.input} if node.input else {}),
                partial(self._run_node, node, writer),
            )
            for node in self._job.nodes
        ]
        # Holding a node's output here would keep it in memory while the next one runs.
        passed = all(map(self._last_passed, run_tasks(tasks)))
        self._advance("write")
        writer.flush(outputs=passed)
        if passed:
            self._begin_transactions()
        return passed

    def _begin_transactions(self) -> None:
        with ExitStack() as begun:
            for transaction in self._context.transactions:
                begun.enter_context(transaction())
            self._transactions.enter_context(begun.pop_all())

    def _last_passed(self, _: object) -> bool:
        return self.result.phases[-1].success

    def _run_node(self, node: Node, writer: Writer, inputs: dict[str, Table]) -> Table | None:
        if self._earlier and node in self._done:
            return self._earlier.restore(node, self.result)
        if node.plan.steps or node.feed:
            # These may take long or fail, so earlier checkpoints do not wait for them.
            self._stage = "write"
            writer.flush()
        run = self._run_phase(node, writer, inputs)
        step = self.result.phases[-1]
        level = logging.INFO if self._context.verbose else logging.DEBUG
        counts = step.rows_in, step.rows_out, step.rows_rejected
        logger.log(level, "%s: %d rows in, %d out, %d rejected", node.name, *counts)
        if step.success:
            self._stage = "write"
            for output in node.plan.outputs:
                writer.write_extra(self._context.extras[output.name])
            resumable = self._folder and node in self._job.resumable
            writer.queue(node, run.table, self._snapshot(node, run) if resumable else None)
            self.result.table = run.table if node.is_final else self.result.table
        return run.table

    def _run_phase(self, node: Node, writer: Writer, inputs: dict[str, Table]) -> PhaseRun:
        context, result = self._context, self.result
        malformed, sources = self._read(node, inputs)
        self._stage = node.name
        rejected = result.rows_rejected
        read = result.rows_read + (inputs[_ROWS].origin.last_number if node.feed else 0)
        run = self._new_phase_run(
            node.plan,
            inputs.pop(_ROWS),
            context,
            dry_run=result.dry_run,
            progress=self._job.progress,
            run_limit=lambda more: too_many_rejected(rejected + more, read, self._job.max_rejected),
        )
        for name, table in inputs.items():
            context.set_source(name, table.frame().drop(PHASER_ROW_NUM))
            context.with_semicolons.update([name] * table.origin.semicolons)
        given = self._given
        variables = [n for n, v in context.variables.items() if n not in given or given[n] is not v]
        finished = False
        try:
            run.execute(malformed)
            finished = True
        finally:
            for name in inputs:
                del context.extras[name]
            result.phases.append(self._step_result(node, run, finished, sources))
            writer.write_rejects(node, run, variables)
        return run

    def _new_phase_run(self, *given: Any, **options: Any) -> PhaseRun:
        return PhaseRun(*given, **options)

    def _step_result(
        self, node: Node, run: PhaseRun, finished: bool, sources: list[dict[str, Any]]
    ) -> StepResult:
        quarantines = node.dead_letters is not None
        return StepResult.of(run, quarantines, finished, sources=sources, final=node.is_final)

    def _read(
        self, node: Node, inputs: dict[str, Table]
    ) -> tuple[pl.DataFrame | None, list[dict[str, Any]]]:
        """If the node has a feed, put its rows among `inputs`."""
        if not node.feed:
            return None, []
        self._advance("read")
        loaded, sources = self._inputs.feeds[node.name].load()
        plans = [reached.plan for reached in nodes_from(self._job.nodes, node.name)]
        inputs[_ROWS] = with_commas_noted(loaded.table, plans, self._find_commas)
        return loaded.malformed, sources

    def _find_commas(self, table: Table, headers: list[str]) -> list[str]:
        return find_commas(table, headers)

    def _snapshot(self, node: Node, run: PhaseRun) -> Snapshot:
        snapshot = Snapshot.take(
            run.table,
            self._context.log.batches(run.ledger.start),
            result=self.result.phases[-1].to_dict(),
            inputs=self._fingerprint(node),
        )
        snapshot.keep_context(self._context, self._given)
        return snapshot

    def _advance(self, stage: str) -> None:
        self._stage = stage
        if self._job.progress:
            self._job.progress(stage, 0, 0)

    def _note(
        self,
        code: str,
        message: str,
        column: str | None = None,
        line: int | None = None,
        row: int | None = None,
    ) -> None:
        self._context.log.add(
            Event(None, self._stage, ERROR, row, line, column, None, code, message)
        )

    def _finish(self, writer: Writer, fault: BaseException | None = None) -> None:
        result = self.result
        writer.wait()
        result.table = result.table if result.success else None
        result.extras = {name: extra.data for name, extra in self._context.extras.items()}
        result.duration_seconds = perf_counter() - self._started
        writer.finish(result, fault, self._transactions.close)

"""`Pipeline`: the class that users subclass."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from phaser.columns.base import as_list
from phaser.context import Context
from phaser.errors import DataException, PhaserError
from phaser.formats import CSV_FORMAT
from phaser.formats.base import Request
from phaser.formats.files import FilePath, output_format, read_whole, save_rows
from phaser.formats.options import ReadOptions
from phaser.formats.registry import GZIP, format_by_extension, format_named
from phaser.formats.source import Source, is_file_source
from phaser.phase import Phase
from phaser.phase.phase import set_options
from phaser.phase.plan import PhasePlan
from phaser.pipeline.batch import files_of, outputs_of, stem_of
from phaser.pipeline.job import (
    LOG,
    SOURCE_CONTRACT,
    TARGET_CONTRACT,
    ExtraFile,
    Feed,
    Job,
    Node,
    Target,
    file_stem,
)
from phaser.pipeline.log import failure_message
from phaser.pipeline.reentry import reentered
from phaser.pipeline.request import request_for
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.run import Run
from phaser.pipeline.seed import Seed
from phaser.pipeline.unstarted import forget_absence, recording_absence
from phaser.pipeline.wiring import (
    check_sources,
    needed_sources,
    plans_of,
)
from phaser.pipeline.workdir import WorkingDirectory
from phaser.policy import ON_ERROR_COLLECT, parse_max_rejected, parse_policy
from phaser.steps.ledger import Progress
from phaser.table import CHUNK_ROWS, Row, Table
from phaser.table.convert import frame_of
from phaser.table.records import Record
from phaser.table.spill import MEMORY_LIMIT, parse_memory_limit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from phaser.contracts import Contract

# A batch's results keep their rows in memory only up to this many cells in all.
_BATCH_CELLS = 10_000_000


class Pipeline:
    """Phases run in order, from a source to an output. Each option is also a class attribute.

    >>> from phaser import IntColumn
    >>> result = Pipeline(source=[{"n": "7"}], phases=[Phase(columns=[IntColumn("n")])]).run()
    >>> result.to_records()
    [{'n': 7}]
    """

    working_dir: FilePath | None = None
    source: Any = None
    phases: Sequence[Phase | type[Phase]] = ()
    verbose: bool = False
    error_policy: str = ON_ERROR_COLLECT
    name: str | None = None
    output: FilePath | None = None
    variables: Mapping[str, Any] | None = None
    checkpoints: bool = True
    max_rejected: float | None = None
    source_contract: "Contract | None" = None
    target_contract: "Contract | None" = None
    read_options: Mapping[str, Any] | None = None
    keep_runs: int | None = None
    save_format: str = CSV_FORMAT
    # For an output whose name has no extension, such as standard output.
    output_format: str | None = None
    chunk_rows: int = CHUNK_ROWS
    memory_limit: int | str = MEMORY_LIMIT
    # Called with what is being done, and how many of how many rows are done.
    progress: Progress | None = None
    # In a batch, what tells this file's outputs from the others'.
    _batch_stem: str | None = None

    def __init__(
        self,
        working_dir: FilePath | None = None,
        source: Any = None,
        phases: Sequence[Phase | type[Phase]] | None = None,
        verbose: bool | None = None,
        error_policy: str | None = None,
        name: str | None = None,
        *,
        output: FilePath | None = None,
        variables: Mapping[str, Any] | None = None,
        checkpoints: bool | None = None,
        max_rejected: float | None = None,
        source_contract: "Contract | None" = None,
        target_contract: "Contract | None" = None,
        read_options: Mapping[str, Any] | None = None,
        keep_runs: int | None = None,
        save_format: str | None = None,
        chunk_rows: int | None = None,
        memory_limit: int | str | None = None,
    ) -> None:
        set_options(
            self,
            working_dir=working_dir,
            source=source,
            phases=phases,
            verbose=verbose,
            error_policy=error_policy,
            name=name,
            output=output,
            checkpoints=checkpoints,
            max_rejected=max_rejected,
            source_contract=source_contract,
            target_contract=target_contract,
            keep_runs=keep_runs,
            save_format=save_format,
            chunk_rows=chunk_rows,
            memory_limit=memory_limit,
        )
        self.name = self.name or type(self).__name__
        self.variables = {**(self.variables or {}), **(variables or {})}
        self.read_options = {**(self.read_options or {}), **(read_options or {})}
        self.context = Context(self.variables, self.working_dir, self.error_policy, self.verbose)
        self._first_variables = dict(self.variables)
        self._extra_files: dict[str, ExtraFile] = {}
        self._seed: Seed | None = None
        ReadOptions.of(self.read_options)

    @staticmethod
    def from_file(
        path: FilePath, variables: Mapping[str, Any] | None = None, **options: Any
    ) -> "Pipeline":
        """The pipeline that a YAML file declares. `options` are the constructor's."""
        from phaser.pipeline.yaml import YamlPipeline

        return YamlPipeline(Path(path), variables or {}, options)

    def init_source(self, name: str, path: Any, **read_options: Any) -> None:
        """Say which file holds an extra source that no phase produces."""
        self._extra_files[name] = ExtraFile.of(path, ReadOptions.of(read_options))

    def run(
        self,
        *,
        check: bool = True,
        dry_run: bool = False,
        from_phase: Any = None,
        spark: Any = None,
    ) -> PipelineResult:
        """Run the phases. A failed run raises `DataException`, or with `check=False` is returned.

        `dry_run` checks everything, writes nothing and skips side effects. With `spark`, a session,
        the rows are worked on there.
        """
        # Spark is a layer above this one, and an extra.
        engine: Any = Run if spark is None else import_module("phaser.spark").SparkRun
        session = [] if spark is None else [spark]
        with self._recording_absence(dry_run, from_phase, engine.directory):
            run = engine(*session, self._job(), self.context, dry_run, from_phase)
        result: PipelineResult = run.execute()
        if result.success and not dry_run:
            self.on_success(result)
        if check and not result.success:
            failure = DataException(failure_message(result))
            failure.result = result
            raise failure
        return result

    async def arun(
        self, *, check: bool = True, dry_run: bool = False, from_phase: Any = None
    ) -> PipelineResult:
        """`run`, on another thread. Cancelling it stops the run at its next step."""
        import asyncio

        cancelled, report = Event(), self.progress

        def progress(doing: str, done: int, total: int) -> None:
            if cancelled.is_set():
                raise asyncio.CancelledError
            if report:
                report(doing, done, total)

        def run() -> PipelineResult:
            self.progress = progress
            try:
                return self.run(check=check, dry_run=dry_run, from_phase=from_phase)
            finally:
                self.progress = report

        try:
            return await asyncio.to_thread(run)
        finally:
            cancelled.set()

    def run_many(
        self,
        sources: FilePath | Iterable[FilePath],
        output_dir: FilePath | None,
        *,
        format: str | None = None,
        dry_run: bool = False,
        from_phase: Any = None,
    ) -> list[PipelineResult]:
        """Run each of some files, folders or patterns alone, to `output_dir/<stem>.csv`.

        A bad file does not stop the others: look at each result's `success`.
        """
        with self._recording_absence(dry_run, from_phase, Run.directory):
            files = files_of(sources)
        packed = GZIP if format and format.lower().endswith(GZIP) else ""
        extension = (
            format_named((format or self.save_format).lower().removesuffix(GZIP)).extensions[0]
            + packed
        )
        outputs = outputs_of(files, output_dir, extension)
        self._start_context()
        if self.working_dir and not dry_run:
            forget_absence(self.working_dir)
        results, cells = [], 0
        for file, output in zip(files, outputs, strict=True):
            single = copy(self)
            single.source, single.output, single._batch_stem = file, output, stem_of(file)
            single.working_dir = self.working_dir and Path(
                self.working_dir, file_stem(stem_of(file))
            )
            single.context = copy(self.context)
            single.progress = self.progress and partial(_about_file, self.progress, file)
            result = single.run(check=False, dry_run=dry_run, from_phase=from_phase)
            cells += result.table.height * len(result.table.headers) if result.table else 0
            result.table = result.table if cells <= _BATCH_CELLS else None
            results.append(result)
        return results

    def _recording_absence(
        self, dry_run: bool, from_phase: Any, kind: type[WorkingDirectory]
    ) -> AbstractContextManager[None]:
        # A resumption that is refused must leave the run that it is to resume.
        folder = None if dry_run or from_phase is not None else self.working_dir
        return recording_absence(self.name or type(self).__name__, folder, kind)

    def visualize(self, *, show: bool = True) -> "Figure":
        """Draw the phases and extras with Matplotlib. It needs the `vis` extra."""
        from phaser.graph import drawing

        return drawing.draw(drawing.phases_model(*self._outline()), show)

    def to_mermaid(self) -> str:
        """The same picture as Mermaid text."""
        from phaser.graph import drawing

        return drawing.mermaid(drawing.phases_model(*self._outline()))

    # For subclasses to override

    def load(self, source: Any) -> Any:
        """The source's rows, as a list of dicts or a frame."""
        if not is_file_source(source):
            return Table.of(frame_of(source)).records()
        return read_whole(Source.of(source), self._request(self.plans())).records()

    def save(self, rows: Sequence[Row | Record], destination: Path) -> None:
        """Write a checkpoint or the output. `destination` is moved into place afterwards."""
        save_rows(
            destination,
            rows,
            format_by_extension(str(destination)) or format_named(self.save_format),
        )

    @classmethod
    def phase_save_filename(cls, phase: Any) -> str:
        """The name of a phase's checkpoint."""
        return _checkpoint_name(phase.name or phase.__name__, cls.save_format)

    def on_success(self, result: PipelineResult) -> None:
        """Called once the output is published, and never in a dry run."""

    def errors_and_warnings_file(self) -> Path:
        if self.working_dir is None:
            raise PhaserError("Without a working directory there is no log. See result.events.")
        return Path(self.working_dir, LOG)

    # Turning the declaration into a job

    def plans(self) -> list[PhasePlan]:
        return plans_of(self._phases())

    def _outline(self) -> tuple[list[PhasePlan], dict[str, str | None]]:
        """The phases, and the one that each takes its rows from."""
        names = [plan.name for plan in self.plans()]
        return self.plans(), dict(zip(names, [None, *names], strict=False))

    def _phases(self) -> list[Phase]:
        phases = [
            p() if isinstance(p, type) and issubclass(p, Phase) else p for p in as_list(self.phases)
        ]
        for phase in phases:
            if not isinstance(phase, Phase):
                raise PhaserError(
                    f"{phase!r} is among the phases, but is not a Phase or a subclass of one."
                )
        if self.source_contract is not None:
            phases.insert(0, Phase(SOURCE_CONTRACT, contract=self.source_contract))
        if self.target_contract is not None:
            phases.append(Phase(TARGET_CONTRACT, contract=self.target_contract))
        return phases or [Phase(name="Convert")]

    def _start_context(self) -> None:
        context = self.context
        self._seed = self._seed or Seed(context, self._first_variables)
        self._seed.restart(context, self.variables or {}, type(self).variables)
        context.working_dir = None if self.working_dir is None else Path(self.working_dir)
        context.error_policy = parse_policy(self.error_policy) or ON_ERROR_COLLECT

    def _request(self, plans: Sequence[PhasePlan], borrowers: Sequence[PhasePlan] = ()) -> Request:
        return request_for(plans, borrowers, ReadOptions.of(self.read_options), self.chunk_rows)

    def _nodes(self) -> list[Node]:
        """A chain: the first phase reads the source, and the last writes the output."""
        phases = self._phases()
        plans = plans_of(phases)
        nodes: list[Node] = []
        for phase, plan in zip(phases, plans, strict=True):
            phase.context = self.context
            earlier = nodes[-1].name if nodes else None
            nodes.append(Node(plan, earlier, checkpoint=self._checkpoint_name(plan.name, phase)))
        load = self.load if self._overrides("load") else None
        nodes[0] = replace(nodes[0], feed=Feed(self.source, self._request(plans), load))
        nodes[-1] = replace(nodes[-1], is_final=True, target=self._target(self.output))
        return nodes

    def _target(self, path: FilePath | None) -> Target | None:
        if path is None:
            return None
        fallback = format_named(self.output_format or self.save_format)
        return Target(
            Path(path), fallback if self._overrides("save") else output_format(path, fallback)
        )

    def _job(self) -> Job:
        self._start_context()
        for option, least in (("chunk_rows", 1), ("keep_runs", 0)):
            value = getattr(self, option)
            if value is not None and not (isinstance(value, int) and value >= least):
                raise PhaserError(f"{option} is {value!r}. Give a whole number, {least} or more.")
        nodes = self._nodes()
        check_sources([node.plan for node in nodes], self._extra_files, self.context.extras)
        job = Job(
            name=self.name or type(self).__name__,
            nodes=nodes,
            extra_files=self._extra_files,
            working_dir=self.context.working_dir,
            save_format=format_named(self.save_format),
            chunk_rows=self.chunk_rows,
            keep_runs=self.keep_runs,
            max_rejected=parse_max_rejected(self.max_rejected),
            save=self.save if self._overrides("save") else None,
            progress=self.progress,
            memory_limit=parse_memory_limit(self.memory_limit),
            protected=self._declared_in(),
        )
        nodes = reentered(nodes, self._request)
        needed = needed_sources([node.plan for node in nodes])
        extra_files = {name: file for name, file in self._extra_files.items() if name in needed}
        return replace(job, nodes=nodes, extra_files=extra_files)

    def _declared_in(self) -> Sequence[Path]:
        """The files that this pipeline was read from, such as its YAML and its contracts."""
        return ()

    def _checkpoint_name(self, name: str, phase: Phase | None = None) -> str | None:
        if not self.checkpoints:
            return None
        if phase is None or not self._overrides("phase_save_filename"):
            return _checkpoint_name(name, self.save_format)
        named = copy(phase)
        named.name = name
        return str(self.phase_save_filename(named))

    def _overrides(self, method: str) -> bool:
        own, base = getattr(self, method), getattr(Pipeline, method)
        return getattr(own, "__func__", own) is not getattr(base, "__func__", base)


def _checkpoint_name(phase: str, save_format: str) -> str:
    return f"{file_stem(phase)}_output{format_named(save_format).extensions[0]}"


def _about_file(progress: Progress, file: Path, doing: str, done: int, total: int) -> None:
    progress(f"{file.name}: {doing}", done, total)

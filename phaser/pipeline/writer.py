"""Everything that a run writes."""

import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

from phaser.extras import Extra
from phaser.formats.base import Format
from phaser.formats.csv import CSV
from phaser.formats.csv.write import write_twice
from phaser.formats.files import write_table
from phaser.formats.registry import GZIP
from phaser.formats.rejects import ENTRY, rejects_table
from phaser.formats.source import Source
from phaser.formats.staging import Staging
from phaser.phase.execute import PhaseRun
from phaser.pipeline.dead_letters import write_dead_letters
from phaser.pipeline.job import Job, Node, Target
from phaser.pipeline.record import write_record
from phaser.pipeline.reentry import entry_note
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.snapshot import Snapshot, part_name
from phaser.pipeline.workdir import WorkingDirectory
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.records import numbered

# Below this many bytes or rows, a thread costs more than it saves.
_BACKGROUND_BYTES, _BACKGROUND_ROWS = 2**21, 2000
_BACKGROUND_CHECKPOINT_ROWS = 50_000


class _Checkpoint(NamedTuple):
    node: Node
    snapshot: Snapshot | None


class Writer:
    """Checkpoints and outputs wait in a queue, so that those of one table share one pass."""

    def __init__(self, job: Job, folder: WorkingDirectory | None, dry_run: bool) -> None:
        self._job = job
        self._folder = folder
        self._dry_run = dry_run
        self._queue: dict[Table, tuple[list[_Checkpoint], list[Target]]] = {}
        self._background: list[Future[None]] = []
        self._checkpoint: Future[None] | None = None
        self._resources = ExitStack()
        self._outputs = self._resources.enter_context(self._staging("outputs"))
        self._pool = self._resources.enter_context(ThreadPoolExecutor(1, "phaser-write"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _staging(self, purpose: str) -> Staging:
        return self._folder.staging(purpose) if self._folder else Staging()

    def _publish(self, name: str, write: Callable[[Path], None], background: bool = False) -> None:
        if not self._folder:
            return
        target = self._folder.claim(name)
        staging = self._staging("background" if background else "single")

        def publish() -> None:
            with staging:
                write(staging.path_for(target))
                staging.commit()

        if background:
            self._in_background(publish)
        else:
            publish()

    def copy_source(self, name: str, source: Source) -> None:
        self._publish(name, source.copy_to, background=source.size > _BACKGROUND_BYTES)

    def write_rejects(self, node: Node, run: PhaseRun, variables: Sequence[str] = ()) -> None:
        """`variables` are those that earlier phases had set."""
        ledger = run.ledger
        if (letters := node.dead_letters) and not self._dry_run:
            with self._staging("letters") as staging:
                write_dead_letters(ledger, letters.contract, staging.path_for(letters.path))
                staging.commit()
        if not ledger.rejected or not self._folder:
            return
        problems = ledger.log.since(ledger.start)
        conventions = self._rejects_note(node, ledger, variables)

        def write(path: Path) -> None:
            write_table(rejects_table(ledger.rejected_rows(), problems, conventions), path, CSV)

        # Spelling a user's objects runs their code, which belongs on their thread.
        plain = pl.Object not in ledger.entry.schema.values() and not ledger.added
        self._publish(node.rejects_name, write, plain and ledger.rejected > _BACKGROUND_ROWS)

    def _rejects_note(self, node: Node, ledger: Ledger, variables: Sequence[str]) -> dict[str, Any]:
        """What a run needs to know, to take the rejected rows back in."""
        conventions: dict[str, Any] = {**ledger.entry.origin.conventions, **ledger.inferred}
        warned = ledger.log.warned_of_a_row(before=ledger.start)
        earlier = conventions.get(ENTRY, {})
        return conventions | {ENTRY: entry_note(self._job.nodes, node, earlier, variables, warned)}

    def write_extra(self, extra: Extra) -> None:
        if self._folder:
            table = Table.bare(extra.to_frame())
            write = partial(write_table, table, format=self._job.save_format)
            self._publish(self._job.extra_name(extra.name), write)

    def queue(self, node: Node, table: Table, snapshot: Snapshot | None) -> None:
        if node.checkpoint and self._folder:
            self._queue.setdefault(table, ([], []))[0].append(_Checkpoint(node, snapshot))
        if node.target and not self._dry_run:
            self._queue.setdefault(table, ([], []))[1].append(node.target)

    def flush(self, outputs: bool = True) -> None:
        """Publish the queued checkpoints, and prepare the queued outputs if they are wanted."""
        while self._queue:
            checkpoints, targets = self._queue.pop(table := next(iter(self._queue)))
            staged = [Target(self._outputs.path_for(t.path), t.format) for t in targets if outputs]
            if checkpoints:
                self._start_checkpoints(table, checkpoints, staged)
            for path, format in staged:
                self._write(table, path, format)

    def _start_checkpoints(
        self, table: Table, group: Sequence[_Checkpoint], targets: list[Target]
    ) -> None:
        """Python steps use one core, so a large checkpoint is written while the next ones run."""
        if earlier := self._checkpoint:
            self._checkpoint = None
            earlier.result()
        if targets or self._job.save or table.mixed or table.height < _BACKGROUND_CHECKPOINT_ROWS:
            self._write_checkpoints(table, group, targets)
        else:
            self._checkpoint = self._in_background(
                partial(self._write_checkpoints, table, group, [])
            )

    def _in_background(self, work: Callable[[], None]) -> Future[None]:
        self._background.append(future := self._pool.submit(copy_context().run, work))
        return future

    def _write_checkpoints(
        self, table: Table, group: Sequence[_Checkpoint], targets: list[Target]
    ) -> None:
        """Write checkpoints of one table. A target that shares the pass is taken off the list."""
        job, folder = self._job, self._folder
        assert folder
        with self._staging("checkpoint") as staging:
            paths = [staging.path_for(folder.claim(str(c.node.checkpoint))) for c in group]
            first = paths[0]
            sharing = [target for target in targets if self._is_plain_csv(*target)]
            if sharing and table.headers and self._is_plain_csv(first, job.save_format):
                write_twice(table, sharing[0].path, first)
                targets.remove(sharing[0])
            else:
                self._write(table, first, job.save_format, with_numbers=True)
            for path in paths[1:]:
                if job.save or path.suffix != first.suffix:
                    self._write(table, path, job.save_format, with_numbers=True)
                else:
                    _duplicate(first, path)
            for (node, snapshot), path in zip(group, paths, strict=True):
                if snapshot:
                    readable = path if self._is_plain_csv(path, job.save_format) else None
                    snapshot.write(partial(self._part_path, staging, node.name), readable)
            staging.commit()

    def _is_plain_csv(self, path: Path, format: Format) -> bool:
        return self._job.save is None and format is CSV and path.suffix.lower() != GZIP

    def _part_path(self, staging: Staging, phase: str, part: str) -> Path:
        assert self._folder
        return staging.path_for(self._folder.claim(part_name(phase, part)))

    def _write(self, table: Table, path: Path, format: Format, with_numbers: bool = False) -> None:
        shown = table.with_numbers_as_data() if with_numbers else table
        if self._job.save:
            self._job.save(numbered(shown.records(), table.numbers.to_list()), path)
        else:
            write_table(shown, path, format)

    def wait(self) -> None:
        waiting, self._background = self._background, []
        for future in waiting:
            future.result()

    def finish(
        self, result: PipelineResult, fault: BaseException | None, commit: Callable[[], None]
    ) -> None:
        """Write the log and the record, and if the run succeeded, `commit` and publish the outputs.

        All are whole before any is renamed, so a full disk cannot leave a new output, or rows in a
        database, beside the record of a failure.
        """
        with self._staging("record") as staging:
            if self._folder:
                write_record(result, fault, self._folder, staging)
            if result.success:
                commit()
                self._outputs.commit()
            staging.commit()


def _duplicate(file: Path, other: Path) -> None:
    try:
        other.hardlink_to(file)
    except OSError:  # Not every file system has links.
        shutil.copyfile(file, other)

"""Everything that a run writes."""

import json
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from phaser.extras import Extra
from phaser.formats.base import Format
from phaser.formats.csv import CSV
from phaser.formats.csv.write import write_twice
from phaser.formats.files import write_table
from phaser.formats.registry import GZIP
from phaser.formats.rejects import rejects_table
from phaser.formats.source import Source
from phaser.formats.staging import Staging
from phaser.phase.execute import PhaseRun
from phaser.pipeline.job import LOG, RECORD, Job
from phaser.pipeline.log import log_text
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.snapshot import FORMAT_VERSION, Snapshot, part_name
from phaser.pipeline.workdir import WorkingDirectory
from phaser.table import Table
from phaser.table.records import numbered
from phaser.version import VERSION

# Below this many bytes or rows, a thread costs more than it saves.
_BACKGROUND_BYTES, _BACKGROUND_ROWS = 2**21, 2000


class _Checkpoint(NamedTuple):
    phase: str
    table: Table
    snapshot: Snapshot | None


class Writer:
    """Checkpoints wait in a queue, so that phases that change nothing share one pass."""

    def __init__(self, job: Job, folder: WorkingDirectory | None, output: Path | None) -> None:
        self._job = job
        self._folder = folder
        self._output = output
        self._queue: list[_Checkpoint] = []
        self._background: list[Future[None]] = []
        self._resources = ExitStack()
        self._final = self._resources.enter_context(self._staging("final"))
        self._pool = self._resources.enter_context(ThreadPoolExecutor(1, "phaser-write"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def keeps_checkpoints(self) -> bool:
        return self._folder is not None and self._job.checkpoints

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
            self._background.append(self._pool.submit(publish))
        else:
            publish()

    def copy_source(self, name: str, source: Source) -> None:
        self._publish(name, source.copy_to, background=source.size > _BACKGROUND_BYTES)

    def write_rejects(self, run: PhaseRun) -> None:
        ledger = run.ledger
        if not ledger.rejected or not self._folder:
            return
        problems = ledger.log.problems(ledger.start)
        conventions = {**ledger.entry.origin.conventions, **run.result.inferred}

        def write(path: Path) -> None:
            write_table(rejects_table(ledger.rejected_rows(), problems, conventions), path, CSV)

        # Spelling a user's objects runs their code, which belongs on their thread.
        plain = pl.Object not in ledger.entry.schema.values() and not ledger.added
        self._publish(
            self._job.rejects_name(run.plan.name),
            write,
            plain and ledger.rejected > _BACKGROUND_ROWS,
        )

    def write_extra(self, extra: Extra) -> None:
        if self._folder:
            table = Table.bare(extra.to_frame())
            write = partial(write_table, table, format=self._job.save_format)
            self._publish(self._job.extra_name(extra.name), write)

    def queue_checkpoint(self, phase: str, table: Table, snapshot: Snapshot | None) -> None:
        self._queue.append(_Checkpoint(phase, table, snapshot))

    def flush(self, final: Table | None = None) -> None:
        """Publish the queued checkpoints; with `final`, also prepare the output."""
        queue, self._queue = self._queue, []
        output = self._final.path_for(self._output) if final and self._output else None
        while queue:
            table = queue[0].table
            group = [checkpoint for checkpoint in queue if checkpoint.table is table]
            queue = [checkpoint for checkpoint in queue if checkpoint.table is not table]
            if self._write_checkpoints(group, output if table is final else None):
                output = None
        if final and output:
            self._write(final, output, self._job.output_format)

    def _write_checkpoints(self, group: Sequence[_Checkpoint], output: Path | None) -> bool:
        """Write checkpoints of one table. True if `output` was written in the same pass."""
        job, folder, table = self._job, self._folder, group[0].table
        assert folder
        with self._staging("checkpoint") as staging:
            paths = [staging.path_for(folder.claim(job.checkpoint_names[c.phase])) for c in group]
            first = paths[0]
            together = bool(table.headers) and self._is_plain_csv(first, job.save_format)
            together &= output is not None and self._is_plain_csv(output, job.output_format)
            if output and together:
                write_twice(table, output, first)
            else:
                self._write(table, first, job.save_format, with_numbers=True)
            for path in paths[1:]:
                if job.save or path.suffix != first.suffix:
                    self._write(table, path, job.save_format, with_numbers=True)
                else:
                    shutil.copyfile(first, path)
            for checkpoint, path in zip(group, paths, strict=True):
                if checkpoint.snapshot:
                    readable = path if self._is_plain_csv(path, job.save_format) else None
                    path_for = partial(self._part_path, staging, checkpoint.phase)
                    checkpoint.snapshot.write(path_for, readable)
            staging.commit()
        return together

    def _is_plain_csv(self, path: Path, format: Format) -> bool:
        return self._job.save is None and format is CSV and path.suffix.lower() != GZIP

    def _part_path(self, staging: Staging, phase: str, part: str) -> Path:
        assert self._folder
        return staging.path_for(self._folder.claim(part_name(phase, part)))

    def _write(self, table: Table, path: Path, format: Format, with_numbers: bool = False) -> None:
        shown = Table.bare(table.frame()) if with_numbers else table
        if self._job.save:
            self._job.save(numbered(shown.records(), table.numbers.to_list()), path)
        else:
            write_table(shown, path, format)

    def wait(self) -> None:
        waiting, self._background = self._background, []
        for future in waiting:
            future.result()

    def finish(self, result: PipelineResult, fault: BaseException | None = None) -> None:
        """Write the log and the record, and if the run succeeded, publish the output.

        All three are whole before any is renamed, so a full disk cannot leave a new output
        beside the record of a failure.
        """
        staging = (
            self._final
            if result.success
            else self._resources.enter_context(self._staging("failed"))
        )
        if folder := self._folder:
            log, record = (staging.path_for(folder.claim(name)) for name in (LOG, RECORD))
            log.write_text(log_text(result, fault), encoding="utf-8")
            files = [
                name
                for name in folder.written
                if name in (LOG, RECORD) or (folder.path / name).exists()
            ]
            content = {
                "format_version": FORMAT_VERSION,
                "phaser_version": VERSION,
                **result.to_dict(),
                "files": files,
            }
            record.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
        staging.commit()

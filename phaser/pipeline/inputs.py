"""A run's source and extra sources: loading them, and telling whether they have changed."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from phaser.context import Context
from phaser.errors import PhaserError, TableError
from phaser.extras import holder_for_file
from phaser.formats.base import Loaded, Request
from phaser.formats.files import read_table, read_whole
from phaser.formats.registry import extension_of
from phaser.formats.source import Source, is_file_source
from phaser.phase.plan import PhasePlan
from phaser.pipeline.job import Job, needed_sources
from phaser.pipeline.outline import outline
from phaser.pipeline.stored import Unstorable, encode
from phaser.table import Origin, Table
from phaser.table.convert import frame_of
from phaser.table.text import as_text


class Inputs:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.extras = {name: file.opened() for name, file in job.extra_files.items()}
        self.file: Source | None = None
        source = job.source
        if job.load:
            # An overridden `load` may take anything, and must find a stream unread.
            if isinstance(source, str | os.PathLike) and os.path.isfile(source):  # noqa: PTH113
                self.file = Source.of(source)
        elif source is None:
            raise PhaserError("The pipeline has no source. Give it source=, a path or some rows.")
        elif isinstance(source, str | os.PathLike) and Path(source).is_dir():
            raise PhaserError(
                f"The source {os.fspath(source)!r} is a folder. Use run_many for its files."
            )
        elif is_file_source(source):
            self.file = Source.of(source)
        self._moved = False

    @property
    def copy_name(self) -> str | None:
        return f"source_copy{extension_of(self.file.name) or '.txt'}" if self.file else None

    def paths(self) -> list[Path]:
        return [file.path for file in (self.file, *self.extras.values()) if file and file.path]

    def follow(self, moved: Mapping[Path, Path]) -> None:
        """Keep track of inputs that were among the last run's files, such as its rejects."""

        def followed(file: Source) -> Source:
            return (
                replace(file, path=moved.get(file.path.resolve(), file.path)) if file.path else file
            )

        self._moved = bool(self.file and followed(self.file) != self.file)
        self.file = self.file and followed(self.file)
        self.extras = {name: followed(file) for name, file in self.extras.items()}

    def load(self) -> Loaded:
        job = self._job
        if job.load is None and self.file:
            try:
                return read_table(self.file, job.request)
            except PermissionError:
                raise TableError(
                    "There is no permission to read the file.", code="unreadable"
                ) from None
        return Loaded(self._in_memory)

    @cached_property
    def _in_memory(self) -> Table:
        job = self._job
        source = self.file.path if self.file and self._moved else job.source
        frame = frame_of(job.load(source) if job.load else source)
        return Table.of(frame, Origin(chunk_rows=job.request.chunk_rows))

    def load_extras(self, context: Context, skip: Sequence[PhasePlan]) -> None:
        """`skip` are phases that an earlier run did, whose extras it has left in `context`."""
        needed, restored = needed_sources(self._job.phases), needed_sources(skip)
        for name, file in self.extras.items():
            if name in restored:
                continue
            try:
                table = read_whole(file, Request(self._job.extra_files[name].options))
            except TableError as error:
                message = f"In the extra source {name!r} ({file.name}): {error.message}"
                raise TableError(message, code=error.code) from None
            holder = needed[name].sources[name]
            context.extras[name] = holder.loaded(table) if holder else holder_for_file(name, table)

    def same_source(self, working_dir: Path) -> bool:
        if not self.file:
            return True  # Rows from memory are part of the fingerprint.
        copy = working_dir / str(self.copy_name)
        return copy.exists() and self.file.equals(copy)

    def fingerprint(self, phases: Sequence[PhasePlan], context: Context) -> dict[str, Any]:
        """What `phases` depend on besides the source file, each under words that name it."""
        job = self._job
        marks: dict[str, Any] = {
            "the list of phases": [phase.name for phase in phases],
            "the error policy": [phase.policy or context.error_policy for phase in phases],
            "the read options": asdict(job.request.options),
        }
        marks |= {f"the phase {phase.name!r}": outline(phase) for phase in phases}
        if not self.file:
            marks["the source"] = self._rows_digest
        for name in needed_sources(phases).keys() & self.extras.keys():
            with self.extras[name].open() as stream:
                marks[f"the extra source {name!r}"] = hashlib.sha256(stream.read()).hexdigest()
        return marks

    @cached_property
    def _rows_digest(self) -> str:
        table = self._in_memory
        digest = hashlib.sha256(repr(table.schema).encode())
        for name in table.headers:
            digest.update(as_text(table.column(name)).to_frame("text").write_csv().encode())
        return digest.hexdigest()


def context_marks(context: Context) -> dict[str, str]:
    """Digests of the variables and extras that a run is given."""
    given = {f"the variable {name!r}": value for name, value in context.variables.items()}
    given |= {f"the extra source {name!r}": extra.data for name, extra in context.extras.items()}
    marks = {}
    for name, value in given.items():
        with suppress(Unstorable, RecursionError):
            stable = (
                sorted(map(repr, value)) if isinstance(value, set | frozenset) else encode(value)
            )
            marks[name] = hashlib.sha256(json.dumps(stable).encode()).hexdigest()
    return marks

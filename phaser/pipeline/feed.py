"""Reading one feed: a file, several files, or rows from memory."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from phaser.columns.request import among_strangers
from phaser.errors import PhaserError, TableError, listing
from phaser.formats.base import Loaded
from phaser.formats.files import read_table
from phaser.formats.source import Source, is_file_source
from phaser.pipeline.job import Feed, Files
from phaser.table import PHASER_ROW_NUM, Origin, Table
from phaser.table.chunk import Chunk
from phaser.table.convert import frame_of
from phaser.table.joined_files import FILES, files_note
from phaser.table.names import header_key
from phaser.table.text import as_text
from phaser.table.values import nulls


class OpenFeed:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._source = source = feed.source
        self.files: list[Source] = []
        is_path = isinstance(source, str | os.PathLike)
        if feed.load:
            # An overridden `load` may take anything, and must find a stream unread.
            if is_path and os.path.isfile(source):  # noqa: PTH113
                self.files = [Source.of(source)]
        elif source is None:
            raise PhaserError("The pipeline has no source. Give it source=, a path or some rows.")
        elif is_path and Path(source).is_dir():
            raise PhaserError(
                f"The source {os.fspath(source)!r} is a folder. Use run_many for its files."
            )
        elif isinstance(source, Files):
            self.files = list(map(Source.of, source))
        elif is_file_source(source):
            self.files = [Source.of(source)]

    @property
    def name(self) -> str | None:
        if self.files:
            return self.files[0].name
        return self._source if self._feed.load and isinstance(self._source, str) else None

    def follow(self, moved: Mapping[Path, Path]) -> None:
        before, self.files = self.files, [followed(file, moved) for file in self.files]
        if self._feed.load and self.files != before:
            self._source = self.files[0].path

    def load(self) -> tuple[Loaded, list[dict[str, Any]]]:
        """The rows, and for each file its name, how it was read and the number of its first row."""
        if self._feed.load or not self.files:
            return Loaded(self._in_memory), [{"name": self.name}]
        parts = list(map(self._read, self.files))
        notes, first = [], 1
        for file, part in zip(self.files, parts, strict=True):
            notes.append({"name": file.name, **part.notes, "first_row": first})
            first += part.table.origin.last_number
        return parts[0] if len(parts) == 1 else self._joined(parts), notes

    def _read(self, file: Source) -> Loaded:
        request = self._feed.request
        if len(self.files) > 1:
            # Any of the others may have text that would mislead a column.
            request = request._replace(typed=among_strangers(request.typed))
        try:
            return read_table(file, request)
        except PermissionError:
            message = f"There is no permission to read {file.name}."
            raise TableError(message, code="unreadable") from None
        except TableError as error:
            if isinstance(self._source, Files):
                error.message = f"{file.name}: {error.message}"
            raise

    def _joined(self, parts: list[Loaded]) -> Loaded:
        known = [
            (file, p.table) for file, p in zip(self.files, parts, strict=True) if p.table.headers
        ]
        model_file, model = known[0] if known else (self.files[0], parts[0].table)
        chunks: list[Chunk] = []
        lines, malformed, offset = [], [], 0
        for file, part in zip(self.files, parts, strict=True):
            table = part.table.assuming(model.headers)
            if odd := set(map(header_key, table.headers)) ^ set(map(header_key, model.headers)):
                raise TableError(
                    f"{file.name} and {model_file.name} do not have the same columns: only one has "
                    f"{listing(sorted(odd))}. Read them in separate steps.",
                    code="missing_column",
                )
            columns = {name: table.cells(table.find(name)) for name in model.headers}
            numbers = {PHASER_ROW_NUM: table.split(table.numbers + offset)}
            chunks += table.select([]).with_columns(columns).with_columns(numbers).held
            count = table.origin.last_number
            lines.append(
                nulls("", count, pl.UInt32) if table.origin.lines is None else table.origin.lines
            )
            if part.malformed.height:
                malformed.append(part.malformed.with_columns(pl.col("row_num") + offset))
            offset += count
        origins = [part.table.origin for part in parts]
        origin = replace(
            model.origin,
            last_number=offset,
            lines=pl.concat(lines),
            semicolons=any(each.semicolons for each in origins),
            conventions={**model.origin.conventions, FILES: files_note(origins)},
        )
        table = replace(model.with_chunks(chunks).unified(), origin=origin)
        return Loaded(table, pl.concat(malformed, how="diagonal") if malformed else pl.DataFrame())

    @cached_property
    def _in_memory(self) -> Table:
        load = self._feed.load
        frame = frame_of(load(self._source) if load else self._source)
        return Table.of(frame, Origin(chunk_rows=self._feed.request.chunk_rows))

    @cached_property
    def mark(self) -> Any:
        """What identifies the rows, apart from the files' bytes."""
        if self.files:
            return len(self.files)
        table = self._in_memory
        digest = hashlib.sha256(repr(table.schema).encode())
        for name in table.headers:
            digest.update(as_text(table.column(name)).to_frame("text").write_csv().encode())
        return digest.hexdigest()


def followed(file: Source, moved: Mapping[Path, Path]) -> Source:
    """An input may be among the last run's files, as its rejects are, and have just been moved."""
    return replace(file, path=moved.get(file.path.resolve(), file.path)) if file.path else file

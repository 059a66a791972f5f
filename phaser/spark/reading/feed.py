"""One feed as a table on the executors."""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any, cast

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from phaser.columns.request import among_strangers
from phaser.errors import PhaserError, TableError
from phaser.formats.base import Loaded
from phaser.formats.csv import CSV, TSV
from phaser.formats.parquet import PARQUET
from phaser.formats.registry import format_named, format_of
from phaser.formats.rejects_signs import is_rejects_csv
from phaser.formats.source import Source
from phaser.pipeline.batch import files_of, is_many
from phaser.pipeline.feed import OpenFeed
from phaser.pipeline.job import Feed, Files
from phaser.spark.part import Made, Part, blank_frame
from phaser.spark.reading.delimited import DelimitedReader, block_bytes
from phaser.spark.reading.frames import table_of
from phaser.spark.reading.pieces import POSITION_BITS, Piece, parts_of, shifted
from phaser.spark.reading.readers import Reader, Share, Whole, absolute, by_row_group, in_one_task
from phaser.spark.shape import common_schema
from phaser.spark.store import Store, stored
from phaser.spark.table import SparkTable, starts_of
from phaser.spark.tasks import Batches, Kept
from phaser.table import Origin, Table
from phaser.table.convert import frame_of
from phaser.table.joined_files import FILES, files_note

_TASK_BYTES = 2**27
URL = re.compile(r"[a-z][a-z0-9+]+:/")


class SparkFeed(OpenFeed):
    """A folder or a pattern is one table here, as it is to Spark."""

    def __init__(self, session: SparkSession, feed: Feed) -> None:
        self._session = session
        if isinstance(feed.source, str | os.PathLike) and not feed.load:
            feed = feed._replace(source=_files(os.fspath(feed.source)))
        super().__init__(feed)

    def load(self) -> tuple[Loaded, list[dict[str, Any]]]:
        feed = self._feed
        if self.files and not feed.load:
            table, notes = self._from_readers(self.files, self._reader)
        else:
            data, notes = (
                feed.load(self._source) if feed.load else self._source,
                [{"name": self.name}],
            )
            if isinstance(data, DataFrame):
                table = table_of(data, feed.request.chunk_rows)
            else:
                rows = Loaded(Table.of(frame_of(data), Origin(chunk_rows=feed.request.chunk_rows)))
                reader = Reader([lambda: iter([(rows, None)])])
                table, _ = self._from_readers([Source("")], lambda _: reader)
        return Loaded(cast(Table, table)), notes

    def _reader(self, file: Source) -> Reader:
        file, request = absolute(file), self._feed.request
        if len(self.files) > 1:
            request = request._replace(typed=among_strangers(request.typed))
        options, blocks = request.options, file.size // block_bytes(request) + 1
        # Small files, and those that can only be read from their start.
        if blocks < 2 or not file.path or file.start(2) == b"\x1f\x8b" or is_rejects_csv(file):
            return in_one_task(file, request)
        format = format_named(options.source_format) if options.source_format else format_of(file)
        shares = self._tasks(blocks, file.size)
        if format is PARQUET:
            return by_row_group(file, request, shares)
        if format in (CSV, TSV) and codecs.lookup(options.encoding or "utf-8").name[:5] == "utf-8":
            return DelimitedReader(file, request, format, shares)
        return in_one_task(file, request)

    def _tasks(self, most: int, size: int) -> int:
        return min(most, max(self._session.sparkContext.defaultParallelism, size // _TASK_BYTES))

    def _from_readers(
        self, files: Sequence[Source], reader_of: Callable[[Source], Reader]
    ) -> tuple[SparkTable, list[dict[str, Any]]]:
        names = [file.name if isinstance(self._source, Files) else None for file in files]
        readers = []
        for file, name in zip(files, names, strict=True):
            with _blaming(name):
                readers.append(reader_of(file))
        wholes, parts, holders = self._read_all(readers, names, sum(file.size for file in files))
        pieces = {at: piece for whole in wholes for at, piece in whole.pieces.items()}
        before = starts_of({at: piece.numbers for at, piece in pieces.items()})
        notes = [
            {"name": file.name, **whole.notes, "first_row": before[min(whole.pieces)] + 1}
            for file, whole in zip(files, wholes, strict=True)
        ]
        blanks = [Loaded(_blank(whole)) for whole in wholes]
        model = (self._joined(blanks) if len(blanks) > 1 else blanks[0]).table
        origin = replace(model.origin, last_number=sum(piece.numbers for piece in pieces.values()))
        if len(wholes) > 1:
            counts = (sum(piece.numbers for piece in whole.pieces.values()) for whole in wholes)
            own = [replace(w.origin, last_number=n) for w, n in zip(wholes, counts, strict=True)]
            origin = replace(origin, conventions={**origin.conventions, FILES: files_note(own)})
        finishes = {at: w.finish for w in wholes if w.finish for at in w.pieces}
        lines = {at: line for whole in wholes for at, line in whole.lines.items()}
        own_names: dict[int, dict[str, str]] = {}
        for whole, blank in zip(wholes, blanks, strict=True):
            found = {n: blank.table.find(n) for n in model.headers} if whole.headers else {}
            own_names |= dict.fromkeys(whole.pieces, found)
        sketches = [
            {name: piece.sketch[own] for name, own in own_names[at].items()}
            for at, piece in pieces.items()
        ]

        def finished(part: Part) -> Part:
            part = finishes[part.position](part) if part.position in finishes else part
            named = own_names[part.position].items()
            part = part.with_columns([part.frame[own].alias(name) for name, own in named])
            return shifted(before, lines, part)

        table = SparkTable(
            parts,
            {at: p.height for at, p in pieces.items() if p.height or p.malformed}
            or {min(pieces): 0},
            {},
            origin,
            all(piece.open_headers for piece in pieces.values()),
            holders=holders,
            malformed=sum(piece.malformed for piece in pieces.values()),
        )
        return table.changed(finished).shaped(common_schema(sketches, model.headers)), notes

    def _read_all(
        self, readers: Sequence[Reader], names: Sequence[str | None], size: int
    ) -> tuple[list[Whole], DataFrame, list[Kept]]:
        found: list[list[tuple[Any, Mapping[int, Piece]]]] = [[] for _ in readers]
        stores: dict[int, Store] = {}
        while True:
            wanted = [reader.shares(own) for reader, own in zip(readers, found, strict=True)]
            places = [(f, s) for f, shares in enumerate(wanted) for s in range(len(shares))]
            due = [
                (task, names[f], wanted[f][s])
                for task, (f, s) in enumerate(places)
                if not stores or found[f][s][0] != wanted[f][s]
            ]
            if not due:
                break
            tasks = self._session.range(0, len(due), 1, self._tasks(len(due), size))
            store = stored(tasks, partial(_read_shares, due))
            given: dict[int, dict[int, Piece]] = {}
            for at, piece in store.reports.items():
                given.setdefault(at >> POSITION_BITS, {})[at] = piece
            for task, _, share in due:
                (f, s), stores[task] = places[task], store
                found[f][s : s + 1] = [(share, given[task])]
        wholes = [reader.whole(own) for reader, own in zip(readers, found, strict=True)]
        parts, holders = _latest(stores)
        tasks_wanted = self._tasks(sum(len(whole.pieces) for whole in wholes), size)
        if tasks_wanted > len(stores):
            # Or all later work would fall to the one task that read the file.
            holders = [kept := Kept(parts.repartition(tasks_wanted))]
            parts = kept.frame
            kept.count()
        return wholes, parts, holders


def _latest(stores: Mapping[int, Store]) -> tuple[DataFrame, list[Kept]]:
    """The parts of each task, from the last round that read it."""
    rounds = list({id(store): store for store in stores.values()}.values())
    task = F.shiftright("position", POSITION_BITS)
    frames = [
        store.parts.where(task.isin([own for own in stores if stores[own] is store]))
        for store in rounds
    ]
    parts = rounds[0].parts if len(rounds) == 1 else reduce(DataFrame.union, frames)
    return parts, [store.kept for store in rounds]


def _blank(whole: Whole) -> Table:
    first = next(iter(whole.pieces.values()))
    frame = blank_frame({name: first.sketch[name].dtype for name in whole.headers})
    return Table([frame], whole.origin, first.open_headers)


def _read_shares(
    shares: Sequence[tuple[int, str | None, Share]], batches: Batches
) -> Iterator[tuple[int, Made]]:
    for index in (index for batch in batches for index in batch["id"].to_pylist()):
        task, name, share = shares[index]
        with _blaming(name):
            yield from parts_of(task, share())


@contextmanager
def _blaming(name: str | None) -> Iterator[None]:
    """`name` is the file's, if there are several."""
    try:
        yield
    except PermissionError as error:
        message = f"There is no permission to read {name or error.filename}."
        raise TableError(message, code="unreadable") from None
    except FileNotFoundError as error:
        raise PhaserError(
            f"An executor cannot see {error.filename}. Put the file on a file system that all "
            "machines share, or give a Spark DataFrame as the source."
        ) from None
    except TableError as error:
        error.message = f"{name}: {error.message}" if name else error.message
        raise


def _files(source: str) -> Any:
    if URL.match(source):
        raise PhaserError(
            f"The source {source!r} is not a file on this machine. "
            "Read it with spark.read, and give the DataFrame as the source."
        )
    if not is_many(source):
        return source
    if Path(source).is_dir() and any(folder.is_dir() for folder in Path(source).glob("*=*")):
        raise PhaserError(
            f"The source {source!r} keeps columns in the names of its folders. "
            "Read it with spark.read, and give the DataFrame as the source."
        )
    # Spark leaves markers beside its parts, and an empty file for a partition without rows.
    files = [file for file in files_of(source) if not file.name.startswith("_")]
    return Files([f for f in files if f.stat().st_size or not f.name.startswith("part-")] or files)

"""What a run on Spark writes. Rows go to folders of part files, under the usual names."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from shutil import copyfile
from typing import cast

import polars as pl

from phaser.formats.base import Format
from phaser.formats.csv import CSV
from phaser.formats.csv.write import write_twice
from phaser.formats.files import write_table
from phaser.formats.json import JSON_LINES
from phaser.formats.parquet import PARQUET
from phaser.formats.registry import GZIP
from phaser.formats.staging import Staging
from phaser.phase.execute import PhaseRun
from phaser.pipeline.dead_letters import write_dead_letters
from phaser.pipeline.job import Node
from phaser.pipeline.writer import Writer
from phaser.spark.folders import FolderStaging
from phaser.spark.ledger import SparkLedger
from phaser.spark.part import Part
from phaser.spark.parts_folder import PartsFolder
from phaser.spark.rejects import Rejects, Written
from phaser.spark.table import SparkTable
from phaser.table.text import as_text


class SparkWriter(Writer):
    def _staging(self, purpose: str) -> Staging:
        return self._folder.staging(purpose) if self._folder else FolderStaging()

    def write_rejects(self, node: Node, run: PhaseRun, variables: Sequence[str] = ()) -> None:
        ledger = cast(SparkLedger, run.ledger)
        try:
            with self._staging("rejects") as staging:
                self._write_rejects(node, ledger, variables, staging)
                staging.commit()
        finally:
            ledger.close()

    def _write_rejects(
        self, node: Node, ledger: SparkLedger, variables: Sequence[str], staging: Staging
    ) -> None:
        homes, letters, rejects = sorted(ledger.homes), None, None
        if node.dead_letters and not self._dry_run:
            path = staging.path_for(node.dead_letters.path)
            letters = PartsFolder.made(path, JSON_LINES, homes)
        if homes and self._folder:
            path = staging.path_for(self._folder.claim(node.rejects_name))
            rejects = PartsFolder.made(path, CSV, homes)
        if not homes or not (letters or rejects):
            return
        table = ledger.rejected_parts()
        shared = Rejects(
            list(table.schema | ledger.stray_columns),
            self._rejects_note(node, ledger, variables),
            ledger.has_malformed,
        )
        contract = node.dead_letters.contract if node.dead_letters else ""

        def write(shared: Rejects, part: Part) -> Written:
            own = shared.ledger_of(part)
            if letters:
                with letters.attempt(part.position) as path:
                    write_dead_letters(own, contract, path)
            if rejects:
                with rejects.attempt(part.position) as path:
                    return shared.write(own, path)
            return Written(False, {})

        if agreed := shared.agreed(list(table.ask(partial(write, shared)).values())):
            table.ask(partial(write, agreed))
        for folder in filter(None, (letters, rejects)):
            folder.finish()

    def flush(self, outputs: bool = True) -> None:
        while self._queue:
            checkpoints, targets = self._queue.pop(key := next(iter(self._queue)))
            table = cast(SparkTable, key).occupied()
            with self._staging("checkpoint") as staging:
                names = [str(checkpoint.node.checkpoint) for checkpoint in checkpoints]
                paths = [staging.path_for(self._folder.claim(n)) for n in names if self._folder]
                files = [(path, self._job.save_format, True) for path in paths]
                if outputs:
                    files += [(self._outputs.path_for(t.path), t.format, False) for t in targets]
                _write_table(table, files)
                staging.commit()


def _write_table(table: SparkTable, files: Sequence[tuple[Path, Format, bool]]) -> None:
    """Each is a folder, its format, and whether it has row numbers."""
    for typed in (False, True):
        # Parquet needs one type for a column in all parts. The rest spell each value as it is.
        if own := [file for file in files if (file[1] is PARQUET) == typed]:
            folders = [(PartsFolder.made(p, f, table.heights), f, n) for p, f, n in own]
            source = table.natively().changed(_spelt) if typed else table
            source.ask(partial(_write_part, folders))
            for folder, _, _ in folders:
                folder.finish()


def _spelt(part: Part) -> Part:
    return part.with_columns([as_text(c) if c.dtype == pl.Object else c for c in part.columns])


def _write_part(folders: Sequence[tuple[PartsFolder, Format, bool]], part: Part) -> None:
    table = part.table()
    with ExitStack() as attempts:
        paths = [attempts.enter_context(folder.attempt(part.position)) for folder, _, _ in folders]
        # Spelling values is the slow part, so files that are alike share it.
        alike: dict[tuple[Format, bool, bool], list[Path]] = {}
        for path, (_, format, numbered) in zip(paths, folders, strict=True):
            alike.setdefault((format, path.suffix == GZIP, numbered), []).append(path)
        pair = [alike.get((CSV, False, numbered)) for numbered in (False, True)]
        if pair[0] and pair[1] and table.headers:
            write_twice(table, pair[0][0], pair[1][0])
        for (format, _, numbered), (first, *copies) in alike.items():
            if not first.exists():
                write_table(table.with_numbers_as_data() if numbered else table, first, format)
            for copy in copies:
                copyfile(first, copy)

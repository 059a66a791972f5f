"""A run's rows at each point where it kept them: as text, with their numbers, each read once."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import Any, TypeVar, cast

import polars as pl

from phaser.events import WARNING
from phaser.formats.base import RAW_TEXT, Loaded
from phaser.formats.rejects import READ_AS, REASONS
from phaser.pipeline.line_runs import RUNS, lines_from
from phaser.pipeline.record import LINES
from phaser.pipeline.snapshot import part_name
from phaser.pipeline.step_result import StepResult
from phaser.report import run_files
from phaser.report.run_files import NotKept
from phaser.report.run_record import RunRecord, scan_arrow
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.names import header_key
from phaser.table.spill import MEMORY_LIMIT, parse_memory_limit, spilling
from phaser.table.values import nulls

T = TypeVar("T")


class RunRows:
    """Methods that give rows raise `NotKept` if the run kept none."""

    def __init__(self, run: RunRecord) -> None:
        self.run = run
        self._known: dict[tuple[str, str], Any] = {}

    def _once(self, what: str, phase: StepResult, read: Callable[[StepResult], T]) -> T:
        if (key := (what, phase.name)) not in self._known:
            try:
                if self.run.folder is None:
                    raise NotKept("The run has no working directory to keep its rows in.")
                self._known[key] = read(phase)
            except NotKept as error:
                self._known[key] = error
        if isinstance(found := self._known[key], NotKept):
            raise found
        return cast(T, found)

    def files(self, phase: StepResult) -> list[Loaded]:
        """Each of the phase's source files, read again."""
        return self._once("files", phase, self._read_files)

    def source(self, phase: StepResult) -> Table:
        return self._once("source", phase, self._read_source)

    def checkpoint(self, phase: StepResult) -> Table:
        return self._once("checkpoint", phase, self._read_checkpoint)

    def rejects(self, phase: StepResult) -> Table:
        return self._once("rejects", phase, self._read_rejects)

    def rejected_cells(self, phase: StepResult) -> Table:
        table = self.rejects(phase)
        return table.select([n for n in table.headers if n not in (REASONS, RAW_TEXT, READ_AS)])

    def entering(self, phase: StepResult) -> tuple[Table, list[StepResult]]:
        """The last rows kept before the phase, and the phases from there up to and with it."""
        between: list[StepResult] = []
        for step in self.run.ancestry(phase):
            if between and (step.route.get("renumbered") or self.has_checkpoint(step)):
                return self.checkpoint(step), between
            between.insert(0, step)
        return self.source(between[0]), between

    def dropped(self, phase: StepResult) -> pl.Series:
        """The numbers of the rows that the phase rejected or filtered."""
        events = self.run.events.filter(pl.col("type") != WARNING, phase=phase.name)
        return events.select("row_num").drop_nulls().collect().to_series()

    def has_checkpoint(self, phase: StepResult) -> bool:
        return phase.name in self._checkpoints

    @cached_property
    def _checkpoints(self) -> dict[str, str]:
        return run_files.checkpoint_names(self.run)

    def _read_checkpoint(self, phase: StepResult) -> Table:
        if not (name := self._checkpoints.get(phase.name)):
            why = "keeps no checkpoint" if phase.success else "failed, so it left no checkpoint"
            raise NotKept(f"{phase.name} {why}.")
        table = self._read(name)
        if table.height != phase.rows_out:
            raise NotKept(f"{name} has been changed: the run left {phase.rows_out:,} rows in it.")
        return run_files.with_headers(table, list(phase.types))

    def _read_rejects(self, phase: StepResult) -> Table:
        return self._read(run_files.rejects_name(phase))

    def _read(self, name: str) -> Table:
        if not (path := self.run.file(name)):
            raise NotKept(f"{name} is not in the working directory.")
        return run_files.read_numbered(path)

    def _read_files(self, phase: StepResult) -> list[Loaded]:
        if not all("format" in notes for notes in phase.sources):
            raise NotKept("The source's rows came from memory, and the run kept no copy of them.")
        copies = run_files.source_copies(self.run, phase)
        if not copies or None in copies:
            raise NotKept("The working directory has no copy of the source.")
        pairs = list(zip(filter(None, copies), phase.sources, strict=True))
        for pad in (False, True):
            files = [run_files.read_again(copy, notes, phase, pad) for copy, notes in pairs]
            # If the run refused fewer rows, it padded the short ones.
            if sum(file.malformed.height for file in files) <= self.run.malformed(phase):
                break
        if sum(file.table.origin.last_number for file in files) != phase.rows_in:
            raise NotKept(f"The source's copy no longer gives the {phase.rows_in:,} rows read.")
        return files

    def _read_source(self, phase: StepResult) -> Table:
        pairs = zip(self.files(phase), phase.sources, strict=True)
        tables = [run_files.source_table(file, notes.get("first_row", 1)) for file, notes in pairs]
        headers = phase.route.get("headers") or tables[0].headers
        spelt = {header_key(name): name for name in headers} if len(tables) > 1 else {}
        tables = [t.renamed({n: spelt.get(header_key(n), n) for n in t.headers}) for t in tables]
        return run_files.joined([run_files.with_headers(table, headers) for table in tables])

    def malformed(self, phase: StepResult) -> pl.DataFrame:
        """The `line` and `text` of each row of the phase's sources that has no cells."""
        found = [
            pl.DataFrame({"line": file.table.origin.lines_of(bad["row_num"]), "text": bad["value"]})
            for file in self.files(phase)
            if (bad := file.malformed).height
        ]
        return pl.concat(found) if found else pl.DataFrame()

    # Lines

    def lines_in(self, phase: StepResult) -> pl.Series | None:
        """The file line of each row number, as rows are numbered when they enter the phase."""
        if renumberer := self.run.renumberer(phase):
            return self.lines_out(renumberer)
        first = self.run.reader(phase)
        if (lines := self._stored_lines(first, "in")) is not None:
            return lines
        with suppress(NotKept):
            origins = [file.table.origin for file in self.files(first)]
            return pl.concat(
                nulls("line", o.last_number, pl.UInt32) if o.lines is None else o.lines
                for o in origins
            )
        return None

    def reported_lines(self, source: StepResult) -> pl.DataFrame:
        """The `row_num` and `line` of a source's rows that have events, if no others are known."""
        phases = [
            phase.name
            for phase in self.run.phases
            if self.run.reader(phase) is source and not self.run.renumberer(phase)
        ]
        events = self.run.events.filter(pl.col("phase").is_in(phases))
        return events.select("row_num", "line").drop_nulls().unique().sort("row_num").collect()

    def lines_out(self, phase: StepResult) -> pl.Series | None:
        """The file line of each row that the phase has renumbered."""
        if (lines := self._stored_lines(phase, "out")) is not None:
            return lines
        # A resumed run has only what the first one kept for it.
        path = self.run.file(part_name(phase.name, "lines.arrow"))
        return next(iter(scan_arrow(path).collect()), None) if path else None

    def _stored_lines(self, phase: StepResult, side: str) -> pl.Series | None:
        if (runs := phase.route.get(f"lines_{side}")) is not None:
            return lines_from(pl.DataFrame(runs, schema=RUNS, orient="row"))
        if path := self.run.file(LINES):
            long = scan_arrow(path).filter(phase=phase.name, side=side).collect()
            return lines_from(long) if long.height else None
        return None

    def former_numbers(self, phase: StepResult) -> pl.Series:
        """For each row that the phase renumbered, the number that it had, or null if unknown."""
        if (numbers := self._stored_lines(phase, "former")) is not None:
            return numbers.alias(PHASER_ROW_NUM)
        # Older records and resumed runs have only lines to go by.
        before, after = self.lines_in(phase), self.lines_out(phase)
        if before is None or after is None or before.is_duplicated().any():
            raise NotKept(
                f"{phase.name} renumbered its rows, and they have no file lines of their own "
                "to follow them by."
            )
        entered = before.to_frame("line").with_row_index(PHASER_ROW_NUM, offset=1)
        found = after.to_frame("line").join(entered, "line", "left", maintain_order="left")
        return found[PHASER_ROW_NUM]


def within_memory() -> AbstractContextManager[object]:
    """Rows that are read within this wait on disk past a limit, as a run's do."""
    return spilling(parse_memory_limit(MEMORY_LIMIT), None)


def without(table: Table, numbers: pl.Series) -> Table:
    return table.filter(~table.numbers.is_in(numbers.implode()))


def among(table: Table, numbers: list[int]) -> Table:
    return table.filter(table.numbers.is_in(numbers))


def only_rows(table: Table, numbers: list[int]) -> dict[int, dict[str, str]]:
    """The cells of those of the rows `numbers` that are in `table`."""
    found = among(table, numbers).frame().to_dicts()
    return {row.pop(PHASER_ROW_NUM): row for row in found}

"""What each phase changed, and the whole run, with rows matched by their numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from phaser.diff import TableDiff, diff_tables
from phaser.errors import PhaserError
from phaser.formats.files import FilePath
from phaser.parallel import in_parallel
from phaser.pipeline.log import count
from phaser.pipeline.step_result import StepResult
from phaser.report.retyped import reader_of, respellings
from phaser.report.run_files import NotKept
from phaser.report.run_record import RunRecord
from phaser.report.run_rows import RunRows, without
from phaser.table import PHASER_ROW_NUM, Origin, Table
from phaser.table.names import header_key

WHOLE_RUN = "The whole run"


@dataclass(frozen=True)
class Change:
    title: str
    diff: TableDiff | None
    # Why there is no diff, or what the diff cannot show.
    note: str = ""


def phase_diffs(working_dir: FilePath) -> list[tuple[str, TableDiff]]:
    """A title and a diff for each phase whose rows the run kept, and then for the whole run."""
    rows = RunRows(RunRecord.open(working_dir))
    found = [*phase_changes(rows), *run_changes(rows)]
    if not any(change.diff for change in found):
        reasons = " ".join(dict.fromkeys(change.note for change in found))
        raise PhaserError(f"There is nothing to compare. {reasons or 'No phase ran.'}")
    return [(change.title, change.diff) for change in found if change.diff]


def phase_changes(rows: RunRows) -> Iterator[Change]:
    for phase in rows.run.phases:
        try:
            new = rows.checkpoint(phase)
            old, between = rows.entering(phase)
            for earlier in between[:-1]:
                old = without(old, rows.dropped(earlier))
            change = _compared(phase.name, rows, old, new, between)
        except NotKept as error:
            yield Change(phase.name, None, str(error))
            continue
        if busy := [step.name for step in between[:-1] if step.route.get("steps")]:
            note = f"This includes what {' and '.join(busy)} changed. {change.note}"
            change = replace(change, note=note.strip())
        yield change


def run_changes(rows: RunRows) -> Iterator[Change]:
    """From the source to the last checkpoint, on each branch that ends in an output."""
    run = rows.run
    ends = [phase for phase in run.phases if phase.final] or run.phases[-1:]
    kept = (next(filter(rows.has_checkpoint, run.ancestry(end)), None) for end in ends)
    lasts = list({last.name: last for last in kept if last}.values())
    for last in lasts:
        whole = len(lasts) == 1 and last.final
        title = WHOLE_RUN if whole else f"{WHOLE_RUN}, as far as {last.name}"
        chain = list(run.ancestry(last))[::-1]
        try:
            yield _compared(title, rows, rows.source(chain[0]), rows.checkpoint(last), chain)
        except NotKept as error:
            yield Change(title, None, str(error))


def _compared(
    title: str, rows: RunRows, old: pl.DataFrame, new: pl.DataFrame, phases: Sequence[StepResult]
) -> Change:
    numbers = new[PHASER_ROW_NUM]
    notes = []
    for phase in reversed(phases):
        if phase.route.get("renumbered"):
            numbers = rows.former_numbers(phase).gather(numbers - 1, null_on_oob=True)
            notes = ["Rows were renumbered, and are shown under the numbers that they had."]
    if numbers.has_nulls():
        fresh = numbers.is_null().cum_sum() + max(_last(old[PHASER_ROW_NUM]), _last(numbers))
        numbers = numbers.fill_null(fresh)
    new = new.with_columns(numbers.alias(PHASER_ROW_NUM))
    pairs = _pairs(old, new)
    if not pairs["old"].is_sorted():
        notes.append("Rows were put in another order.")
    before = rows.run.input_of(phases[0])
    if before is None and (malformed := rows.run.malformed(phases[0])):
        notes.append(f"This leaves out {count(malformed, 'malformed row')}, with no cells.")
    diff = diff_rows(old, new, phases, before, pairs)
    # An older record does not say whether a phase renumbered, which leaves rows 1, 2, 3...
    counted_up = numbers.is_sorted() and _last(numbers) == len(numbers)
    if not phases[-1].route and counted_up and diff.rows_changed:
        title += " (if its rows kept their numbers)"
    return Change(title, diff, " ".join(notes))


def diff_rows(
    old: pl.DataFrame,
    new: pl.DataFrame,
    phases: Sequence[StepResult],
    before: StepResult | None,
    pairs: pl.DataFrame | None = None,
) -> TableDiff:
    """`phases` made `new` of `old`, which the phase `before` left unless it is a source."""
    at_old, at_new = _pairs(old, new) if pairs is None else pairs
    names = _new_names(old.columns[:-1], new.columns[:-1], phases)
    delimited = all("delimiter" in notes for notes in phases[0].sources)

    def respelt(name: str) -> pl.Series:
        cells = old[name]
        kind = before.types.get(name) if before else "String" if delimited else "Object"
        if name not in names or kind not in ("String", "Object"):
            return cells
        if not (reader := reader_of(name, phases) or reader_of(names[name], phases)):
            return cells
        now = new[names[name]].alias("").gather(at_new)
        patch = respellings(reader, cells.alias("").gather(at_old), now, kind == "String")
        if patch.is_empty():
            return cells
        patch = patch.with_columns(at=at_old.gather(patch["at"])).sort("at")
        return cells.alias("").rechunk().scatter(*patch).alias(name)

    old = pl.DataFrame([*in_parallel(respelt, old.columns[:-1]), old[PHASER_ROW_NUM]])
    renamed = {was: now for was, now in names.items() if was != now}
    return diff_tables(_table(old), _table(new), key=PHASER_ROW_NUM, renamed=renamed)


def _new_names(old: list[str], new: list[str], phases: Sequence[StepResult]) -> dict[str, str]:
    """The name in `new` of each column of `old`, as far as declarations tell."""
    names = {name: name for name in old}
    for phase in phases:
        renamed = phase.route.get("renamed", {})
        names = {was: renamed.get(now, now) for was, now in names.items()}
    loose = {header_key(name): name for name in new if name not in old}
    found = {now: was for was, now in names.items() if now in new}
    for was, now in names.items():
        if now not in new and (match := was if was in new else loose.get(header_key(now))):
            found.setdefault(match, was)
    return {was: now for now, was in found.items()}


def _pairs(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The positions in `old` and `new` of each row that both have, in the new order."""
    was, now = old[PHASER_ROW_NUM], new[PHASER_ROW_NUM]
    positions = was.to_frame().with_row_index("old")
    found = now.to_frame().with_row_index("new").join(positions, was.name, maintain_order="left")
    return found.select("old", "new").rechunk()


def _last(numbers: pl.Series) -> int:
    return last if isinstance(last := numbers.max(), int) else 0


def _table(frame: pl.DataFrame) -> Table:
    return Table([frame], Origin(last_number=_last(frame[PHASER_ROW_NUM])))

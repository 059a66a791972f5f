"""What each phase changed, and the whole run, with rows matched by their numbers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import polars as pl

from phaser.columns.survey import Survey
from phaser.diff import TableDiff
from phaser.diff.columns import Columns
from phaser.diff.compare import diff_paired
from phaser.diff.side import Side
from phaser.errors import PhaserError
from phaser.formats.files import FilePath
from phaser.parallel import in_parallel
from phaser.pipeline.step_result import StepResult
from phaser.report.retyped import reader_of, respellings
from phaser.report.run_files import NotKept, renumbered
from phaser.report.run_record import RunRecord
from phaser.report.run_rows import RunRows, within_memory, without
from phaser.table import Table
from phaser.table.cells import Cells
from phaser.table.names import header_key

WHOLE_RUN = "The whole run"


class Change(NamedTuple):
    title: str
    diff: TableDiff | None
    # Why there is no diff.
    why: str = ""


def phase_diffs(working_dir: FilePath) -> list[tuple[str, TableDiff]]:
    """A title and a diff for each phase whose rows the run kept, and then for the whole run."""
    return [(title, diff) for title, diff, _ in all_changes(working_dir) if diff]


def all_changes(working_dir: FilePath) -> list[Change]:
    rows = RunRows(RunRecord.open(working_dir))
    with within_memory():
        found = [*phase_changes(rows), *run_changes(rows)]
    if not any(change.diff for change in found):
        reasons = " ".join(dict.fromkeys(change.why for change in found))
        raise PhaserError(f"There is nothing to compare. {reasons or 'No phase ran.'}")
    return found


def phase_changes(rows: RunRows) -> Iterator[Change]:
    for phase in rows.run.phases:
        try:
            new = rows.checkpoint(phase)
            old, between = rows.entering(phase)
            for earlier in between[:-1]:
                old = without(old, rows.dropped(earlier))
            title, diff = _compared(phase.name, rows, old, new, between)
        except NotKept as error:
            yield Change(phase.name, None, str(error))
            continue
        if busy := [step.name for step in between[:-1] if step.route.get("steps")]:
            diff.notes.insert(0, f"This includes what {' and '.join(busy)} changed.")
        yield Change(title, diff)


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
            yield Change(
                *_compared(title, rows, rows.source(chain[0]), rows.checkpoint(last), chain)
            )
        except NotKept as error:
            yield Change(title, None, str(error))


def _compared(
    title: str, rows: RunRows, old: Table, new: Table, phases: Sequence[StepResult]
) -> tuple[str, TableDiff]:
    new = _under_former_numbers(rows, old, new, phases)
    pairs = _pairs(old, new)
    before = rows.run.input_of(phases[0])
    diff = diff_rows(old, new, phases, before, _shared(old, new, phases, pairs), pairs)
    if earlier := rows.run.renumberer(phases[0]):
        diff.notes.append(f"Rows have the numbers that {earlier.name} gave them.")
    if any(phase.route.get("renumbered") for phase in phases):
        diff.notes.append("Rows were renumbered, and are shown under the numbers that they had.")
    if not pairs["old"].is_sorted():
        diff.notes.append("Rows were put in another order.")
    if before is None:
        diff.malformed = rows.malformed(phases[0])
    # An older record does not say whether a phase renumbered, which leaves rows 1, 2, 3...
    counted_up = new.numbers.is_sorted() and _last(new.numbers) == new.height
    if not phases[-1].route and counted_up and diff.rows_changed:
        title += " (if its rows kept their numbers)"
    return title, diff


def _under_former_numbers(
    rows: RunRows, old: Table, new: Table, phases: Sequence[StepResult]
) -> Table:
    numbers = new.numbers
    for phase in reversed(phases):
        if phase.route.get("renumbered"):
            numbers = rows.former_numbers(phase).gather(numbers - 1, null_on_oob=True)
    if numbers.has_nulls():
        fresh = numbers.is_null().cum_sum() + max(_last(old.numbers), _last(numbers))
        numbers = numbers.fill_null(fresh)
    return renumbered(new, numbers)


def shared_columns(
    rows: RunRows, old: Table, new: Table, phases: Sequence[StepResult]
) -> dict[str, str]:
    """The name in `new` of each column of `old` that `phases` kept, judged by all the rows."""
    new = _under_former_numbers(rows, old, new, phases)
    return _shared(old, new, phases, _pairs(old, new))


def _shared(
    old: Table, new: Table, phases: Sequence[StepResult], pairs: pl.DataFrame
) -> dict[str, str]:
    names = _new_names(old.headers, new.headers, phases)
    columns = Columns(*_sides(old, new), {was: now for was, now in names.items() if was != now})
    columns.recognise(pairs)
    return columns.shared


def diff_rows(
    old: Table,
    new: Table,
    phases: Sequence[StepResult],
    before: StepResult | None,
    names: Mapping[str, str],
    pairs: pl.DataFrame | None = None,
) -> TableDiff:
    """`phases` made `new` of `old`, which the phase `before` left unless it is a source."""
    pairs = _pairs(old, new) if pairs is None else pairs
    delimited = all("delimiter" in notes for notes in phases[0].sources)
    cuts = _by_old_chunk(pairs, old)

    def respelt(name: str) -> list[Cells]:
        kind = before.types.get(name) if before else "String" if delimited else "Object"
        reader = reader_of(name, phases) or reader_of(names[name], phases)
        if not reader or kind not in ("String", "Object"):
            return old.cells(name)
        survey = Survey(reader.name, old.parts(name))
        news = Side(new, "").stretches(names[name], [cut["new"] for cut in cuts])
        parts = []
        for cells, cut, now in zip(old.cells(name), cuts, news, strict=True):
            text = cells.get().rechunk()
            at, spelt = respellings(reader, text.gather(cut["old"]), now, kind == "String", survey)
            parts.append(Cells(text.scatter(cut["old"].gather(at), spelt)) if len(at) else cells)
        return parts

    old = old.with_columns(dict(zip(names, in_parallel(respelt, names), strict=True)))
    return diff_paired(*_sides(old, new), pairs, names)


def _by_old_chunk(pairs: pl.DataFrame, old: Table) -> list[pl.DataFrame]:
    """The pairs of each chunk of `old`, in its order and with positions counted within it."""
    pairs = pairs if pairs["old"].is_sorted() else pairs.sort("old")
    starts = pl.Series(accumulate(map(len, old.held), initial=0), dtype=pl.UInt32)
    cuts = pairwise(pairs["old"].search_sorted(starts, "left"))
    return [
        pairs[first:end].with_columns(pl.col("old") - start)
        for start, (first, end) in zip(starts, cuts, strict=False)
    ]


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


def _pairs(old: Table, new: Table) -> pl.DataFrame:
    """The positions in `old` and `new` of each row that both have, in the new order."""
    was, now = old.numbers.rechunk(), new.numbers.rechunk()
    order = was.arg_sort()
    # A join would take several times the memory.
    at = order.gather(was.gather(order).search_sorted(now, "left"), null_on_oob=True)
    found = at.to_frame("old").with_row_index("new").filter(was.gather(at) == now)
    return found.select("old", "new").rechunk()


def _last(numbers: pl.Series) -> int:
    return last if isinstance(last := numbers.max(), int) else 0


def _sides(old: Table, new: Table) -> tuple[Side, Side]:
    return Side(old, "the old table"), Side(new, "the new table")

"""One row's life, as lines for a terminal."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from phaser.events import ERROR, FILTERED, WARNING
from phaser.formats.base import MALFORMED
from phaser.formats.rejects import REASONS
from phaser.pipeline.problems import printable
from phaser.pipeline.step_result import StepResult
from phaser.report import wording
from phaser.report.changes import diff_rows, shared_columns
from phaser.report.locate import Start, files_of, last_number, source_text
from phaser.report.run_files import NotKept, rejects_name, renumbered
from phaser.report.run_rows import RunRows, among, only_rows
from phaser.table import Table

# Text, and a style for it.
Line = tuple[str, str]

_CELL, _TEXT = 200, 2000
_NAME_WIDTH = 30


class _Seen(NamedTuple):
    """The row where it was last kept."""

    row: Table | None
    # All the rows there. One alone cannot show which column became which.
    table: Table | None = None
    # The phase whose checkpoint that was, and those that the row has been through since.
    after: StepResult | None = None
    since: Sequence[StepResult] = ()


def trace(rows: RunRows, start: Start) -> Iterator[Line]:
    for text, style in _life(rows, start):
        yield printable(text), style


def _life(rows: RunRows, start: Start) -> Iterator[Line]:
    phase, number, remark = start
    if remark:
        yield from ((remark, "dim"), ("", ""))
    earlier = rows.run.input_of(phase)
    seen = _Seen(None, after=earlier)
    if number > last_number(rows.run, phase):
        yield f"Row {number}, added by a step of {phase.name}", "bold"
    else:
        if earlier:
            yield f"Row {number}, as {earlier.name} renumbered the rows", "bold"
        else:
            yield from _in_the_source(rows, start)
        try:
            table = rows.checkpoint(earlier) if earlier else rows.source(phase)
            seen = _Seen(_row(table, number), table, earlier)
        except NotKept as error:
            yield f"  {error}", "dim"
        if seen.row is not None:
            yield from (("", ""), ("Its cells", "bold"), *_cells(seen.row))
    yield from _through(rows, phase, number, seen)
    if "routes" not in rows.run.data:
        yield "An older release recorded this run. This holds if no phase renumbered rows.", "dim"


def _in_the_source(rows: RunRows, start: Start) -> Iterator[Line]:
    name = next(notes["name"] for notes, own in files_of(start.phase) if start.number in own)
    line: int | None
    if (lines := rows.lines_in(start.phase)) is None:
        line = dict(rows.reported_lines(start.phase).iter_rows()).get(start.number)
    else:
        line = lines[start.number - 1]
    place = f"line {line} of" if line else "from"
    yield f"Row {start.number}, {place} {name or 'the rows given'}", "bold"
    for text in source_text(rows, start, line) if line else ():
        yield f"  {wording.clip(text, _TEXT)}", ""


def _through(rows: RunRows, phase: StepResult, number: int, seen: _Seen) -> Iterator[Line]:
    run = rows.run
    parent = run.input_of(phase)
    branch = f" (from {parent.name})" if parent and len(run.takers_of(parent)) > 1 else ""
    known_as = f", where it is row {number}" if run.renumberer(phase) else ""
    yield from (("", ""), (phase.name + branch + known_as, "bold"))
    events = _events(rows, phase, number)
    yield from map(_event, events)
    if last := next((event for event in events if event["type"] != WARNING), None):
        yield from _refused(rows, phase, number, last, seen)
        return
    if not phase.success:
        yield _end(f"Not written: the run failed in {phase.name}, though not for this row.", "red")
        return
    if number <= last_number(run, phase) and rows.run.replaced(phase):
        yield _gone(rows, phase)
        return
    try:
        new_number = _renumbered(rows, phase, number)
    except NotKept as error:
        yield _end(f"{error} To go on, give a new number and --phase.", "yellow")
        return
    seen = seen._replace(since=[*seen.since, phase])
    try:
        row = _row(rows.checkpoint(phase), new_number)
    except NotKept as error:
        yield f"  {error}", "dim"
        if phase.rows_filtered and not run.knows_filtered(phase):
            yield _end(f"The record does not show whether {phase.name} kept it.")
            return
        row = None
    else:
        new_number = 0 if row is None else new_number
    if not new_number:
        yield _gone(rows, phase)
        return
    if row is not None:
        yield from _cells(row) if seen.row is None else _changes(rows, seen, row)
        seen = _Seen(row, rows.checkpoint(phase), phase)
    if new_number != number:
        yield f"  renumbered as row {new_number}", ""
    yield from _onwards(rows, phase, new_number, seen)


def _onwards(rows: RunRows, phase: StepResult, number: int, seen: _Seen) -> Iterator[Line]:
    run = rows.run
    takers = run.takers_of(phase)
    if not run.data["success"] and (phase.final or not takers):
        yield _end(f"Not written: it passed {phase.name}, but the run failed.", "red")
    elif phase.final:
        output = wording.output_of(run, phase)
        yield _end(f"Written to {output}." if output else "It passed every phase.", "green")
    elif not takers:
        yield _end(f"Not written: no load takes the rows of {phase.name}.", "")
    for taker in takers:
        yield from _through(rows, taker, number, seen)


def _row(table: Table, number: int) -> Table | None:
    row = among(table, [number])
    return row.with_chunks(chunk for chunk in row.held if len(chunk)) if row.height else None


def _renumbered(rows: RunRows, phase: StepResult, number: int) -> int:
    """The row's number as it leaves the phase, or 0 if renumbering did not find it there."""
    if not phase.route.get("renumbered"):
        return number
    former = rows.former_numbers(phase)
    if (at := former.index_of(number)) is not None:
        return at + 1
    if not former.has_nulls():
        return 0
    lines = rows.lines_in(phase)
    if lines is None or number > len(lines) or lines[number - 1] is None:
        raise NotKept(f"{phase.name} renumbered its rows, and this one has no line to follow.")
    return 0


def _events(rows: RunRows, phase: StepResult, number: int) -> list[dict[str, Any]]:
    events = rows.run.events.filter(phase=phase.name, row_num=number).collect().to_dicts()
    refused = any(event["type"] != WARNING for event in events)
    if not refused and phase.rows_rejected and not rows.run.knows_rejected(phase):
        # The rejects file is then all that there is.
        for row in only_rows(rows.rejects(phase), [number]).values():
            reasons = row.get(REASONS, "")
            events.append({"type": None, "step": None, "code": None, "message": reasons})
    return events


def _event(event: dict[str, Any]) -> Line:
    word = {WARNING: "warning", ERROR: "error"}.get(event["type"], "rejected")
    if event["code"] == FILTERED:
        return f"  filtered by {event['step']}", ""
    by = f" by {event['step']}" if event["step"] not in (None, "read", "columns") else ""
    message = wording.clip(event["message"], _TEXT)
    return f"  {word}{by}: {message}", "yellow" if word == "warning" else "red"


def _refused(
    rows: RunRows, phase: StepResult, number: int, event: dict[str, Any], seen: _Seen
) -> Iterator[Line]:
    if event["code"] == FILTERED:
        yield _end(f"Filtered out in {phase.name}.", "yellow")
        return
    if seen.row is None and event["code"] != MALFORMED:
        with suppress(NotKept):
            if (row := _row(rows.rejected_cells(phase), number)) is not None:
                yield from _cells(row)
    kept = f" It is in {rejects_name(phase)}." if rows.run.file(rejects_name(phase)) else ""
    how = "Malformed, so rejected" if event["code"] == MALFORMED else "Rejected"
    yield _end(f"{how} in {phase.name}.{kept}", "red")


def _gone(rows: RunRows, phase: StepResult) -> Line:
    if rows.run.replaced(phase):
        return _end(f"Replaced in {phase.name}, by a step that made new rows, as grouping does.")
    return _end(
        f"Filtered out{' or replaced' * (rows.run.replaced(phase) is None)} in {phase.name}."
    )


def _end(text: str, colour: str = "yellow") -> Line:
    return f"=> {text}", f"bold {colour}".strip()


def _quoted(text: str | None) -> str:
    return f"'{wording.clip(text, _CELL)}'" if text else "no value"


def _values(row: Table) -> dict[str, str]:
    return {name: row.column(name)[0] for name in row.headers}


def _cells(row: Table) -> Iterator[Line]:
    cells = {printable(name): text for name, text in _values(row).items()}
    width = min(max(map(len, cells), default=0), _NAME_WIDTH)
    return ((f"  {name:{width}}  {_quoted(text)}", "") for name, text in cells.items())


def _changes(rows: RunRows, seen: _Seen, row: Table) -> Iterator[Line]:
    assert seen.row is not None
    assert seen.table is not None
    names = shared_columns(rows, seen.table, rows.checkpoint(seen.since[-1]), seen.since)
    diff = diff_rows(seen.row, renumbered(row, seen.row.numbers), seen.since, seen.after, names)
    old, new = _values(seen.row), _values(row)
    was = {now: was for was, now in diff.columns_renamed.items()}
    lines: list[Line] = []
    typed = []
    for name in row.headers:
        before = old.get(was.get(name, name))
        if name in diff.columns_added:
            lines.append((f"  {name}: added, {_quoted(new[name])}", "green"))
        elif name in diff.changes_by_column:
            lines.append((f"  {name}: {_quoted(before)} -> {_quoted(new[name])}", "cyan"))
        elif before != new[name]:
            typed.append(f"{name} {_quoted(before)} as {wording.clip(new[name]) or 'no value'}")
    lines += [(f"  {name}: removed", "") for name in diff.columns_removed]
    if was:
        renames = ", ".join(f"{before} -> {now}" for now, before in was.items())
        lines.append((f"  renamed {renames}", "dim"))
    if typed:
        lines.append((f"  read {', '.join(typed)}", "dim"))
    yield from lines or [("  no changes", "dim")]

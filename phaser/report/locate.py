"""Finding where a row began, from its number or from a line of a file."""

import gzip
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from phaser.errors import DataException, PhaserError, listing
from phaser.formats.source import Source
from phaser.formats.text import line_breaks, open_utf8
from phaser.pipeline.step_result import StepResult
from phaser.report.run_files import NotKept, source_copies
from phaser.report.run_record import RunRecord
from phaser.report.run_rows import RunRows, only_rows
from phaser.report.wording import base_name

_DELIMITED = ("csv", "tsv")


class Start(NamedTuple):
    """A row, in the first phase in which it can be followed."""

    phase: StepResult
    number: int
    # How the number that was asked for relates to this one, if a phase renumbered.
    remark: str = ""


def last_number(run: RunRecord, phase: StepResult) -> int:
    """The highest number that a row can have as it enters the phase."""
    added = 0
    for step in list(run.ancestry(phase))[1:]:
        if step.route.get("renumbered"):
            return added + step.rows_out
        added += step.rows_added
    return added + run.reader(phase).rows_in


def by_number(rows: RunRows, number: int, phase_name: str | None) -> list[Start]:
    """Each source numbers its own rows, so there may be several."""
    run = rows.run
    if phase_name:
        phases = [run.phase(phase_name)]
    else:
        phases = [phase for phase in run.phases if not run.renumberer(phase)]
    highest = {phase.name: last_number(run, phase) + phase.rows_added for phase in phases}
    starts = [_beginning(rows, p, number) for p in phases if 1 <= number <= highest[p.name]]
    renumberers = [phase.name for phase in run.phases if phase.route.get("renumbered")]
    hint = ""
    if renumberers and phase_name:
        starts = [s._replace(remark=f"Row {number} as it enters {phase_name}:") for s in starts]
        starts += _leaving(rows, phases[0], number)
    elif renumberers:
        hint = f"{renumberers[0]} renumbered the rows. For a number from then on, add --phase."
        starts = [start._replace(remark=hint) for start in starts]
    if not starts:
        most = max(highest.values(), default=0)
        known = f"Rows go from 1 to {most:,}." if most else "The run read no rows."
        raise PhaserError(
            f"There is no row {number}. {known} For a line of the file, use --line. {hint}".strip()
        )
    return list({(start.phase.name, *start[1:]): start for start in starts}.values())


def _leaving(rows: RunRows, phase: StepResult, number: int) -> list[Start]:
    """A phase that renumbers has one row of a number in its problems, and another in its output."""
    if phase.route.get("renumbered") and phase.success and 1 <= number <= phase.rows_out:
        with suppress(NotKept):
            if former := rows.former_numbers(phase)[number - 1]:
                remark = f"Row {number} as it leaves {phase.name}, renumbered:"
                return [_beginning(rows, phase, former)._replace(remark=remark)]
    return []


def _beginning(rows: RunRows, phase: StepResult, number: int) -> Start:
    earlier = rows.run.input_of(phase)
    if earlier is None or number > last_number(rows.run, phase):
        return Start(phase, number)
    if not earlier.route.get("renumbered"):
        return _beginning(rows, earlier, number)
    with suppress(NotKept):
        if former := rows.former_numbers(earlier)[number - 1]:
            return _beginning(rows, earlier, former)
    return Start(phase, number)


def files_of(phase: StepResult) -> Iterator[tuple[dict[str, Any], range]]:
    """Each of the phase's sources, with the numbers of its rows."""
    firsts = [notes.get("first_row", 1) for notes in phase.sources]
    ranges = map(range, firsts, [*firsts[1:], phase.rows_in + 1])
    return zip(phase.sources, ranges, strict=False)


def by_line(rows: RunRows, line: int, file: str | None) -> list[Start]:
    """Each file has its own lines, and in JSON one line may hold many rows."""
    files = [(p, notes, numbers) for p in rows.run.phases for notes, numbers in files_of(p)]
    names = [notes["name"] for _, notes, _ in files if notes["name"]]
    if file is not None:
        wanted = {name for name in names if file in (name, base_name(name))}
        if not wanted:
            raise PhaserError(f"The run read no file {file!r}. It read {listing(names)}.")
        files = [entry for entry in files if entry[1]["name"] in wanted]
    starts, hints = [], []
    for phase, notes, numbers in files:
        if (lines := rows.lines_in(phase)) is None:
            known = rows.reported_lines(phase)
            hint = "the run kept the lines only of rows with problems"
        else:
            known = lines.to_frame("line").with_row_index("row_num", offset=1).drop_nulls()
        known = known.filter(pl.col("row_num").is_between(numbers.start, numbers.stop - 1))
        if known.is_empty():
            continue
        if lines is not None:
            first, last = known["line"][0], known["line"][-1]
            hint = f"rows start on lines {first} to {last}"
        hints.append(f"In {base_name(notes['name'])}, {hint}.")
        above = known.filter(pl.col("line") <= min(max(line, 0), 2**32 - 1))
        if above.height:
            number, top = above.row(-1)
            if line == top or line < top + _height(rows, Start(phase, number), notes):
                starts += [Start(phase, n) for n in above.filter(line=top)["row_num"]]
    if not hints:
        raise PhaserError("This run kept no file lines. Give a row's number instead.")
    if not starts:
        raise PhaserError(
            f"No row is known on line {line}, which may be a header, a title or blank. "
            + " ".join(hints[:5])
        )
    return starts


def _height(rows: RunRows, start: Start, notes: dict[str, Any]) -> int:
    """How many lines the row takes. Only a delimited file's cells tell."""
    if notes.get("format") in _DELIMITED:
        with suppress(NotKept):
            cells = only_rows(rows.source(start.phase), [start.number]).get(start.number, {})
            return 1 + sum(map(line_breaks, cells.values()))
    return 1


def source_text(rows: RunRows, start: Start, line: int) -> list[str]:
    """The row's lines as the file has them, for formats in which a row is whole lines."""
    at, notes = next(
        (at, notes)
        for at, (notes, numbers) in enumerate(files_of(start.phase))
        if start.number in numbers
    )
    if notes.get("format") not in (*_DELIMITED, "jsonl"):
        return []
    try:
        # This also refuses a compressed file that would grow too large.
        rows.files(start.phase)
        source = Source.of(source_copies(rows.run, start.phase)[at])
        if source.start(2) == b"\x1f\x8b":
            with source.open() as packed, gzip.open(packed) as plain:
                source = Source.of(plain)
        stream = open_utf8(source, notes.get("encoding"))
    except (NotKept, DataException):
        return []
    ends = "\n" if notes["format"] == "jsonl" else ""
    with io.TextIOWrapper(stream, "utf-8", "replace", newline=ends) as text:
        found = islice(text, line - 1, line - 1 + _height(rows, start, notes))
        return [each.rstrip("\r\n") for each in found]

"""A run in words: the text log, and the message of a failed run."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from phaser.events import DROPPED_ROW, ERROR, WARNING
from phaser.phase.execute import PhaseResult
from phaser.pipeline.job import LOG, SOURCE_CONTRACT, TARGET_CONTRACT
from phaser.pipeline.problems import Problem, printable
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.step_result import StepResult
from phaser.raised import Place

_NOUNS = {ERROR: "error", WARNING: "warning", DROPPED_ROW: "dropped row"}
_MESSAGES = {ERROR: 50, DROPPED_ROW: 50, WARNING: 5000}
_PLACES = 5


def log_text(result: PipelineResult, fault: BaseException | None) -> str:
    lines = [verdict(result), *how_read(result)]
    lines += _problems(result, None)
    for phase in result.phases:
        lines += ["", _counts(phase), *_problems(result, phase.name)]
    if fault:
        lines += ["", "The run was stopped by a fault that is not about the data:"]
        lines += map(printable, "".join(traceback.format_exception(fault)).splitlines())
    return "\n".join(lines) + "\n"


def verdict(result: PipelineResult) -> str:
    name = printable(result.pipeline_name)
    if not result.success:
        failed = [phase.name for phase in result.phases if not phase.success]
        where = f" in phase {printable(failed[0])}" if failed else ""
        if failed and failed[0] in (SOURCE_CONTRACT, TARGET_CONTRACT):
            where = f" its {failed[0].replace('_', ' ')}"
        return f"{name} failed{where}. No output was written."
    return (
        f"{name} succeeded{' (dry run)' * result.dry_run}: {count(result.rows_read, 'row')} read, "
        f"{result.rows_written:,} {'would be ' * result.dry_run}written, "
        f"{result.rows_rejected:,} rejected."
    )


def how_read(result: PipelineResult) -> Iterator[str]:
    """The source, and whatever was inferred about it."""
    for notes in result.sources or [{"name": result.source}]:
        details = "; ".join(layout_facts(notes))
        if notes["name"]:
            yield printable(f"Source: {notes['name']}" + (f" ({details})" if details else ""))
    if inferred := "; ".join(inferred_facts(result)):
        yield printable(f"Inferred: {inferred}")


def layout_facts(notes: Mapping[str, Any]) -> Iterator[str]:
    if "format" in notes:
        yield notes["format"]
    if "sheet" in notes:
        yield f"sheet {notes['sheet']!r}"
    if "delimiter" in notes:
        yield f"separator {notes['delimiter']!r}" if notes["delimiter"] else "one column"
    if notes.get("header_line"):
        yield f"header on line {notes['header_line']}"
    if skipped := notes.get("skipped_lines"):
        yield f"skipped line{'s' * (len(skipped) > 1)} {', '.join(map(str, skipped))}"
    if footer := notes.get("footer_rows"):
        yield f"skipped {count(footer, 'footer row')}"


class _HasPhases(Protocol):
    phases: list[StepResult]


def inferred_facts(result: _HasPhases) -> Iterator[str]:
    for phase in result.phases:
        for column, settled in phase.inferred.items():
            if "decimal" in settled:
                yield f"{column} has the decimal mark {settled['decimal']!r}"
            if "dayfirst" in settled:
                yield f"{column} has the {'day' if settled['dayfirst'] else 'month'} first"


def _counts(phase: PhaseResult) -> str:
    return (
        f"Phase {printable(phase.name)}: {count(phase.rows_in, 'row')} in, "
        f"{phase.rows_added:,} added, {phase.rows_out:,} out, "
        f"{phase.rows_rejected:,} rejected, {phase.rows_filtered:,} filtered"
    )


def _problems(result: PipelineResult, phase: str | None) -> Iterator[str]:
    for problem in result.problems:
        if problem.phase == phase:
            yield f"  {problem.type}: {heading(problem)}"
            yield from _details(result, problem, _MESSAGES[problem.type])


def _details(result: PipelineResult, problem: Problem, most: int) -> Iterator[str]:
    yield from (f"    {line}" for line in problem.lines(most))
    key = problem.phase, problem.step, problem.type, problem.column, problem.code
    yield from (f"    {printable(place)}" for place in raised_at(result.phases, key))


def raised_at(phases: Sequence[StepResult], problem: tuple[str | None, ...]) -> list[Place]:
    """The user's lines behind a problem, given as its phase, step, type, column and code."""
    return [
        Place(*place)
        for phase in phases
        for *key, place in phase.route.get("raised_at", ())
        if (phase.name, *key) == problem
    ][:_PLACES]


def heading(problem: Problem) -> str:
    place = f"column {problem.column!r}" if problem.column else f"step {problem.step!r}"
    return printable(f"{count(problem.count, _NOUNS[problem.type])} in {place} ({problem.code})")


def worst_problems(result: PipelineResult, most: int) -> list[Problem]:
    """Errors first, then the commonest."""
    return sorted(result.problems, key=lambda p: (p.type != ERROR, -p.count))[:most]


def failure_message(result: PipelineResult) -> str:
    lines = [verdict(result)]
    for problem in worst_problems(result, 10):
        lines += [f"  {heading(problem)}", *_details(result, problem, 3)]
    if result.working_dir:
        lines.append(f"See {result.working_dir / LOG}")
    return "\n".join(lines)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

"""What a terminal shows during and after a run. Users' text is never taken for markup."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from phaser.cli.read_options import as_flags
from phaser.errors import listing
from phaser.events import ERROR
from phaser.pipeline import Pipeline, PipelineResult
from phaser.pipeline.job import LOG
from phaser.pipeline.log import (
    count,
    heading,
    how_read,
    inferred_facts,
    layout_facts,
    verdict,
    worst_problems,
)
from phaser.pipeline.problems import printable

_PROBLEMS_SHOWN = 8


@contextmanager
def progress_bar(pipeline: Pipeline) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("starting", total=1)

        def show(doing: str, done: int, total: int) -> None:
            # A task that reached its total would stop its clock.
            bar.update(task, description=printable(doing), completed=done, total=total + 1)

        pipeline.progress = show
        yield


def new_console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 200
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def say(console: Console, text: str, style: str = "") -> None:
    fit = text.encode(console.encoding, errors="backslashreplace").decode(console.encoding)
    console.print(Text(fit, style), soft_wrap=True)


def _table(first: str, *counts: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column(first, overflow="fold")
    for title in counts:
        table.add_column(title, justify="right", no_wrap=True)
    return table


def _row(table: Table, name: object, success: bool, *cells: int | str) -> None:
    shown = (f"{cell:,}" if isinstance(cell, int) else cell for cell in cells)
    table.add_row(Text(printable(name)), *shown, style=None if success else "red")


def show_result(result: PipelineResult, stderr: bool = False) -> None:
    console = new_console(stderr)
    for line in how_read(result):
        say(console, line)
    if result.phases:
        table = _table("Phase", "In", "Added", "Rejected", "Filtered", "Out", "Seconds")
        for p in result.phases:
            counts = p.rows_in, p.rows_added, p.rows_rejected, p.rows_filtered, p.rows_out
            _row(table, p.name, p.success, *counts, f"{p.seconds:.2f}")
        console.print(table)
    _show_problems(console, result, _PROBLEMS_SHOWN)
    say(console, verdict(result), "bold green" if result.success else "bold red")
    for output in result.outputs if result.success and not result.dry_run and not stderr else ():
        say(console, printable(f"Output: {output}"))
    _show_stale(console, result)
    if result.working_dir and result.problems:
        say(console, printable(f"Details: {result.working_dir / LOG}"))


def _show_stale(console: Console, result: PipelineResult) -> None:
    for output in () if result.success or result.dry_run else result.outputs:
        if output.is_file():
            say(console, printable(f"{output} is stale: it is from an earlier run."), "yellow")


def _show_problems(console: Console, result: PipelineResult, most: int) -> None:
    for problem in worst_problems(result, most):
        phase = f"{printable(problem.phase)}: " if problem.phase else ""
        say(console, phase + heading(problem), "red" if problem.type == ERROR else "yellow")
        for line in problem.lines(1):
            say(console, f"  {as_flags(line)}")
    if (rest := len(result.problems) - most) > 0:
        say(console, f"... and {count(rest, 'other problem')}")
    if result.problems:
        console.print()


def show_batch(results: Sequence[PipelineResult]) -> None:
    console = new_console()
    table = _table("File", "Read", "Rejected", "Written", "Result")
    for r in results:
        _row(
            table,
            r.source,
            r.success,
            r.rows_read,
            r.rows_rejected,
            r.rows_written,
            "ok" if r.success else "FAILED",
        )
    console.print(table)
    _show_how_read(console, results)
    failed = [result for result in results if not result.success]
    for result in failed:
        log = f" (see {result.working_dir / LOG})" if result.working_dir else ""
        say(console, printable(f"{result.source}{log}"), "bold")
        _show_stale(console, result)
        _show_problems(console, result, 2)
    done = f"{len(results) - len(failed):,} of {count(len(results), 'file')} succeeded."
    say(console, done, "bold red" if failed else "bold green")


def _show_how_read(console: Console, results: Sequence[PipelineResult]) -> None:
    """One line for each way in which files were read."""
    ways: dict[str, list[str | None]] = {}
    for result in results:
        layout = (fact for notes in result.sources for fact in layout_facts(notes))
        if facts := "; ".join([*layout, *inferred_facts(result)]):
            ways.setdefault(facts, []).append(result.source)
    for facts, sources in ways.items():
        say(console, printable(f"Read as {facts}: {listing(sources, most=3)}"))
    console.print()

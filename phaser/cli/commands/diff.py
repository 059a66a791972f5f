"""`phaser diff`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phaser.cli.read_options import add_read_options, given_read_options
from phaser.cli.summary import new_console, say
from phaser.diff import TableDiff, diff_tables, render
from phaser.diff.result import SAMPLES
from phaser.diff.side import Side
from phaser.errors import PhaserError, listing
from phaser.formats.registry import format_by_extension
from phaser.formats.source import STANDARD_STREAM
from phaser.formats.staging import Staging, is_stream
from phaser.pipeline.problems import printable

HELP = "Show what changed between two files, or in each phase of a run. Exits 1 if files differ."

_SIDES = ("old", "new")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="a file, - for standard input, or a run's WORKING_DIR")
    add("new", metavar="NEW", nargs="?", help="the file to compare it with")
    add(
        "--key",
        action="append",
        metavar="COLUMN",
        help="the column that identifies a row; repeat it for several",
    )
    add(
        "--renamed",
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="a renamed column that is not recognised",
    )
    add("--samples", type=int, default=SAMPLES, metavar="N", help=f"rows of each kind ({SAMPLES})")
    add("--html", metavar="PATH", help="write a page; - for standard output")
    add("--json", action="store_true", help="print the counts and samples as JSON")
    add(
        "--options-for",
        choices=_SIDES,
        metavar="SIDE",
        help="old or new, if read options suit only one",
    )
    add_read_options(parser)


def execute(arguments: argparse.Namespace, others: list[str]) -> bool:
    # argparse gives up on optional positionals once it has met an option.
    if arguments.new is None and others and not others[0].startswith("--"):
        arguments.new, *others = others
    if others:
        raise PhaserError(f"diff does not take {listing(others)}. See phaser diff --help.")
    if arguments.samples < 0:
        raise PhaserError(f"--samples is {arguments.samples}. Give a count of rows, 0 or more.")
    if arguments.html is not None:
        _check_page(arguments)
    of_run = arguments.new is None
    facts = (
        _of_run(arguments) if of_run else [("", _of_files(arguments).to_dict(arguments.samples))]
    )
    if arguments.html:
        heading = f"Changes in {arguments.old}" if of_run else render.title(facts[0][1])
        with Staging() as staging:
            page = render.page(heading, facts)
            staging.path_for(Path(arguments.html)).write_text(page, encoding="utf-8")
            staging.commit()
    if arguments.json:
        titled = [{"title": title} | diff for title, diff in facts]
        print(json.dumps(titled if of_run else facts[0][1], indent=2))
    elif not (arguments.html and is_stream(Path(arguments.html))):
        _show(facts, arguments.html)
    return of_run or not facts[0][1]["has_changes"]


def _of_files(arguments: argparse.Namespace) -> TableDiff:
    if arguments.old == arguments.new == STANDARD_STREAM:
        raise PhaserError("Only one of OLD and NEW can be standard input.")
    if not all("=" in names for names in arguments.renamed):
        raise PhaserError(f"--renamed needs OLD=NEW, not {listing(arguments.renamed)}.")
    renamed = dict(names.split("=", 1) for names in arguments.renamed)
    options = given_read_options(arguments)
    old, new = (
        Side.of(
            getattr(arguments, side), side, options if arguments.options_for in (None, side) else {}
        )
        for side in _SIDES
    )
    return diff_tables(old, new, arguments.key, renamed)


def _of_run(arguments: argparse.Namespace) -> list[tuple[str, dict[str, Any]]]:
    if not Path(arguments.old).is_dir():
        raise PhaserError(
            f"{arguments.old!r} is not a folder. Give two files, or a run's working directory."
        )
    if arguments.key or arguments.renamed or given_read_options(arguments):
        raise PhaserError(
            "A run knows its own rows and columns. --key, --renamed and read options are for "
            "two files."
        )
    from phaser.report.changes import all_changes

    return [
        (title, diff.to_dict(arguments.samples) if diff else {render.NOT_COMPARED: why})
        for title, diff, why in all_changes(arguments.old)
    ]


def _check_page(arguments: argparse.Namespace) -> None:
    page = Path(arguments.html)
    if is_stream(page):
        if arguments.json:
            raise PhaserError("--json and --html - would both write to standard output. Use one.")
        return
    if page.is_dir():
        raise PhaserError(f"--html {arguments.html!r} is a folder. Give a file, such as diff.html.")
    inputs = [Path(name) for name in (arguments.old, arguments.new) if name]
    is_page = page.suffix.lower() in (".html", ".htm")
    if page.exists() and (
        any(path.exists() and page.samefile(path) for path in inputs)
        or format_by_extension(page.resolve().name)
        or (not is_page and inputs[0].resolve() in page.resolve().parents)
    ):
        raise PhaserError(
            f"--html {arguments.html!r} would overwrite data. Give another path, such as diff.html."
        )


def _show(facts: Sequence[tuple[str, render.Facts]], page: str | None) -> None:
    console = new_console()
    for index, (title, diff) in enumerate(facts):
        if title:
            say(console, "\n" * bool(index) + printable(title), "bold underline")
        for line, style in render.lines(diff, brief=bool(page)):
            say(console, line, style)
    if page:
        say(console, printable(f"Page: {page}"))

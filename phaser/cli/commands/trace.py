"""`phaser trace`."""

import argparse

from phaser.cli.summary import new_console, say
from phaser.errors import PhaserError, listing

HELP = "Print one row's life: its source text, each phase's changes, and where it ended."

_MOST_ROWS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("working_dir", metavar="WORKING_DIR", help="the working directory of a run")
    parser.add_argument(
        "row", metavar="ROW", nargs="?", type=int, help="the row's number, counting from 1"
    )
    parser.add_argument("--line", metavar="N", type=int, help="the row on this line of the file")
    parser.add_argument("--file", metavar="NAME", help="with --line, which file, of several")
    parser.add_argument(
        "--phase", metavar="NAME", help="with ROW, the phase in which it has that number"
    )


def execute(arguments: argparse.Namespace, others: list[str]) -> bool:
    from phaser.report.locate import by_line, by_number
    from phaser.report.run_record import RunRecord
    from phaser.report.run_rows import RunRows, within_memory
    from phaser.report.trace import trace

    if others:
        raise PhaserError(f"trace takes a folder and a row, but was also given {listing(others)}.")
    if (arguments.row is None) == (arguments.line is None):
        raise PhaserError("Give either a row's number, or --line and a line of the file.")
    if arguments.file if arguments.line is None else arguments.phase:
        raise PhaserError("--file goes with --line, and --phase with a row's number.")
    rows = RunRows(RunRecord.open(arguments.working_dir))
    console = new_console()
    with within_memory():
        if arguments.line is None:
            starts = by_number(rows, arguments.row, arguments.phase)
        else:
            starts = by_line(rows, arguments.line, arguments.file)
        for at, start in enumerate(starts[:_MOST_ROWS]):
            if at:
                say(console, "\n" + "-" * 40 + "\n", "dim")
            for text, style in trace(rows, start):
                say(console, text, style)
    if len(starts) > _MOST_ROWS:
        rest = len(starts) - _MOST_ROWS
        say(console, f"\n... and {rest:,} more. Give --file, or a row's number.")
    return True

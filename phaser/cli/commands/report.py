"""`phaser report`."""

import argparse

from phaser.cli.summary import new_console, say
from phaser.errors import PhaserError, listing
from phaser.formats.staging import is_stream
from phaser.pipeline.problems import printable

HELP = "Write a page that shows what happened in a run."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "working_dir", metavar="WORKING_DIR", help="the working directory of a run or a batch"
    )
    parser.add_argument(
        "--output",
        "-o",
        metavar="PATH",
        help="where to write it, if not to report.html in WORKING_DIR; - for standard output",
    )


def execute(arguments: argparse.Namespace, others: list[str]) -> bool:
    from phaser.report import write_report

    if others:
        raise PhaserError(f"report takes one folder, but was also given {listing(others)}.")
    path = write_report(arguments.working_dir, arguments.output)
    if not is_stream(path):
        say(new_console(), printable(f"Report: {path}"))
    return True

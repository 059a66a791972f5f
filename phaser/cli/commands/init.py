"""`phaser init`."""

import argparse
import sys

from phaser.cli.read_options import add_read_options, given_read_options
from phaser.errors import PhaserError, listing
from phaser.scaffold import as_contract, as_python, draft_of

HELP = "Print a pipeline, or a contract, with columns inferred from a file."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a sample of the data; - for standard input")
    parser.add_argument("--yaml", action="store_true", help="print a contract for phaser check")
    add_read_options(parser)


def execute(arguments: argparse.Namespace, others: list[str]) -> bool:
    if others:
        raise PhaserError(f"init does not take {listing(others)}. See phaser init --help.")
    draft = draft_of(arguments.file, given_read_options(arguments))
    # Python and YAML files are UTF-8, whatever the terminal's encoding.
    sys.stdout.buffer.write((as_contract if arguments.yaml else as_python)(draft).encode())
    sys.stdout.buffer.flush()
    if draft.malformed:
        outcome = "fail the contract" if arguments.yaml else "go to the pipeline's rejects file"
        print(f"phaser: {draft.malformed} Such rows {outcome}.", file=sys.stderr)
    return not (draft.malformed and arguments.yaml)

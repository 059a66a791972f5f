"""Read options as command-line options, for each command that reads a file."""

import argparse
from dataclasses import fields
from typing import Any

from phaser.formats.options import ReadOptions


def add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    for option in fields(ReadOptions):
        flag = "--" + option.name.replace("_", "-")
        group.add_argument(flag, type=option.metadata["parse"], help=option.metadata["help"])


def given_read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {option.name: getattr(arguments, option.name) for option in fields(ReadOptions)}
    return {name: value for name, value in given.items() if value is not None}

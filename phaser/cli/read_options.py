"""Read options as command-line options, for each command that reads a file."""

import argparse
import re
from dataclasses import fields
from typing import Any

from phaser.formats.options import ReadOptions

_NAMES = "|".join(option.name for option in fields(ReadOptions))
# Users' own text is quoted, or follows "The row reads:", and is passed over.
_HINT = re.compile(
    rf"""The row reads: .*|(?<!\w)'.*?'(?!\w)|(?<= )(?P<name>{_NAMES})="""
    r"""(?:"(?P<word>[\w-]+)"|(?P<number>[0-9]+)|(?=[. ]))"""
)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flags(message: str) -> str:
    """`message` with its hints spelt for the command line.

    >>> as_flags('Give encoding="cp1252", or say which with sheet=.')
    'Give --encoding cp1252, or say which with --sheet.'
    """

    def respelt(hint: re.Match[str]) -> str:
        if not hint["name"]:
            return hint[0]
        return f"{_flag(hint['name'])} {hint['word'] or hint['number'] or ''}".rstrip()

    return _HINT.sub(respelt, message)


def add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    for option in fields(ReadOptions):
        about = option.metadata
        group.add_argument(_flag(option.name), type=about["parse"], help=about["help"])


def given_read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {option.name: getattr(arguments, option.name) for option in fields(ReadOptions)}
    return {name: value for name, value in given.items() if value is not None}

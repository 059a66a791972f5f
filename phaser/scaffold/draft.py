"""What a file tells us, before it is written as Python or YAML."""

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from phaser.formats.base import Loaded, Request
from phaser.formats.files import read_table
from phaser.formats.options import ReadOptions
from phaser.formats.registry import extension_of
from phaser.formats.source import Source
from phaser.pipeline.log import count
from phaser.scaffold.infer import infer
from phaser.scaffold.trial import Guess, example
from phaser.table import Table
from phaser.table.names import header_key

WIDTH = 88


@dataclass
class Draft:
    source: Source
    read_options: Mapping[str, Any]
    rows: int
    # By header. None is for one that no declared column could match alone.
    columns: dict[str, Guess | None]
    # A sentence about the rows that could not be split into cells, if there are any.
    malformed: str

    @property
    def words(self) -> list[str]:
        """The plain words of the file's name, to make a name from."""
        name = PurePath(self.source.name).name if self.source.path else ""
        words = re.findall("[A-Za-z0-9]+", name.removesuffix(extension_of(name)))[:4]
        return words if words and words[0][0].isalpha() else ["data", *words]

    @property
    def file(self) -> str:
        """The file as a word of a command, if a comment can hold it."""
        name = self.source.name
        if not (self.source.path and name.isprintable()):
            return "FILE"
        return shlex.quote("./" * name.startswith("-") + name)

    def entries(self) -> Iterator[tuple[str, Guess | None, str]]:
        """Each header with its guess and its comment."""
        for name, guess in self.columns.items():
            unmatched = (
                f"Not declared: {example(name)} is blank or too like another header, since "
                "columns match loosely. It passes through unchecked."
            )
            yield name, guess, guess.remark if guess else unmatched


def draft_of(file: Any, read_options: Mapping[str, Any]) -> Draft:
    source = Source.of(file)
    loaded = read_table(source, Request(ReadOptions.of(read_options)))
    table, declarable = loaded.table, _declarable(loaded.table)
    columns = {name: infer(table, name) if name in declarable else None for name in table.headers}
    return Draft(source, read_options, table.height, columns, _malformed(loaded))


def _declarable(table: Table) -> set[str]:
    keys = Counter(map(header_key, table.headers))
    names = {name for name in table.headers if name.strip() and keys[header_key(name)] == 1}
    # A repeat that is not declared still answers to the name that it had.
    while True:
        taken = {header_key(was) for now, was in table.origin.repeated.items() if now not in names}
        if not (lost := {name for name in names if header_key(name) in taken}):
            return names
        names -= lost


def _malformed(loaded: Loaded) -> str:
    if not (rows := loaded.malformed.height):
        return ""
    numbers = loaded.malformed["row_num"]
    line = loaded.table.origin.lines_of(numbers)[0]
    where = f"on line {line}" if line else f"at row {numbers[0]}"
    return f"The file has {count(rows, 'malformed row')}, {'the first ' * (rows > 1)}{where}."


def comment(text: str, indent: int) -> list[str]:
    """Lines of a comment in either language. Users' text must come through `example`."""
    start = " " * indent + "# "
    # Spaces inside quotes are kept out of the wrapping, so no line starts with a user's text.
    held = re.sub(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", _hold, text)
    lines = textwrap.wrap(held, WIDTH - len(start), break_long_words=False, break_on_hyphens=False)
    return [start + line.replace("\0", " ") for line in lines]


def _hold(quoted: re.Match[str]) -> str:
    return quoted[0].replace(" ", "\0")

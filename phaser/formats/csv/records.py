"""The careful path: the `csv` module, one row at a time."""

import csv
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Self

from phaser.formats.csv.dialect import BLANK, csv_reader, is_blank
from phaser.formats.csv.layout import Layout

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
_STRAY_TEXT = 'Text follows a closing quote. Inside a quoted cell, write each quote twice ("").'


class Unfinished(Exception):
    """The data ends inside a quoted cell."""


class Unclosed(Exception):
    """A quoted cell runs over several lines and then breaks off."""


class Lines(Iterator[str]):
    """The lines of valid UTF-8, with a position that can be read and moved."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0
        self.count = 0
        self.exhausted = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not (line := _LINE.match(self.data, self.position)):
            self.exhausted = True
            raise StopIteration
        self.position = line.end()
        self.count += 1
        return line[0].decode()

    def go_to(self, position: int, count: int) -> None:
        self.position, self.count, self.exhausted = position, count, False


class RecordReader:
    def __init__(self, lines: Lines, layout: Layout) -> None:
        self._lines = lines
        self._layout = layout
        self._csv = partial(csv_reader, delimiter=layout.delimiter, backslashes=layout.backslashes)
        self._reader = self._csv(lines, spaced=layout.spaced)

    def read(self) -> list[str] | tuple[str, str] | None:
        """The next row's cells; or its text and what is wrong with it; or None if it is blank."""
        lines, layout = self._lines, self._layout
        start = lines.position, lines.count
        try:
            cells: list[str] | None = next(self._reader)
        except csv.Error:
            cells = None
        raw = lines.data[start[0] : lines.position]
        if b'"' not in raw:
            if not cells or (
                not cells[0].strip(BLANK) and is_blank(raw.decode(), layout.delimiter)
            ):
                return None
        elif cells is None or (b' "' in raw and not layout.spaced):
            cells = self._as_typed(start) or self._unless_open(start, cells)
            raw = lines.data[start[0] : lines.position]
        if cells is not None and (fitted := layout.shape.fitted(cells)) is not None:
            return fitted
        problem = _STRAY_TEXT if cells is None else wrong_width(len(cells), layout)
        return raw.decode().rstrip("\r\n"), problem

    def _as_typed(self, start: tuple[int, int]) -> list[str] | None:
        """Read a row such as `1, "crate" ,2`, where spaces around a quoted cell hide it."""
        lines, layout = self._lines, self._layout
        if layout.backslashes or layout.delimiter == " ":
            return None
        cell_at = _typed_cell(layout.delimiter).match
        position, cells, hidden = start[0], [], False
        while cell := cell_at(lines.data, position):
            if cell["open"] is not None:
                lines.go_to(*start)
                raise Unfinished
            quoted, position = cell["quoted"], cell.end()
            hidden = hidden or bool(cell["before"] or cell["after"])
            cells.append(quoted or cell["bare"])
            if cell["gap"] is None:
                break
        if not cell or not hidden:
            return None
        lines.go_to(position, start[1] + len(lines.data[start[0] : position].splitlines()))
        return next(self._csv([layout.delimiter.join(map(bytes.decode, cells))], spaced=True))

    def _unless_open(self, start: tuple[int, int], cells: list[str] | None) -> list[str] | None:
        """A row that could not be read costs only itself if it is all on one line."""
        lines = self._lines
        if cells is None and (lines.exhausted or lines.count > start[1] + 1):
            failure = Unfinished if lines.exhausted else Unclosed
            lines.go_to(*start)
            raise failure
        return cells


def wrong_width(count: int, layout: Layout) -> str:
    columns, width, used, _ = layout.shape
    found = f"Found {count} cell{'s' * (count != 1)}"
    if count > max(width, used) or count == width:
        advice = f"A cell that holds {layout.delimiter!r} needs quotes."
        return f"{found}, expected {min(columns, max(width, used))}. {advice}"
    return (
        f"{found}, expected {max(used, width)}. "
        'If the missing cells are the last ones, short_rows="pad" leaves them empty.'
    )


@cache
def _typed_cell(delimiter: str) -> re.Pattern[bytes]:
    gap, text = re.escape(delimiter), '(?:[^"]++|"")*+'
    quoted = f'(?P<before> *+)(?:(?P<quoted>"{text}")(?P<after> *+)|(?P<open>"{text}\\Z))'
    bare = rf'(?P<bare>(?! *")[^{gap}\r\n]*+)'
    return re.compile(rf"(?:{quoted}|{bare})(?:(?P<gap>{gap})|\r\n|\r|\n|\Z)".encode())

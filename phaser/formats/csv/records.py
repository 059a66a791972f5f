"""The careful path: the `csv` module, one row at a time."""

import csv
import re
from collections.abc import Iterator
from typing import Self

from phaser.formats.csv.layout import Layout, is_blank

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")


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
        self._reader = self._csv(lines, layout.spaced)
        self._past_spaces = self._csv(lines, layout.delimiter != " ")
        self._space_after_quote = re.compile(f'" +(?={re.escape(layout.delimiter)}|$)')

    def _csv(self, lines: Iterator[str], spaced: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self._layout.delimiter,
            escapechar="\\" if self._layout.backslashes else None,
            skipinitialspace=spaced,
            strict=True,
        )

    def read(self) -> list[str] | tuple[str, str] | None:
        """The next row's cells; or its text and what is wrong with it; or None if it is blank."""
        lines, layout = self._lines, self._layout
        start = lines.position, lines.count
        try:
            cells: list[str] | None = next(self._reader)
        except csv.Error:
            if lines.exhausted or lines.count > start[1] + 1:
                failure = Unfinished if lines.exhausted else Unclosed
                lines.go_to(*start)
                raise failure from None
            cells = None
        raw = lines.data[start[0] : lines.position]
        if cells is not None and b'"' not in raw:
            if not any(cells) or (not cells[0].strip(" \t\x1a") and self._is_blank(raw)):
                return None
        elif cells is None or any(
            cell[:1] == " " and cell.lstrip(" ")[:1] == '"' for cell in cells
        ):
            cells = self._again_without_spaces(start, raw.decode()) or cells
        if cells is not None and (fitted := layout.fitted(cells)) is not None:
            return fitted
        return raw.decode().rstrip("\r\n"), self._complaint(cells)

    def _is_blank(self, raw: bytes) -> bool:
        return is_blank(raw.decode(), self._layout.delimiter)

    def _again_without_spaces(self, start: tuple[int, int], raw: str) -> list[str] | None:
        """Read a typed row such as `1, "crate" ,2`, where spaces hide the quoting."""
        lines = self._lines
        end = lines.position, lines.count
        tidied = self._space_after_quote.sub('"', raw.rstrip("\r\n"))
        lines.go_to(*start)
        for reader in (self._past_spaces, self._csv(iter([tidied]), True)):
            try:
                cells = next(reader)
            except csv.Error:
                cells = None
            if cells and self._layout.fitted(cells) is not None:
                return cells
            lines.go_to(*end)
        return None

    def _complaint(self, cells: list[str] | None) -> str:
        if cells is None:
            return (
                'Text follows a closing quote. Inside a quoted cell, write each quote twice ("").'
            )
        layout = self._layout
        found = f"Found {len(cells)} cell{'s' * (len(cells) != 1)}"
        wanted = len(layout.header.names)
        if len(cells) > wanted:
            return (
                f"{found}, expected {wanted}. A cell that holds {layout.delimiter!r} needs quotes."
            )
        return (
            f"{found}, expected {max(wanted, layout.width)}. "
            'If the missing cells are the last ones, short_rows="pad" leaves them empty.'
        )

"""What the top of a CSV file says about the rest: separator, header, row width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, NamedTuple

from phaser import limits
from phaser.errors import TableError, listing
from phaser.formats.base import Request
from phaser.formats.header import Names, Record, declared_matches, distinct_names, find_header
from phaser.formats.text import decode, empty_file
from phaser.table.text import WHITESPACE

DELIMITERS = ",;\t|"
# A file of one column has no separator. This one, which text does not hold, stands in.
NO_DELIMITER = "\x1f"

_SAMPLE_RECORDS = 100
_SAMPLE_BYTES = 2**14
_ENOUGH_BYTES = 2**20
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Names
    # Cells in a usual row: fewer than the names if rows leave some off, more if they have spares.
    width: int
    # Where the data starts, in bytes from the start of the text and as a line number.
    offset: int
    first_line: int
    header_line: int | None
    skipped_lines: list[int]
    spaced: bool  # A space follows each separator.
    backslashes: bool  # Quotes are escaped as \" instead of "".
    multiline: bool  # Some cell near the top holds a line break.
    pad: bool

    def fitted(self, cells: list[str]) -> list[str] | None:
        """A row's cells, one for each name, or None if they might be shifted."""
        count, wanted = len(cells), len(self.header.names)
        if count == self.width or (self.pad and count < wanted):
            if count > wanted and any(cell.strip() for cell in cells[wanted:]):
                return None
        # Where rows end in spare separators, one that lacks them must end in a value.
        elif not self.header.named <= count <= wanted or not (
            cells[-1] or count == wanted > self.width
        ):
            return None
        return cells if count == wanted else cells[:wanted] + [""] * (wanted - count)


class _Reading(NamedTuple):
    """The top of the file as it reads with one separator."""

    delimiter: str
    header: Record | None
    above: Sequence[Record]
    body: Sequence[Record]
    matches: int

    @property
    def width(self) -> int:
        return len((self.header or self.body[0]).cells)

    @property
    def agreement(self) -> float:
        return sum(len(row.cells) == self.width for row in self.body) / max(len(self.body), 1)


def is_blank(raw: str, delimiter: str) -> bool:
    """A blank line, or one of bare separators. A quoted empty cell makes it a row."""
    return not raw.strip(WHITESPACE + delimiter + "\x1a")


def find_layout(stream: BinaryIO, request: Request, preferred: str | None) -> Layout:
    options = request.options
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
    lines = _sample(stream, (options.header_row or 0) + _SAMPLE_RECORDS)
    named = _SEP_LINE.fullmatch(lines[0]) if lines and options.header_row != 1 else None
    start = 1 if named else 0
    backslashes = any('\\"' in line for line in lines) and _needs_backslashes(lines[start:])
    read = partial(_reading, lines, start, backslashes, request)
    if given := options.delimiter or (named and named[1]):
        reading = read(given)
    else:
        reading = _choose(
            [read(d) for d in DELIMITERS if any(d in line for line in lines)],
            lines,
            preferred,
            request,
        )
        reading = reading or read(NO_DELIMITER)
    if not reading:
        raise empty_file()
    return _layout(reading, lines, start, backslashes, request)


def _sample(stream: BinaryIO, wanted: int) -> list[str]:
    """Whole lines from the top of the file."""
    start, size = stream.tell(), _SAMPLE_BYTES
    while True:
        stream.seek(start)
        data = stream.read(size)
        lines = data.splitlines(keepends=True)
        if len(data) == size:
            lines.pop()
        enough = len(lines) >= wanted or (
            size >= _ENOUGH_BYTES and len(lines) > max(wanted - _SAMPLE_RECORDS, 2)
        )
        if len(data) < size or enough or (lines and size >= limits.ROW_BYTES):
            break
        if size >= limits.ROW_BYTES:
            raise limits.cell_too_large(1)
        size *= 4
    stream.seek(start)
    if lines:  # Splitting a line of millions of cells takes long.
        unquoted = re.sub(rb'"[^"]*"', b"", lines[0])
        limits.check_column_count(1 + max(unquoted.count(d.encode()) for d in DELIMITERS))
    return list(io.StringIO(decode(b"".join(lines[: wanted * 20])), newline=""))


def _reading(
    lines: list[str], start: int, backslashes: bool, request: Request, delimiter: str
) -> _Reading | None:
    options = request.options
    start = options.header_row - 1 if options.header_row else start
    records = _records(lines, start, delimiter, backslashes)
    if options.header_row and not (records and records[0].line == options.header_row):
        raise TableError(
            f"header_row is {options.header_row}, but the file has nothing on that line.",
            code="no_header",
            line=options.header_row,
        )
    if not records:
        return None
    if options.names and not options.header_row:
        return _Reading(delimiter, None, [], records, len(records[0].cells) == len(options.names))
    index = 0 if options.header_row else find_header(records, request.declared)
    header = records[index]
    matches = declared_matches(header, request.declared)
    return _Reading(delimiter, header, records[:index], records[index + 1 :], matches)


def _records(lines: list[str], start: int, delimiter: str, backslashes: bool) -> list[Record]:
    escape = "\\" if backslashes else None
    reader = csv.reader(
        lines[start:], delimiter=delimiter, escapechar=escape, skipinitialspace=delimiter != " "
    )
    records: list[Record] = []
    first = start + 1
    for cells in reader:
        last = start + reader.line_num
        if cells and not is_blank(lines[first - 1], delimiter):
            records.append(Record(first, last, cells))
        first = last + 1
        if len(records) == _SAMPLE_RECORDS:
            break
    return records


def _choose(
    found: Sequence[_Reading | None], lines: list[str], preferred: str | None, request: Request
) -> _Reading | None:
    """The reading with the right separator, or None for a file of one column."""
    readings = [reading for reading in found if reading]
    most = max((reading.matches for reading in readings), default=0)
    # A separator that is not in the header is not one: `1,5` stays whole.
    readings = [
        r for r in readings if r.matches == most and r.width > 1 and not _is_prose(r, lines)
    ]
    if len(readings) > 1:
        best = max(reading.agreement for reading in readings)
        readings = [reading for reading in readings if reading.agreement == best]
        readings = [reading for reading in readings if reading.delimiter == preferred] or readings
    if len(readings) <= 1:
        return next(iter(readings), None)
    return _ask_clevercsv(readings, lines)


def _is_prose(reading: _Reading, lines: list[str]) -> bool:
    """Whether a supposed title and header are one column's header and first value."""
    header = reading.header
    if reading.matches or not header or len(reading.above) != 1 or len(reading.above[0].cells) > 1:
        return False
    if header.line > reading.above[0].last_line + 1:
        return False
    one_word = len(reading.above[0].cells[0].split()) == 1
    return one_word and (
        reading.agreement < 0.9 or _is_spaced(lines[header.line - 1], reading.delimiter)
    )


def _ask_clevercsv(readings: Sequence[_Reading], lines: list[str]) -> _Reading:
    import clevercsv

    by_delimiter = {reading.delimiter: reading for reading in readings}
    top = min((reading.header or reading.body[0]).line for reading in readings)
    sample = "".join(lines[top - 1 :])[:_SAMPLE_BYTES]
    dialect = clevercsv.Detector().detect(sample, delimiters=list(by_delimiter))
    if dialect is None or dialect.delimiter not in by_delimiter:
        raise TableError(
            f"From line {top}, the cells could be separated by any of {listing(by_delimiter)}. "
            "Say which with delimiter=.",
            code="ambiguous",
            line=top,
        )
    return by_delimiter[dialect.delimiter]


def _needs_backslashes(lines: list[str]) -> bool:
    """Whether the quoting is sound only if a backslash escapes a quote."""
    gaps = DELIMITERS + r"\r\n"

    def sound(quoted: str) -> bool:
        cell = f'(?:"{quoted}"|[^"{gaps}][^{gaps}]*+|)'
        return bool(re.fullmatch(rf'(?:{cell}[{gaps}])*+(?:{cell}|"{quoted})', "".join(lines)))

    return sound(r'(?:[^"\\]|\\[\s\S])*+') and not sound('(?:[^"]|"")*+')


def _is_spaced(line: str, delimiter: str) -> bool:
    unquoted = re.sub(r'"[^"]*"', '""', line).rstrip("\r\n" + delimiter)
    return delimiter != " " and 0 < unquoted.count(delimiter) == unquoted.count(delimiter + " ")


def _layout(
    reading: _Reading, lines: list[str], start: int, backslashes: bool, request: Request
) -> Layout:
    options, header, body = request.options, reading.header, reading.body
    if header:
        _check_quotes(header, lines, reading.delimiter, backslashes)
        start = header.last_line
    names = distinct_names(options.names or (header.cells if header else []))
    top = header or body[0]
    spaced = [_is_spaced(lines[row.line - 1], reading.delimiter) for row in body[:20]]
    return Layout(
        delimiter=reading.delimiter,
        header=names,
        width=_usual_width(body[: -options.skip_footer or None], len(names.names)),
        offset=len("".join(lines[:start]).encode()),
        first_line=start + 1,
        header_line=header.line if header else None,
        skipped_lines=[
            n for n in range(1, top.line) if not is_blank(lines[n - 1], reading.delimiter)
        ],
        spaced=2 * sum(spaced) > len(spaced)
        and (
            _is_spaced(lines[top.line - 1], reading.delimiter)
            or (all(spaced) and len(names.names) > 2)
        ),
        backslashes=backslashes,
        multiline=any(row.last_line > row.line for row in body),
        pad=options.short_rows == "pad",
    )


def _check_quotes(header: Record, lines: list[str], delimiter: str, backslashes: bool) -> None:
    text = lines[header.line - 1 : header.last_line]
    if len(text) == 1 and not header.cells[-1].endswith(("\n", "\r")):
        return
    try:
        escape = "\\" if backslashes else None
        next(
            csv.reader(
                text, delimiter=delimiter, escapechar=escape, strict=True, skipinitialspace=True
            )
        )
    except csv.Error:
        raise unclosed_quote(header.line) from None


def unclosed_quote(line: int) -> TableError:
    return TableError(
        f"A quote opens in the row on line {line} and never closes, so the rows after it cannot "
        'be told apart. Close it, or double it ("") if it is part of the text.',
        code="unclosed_quote",
        line=line,
    )


def _usual_width(body: Sequence[Record], names: int) -> int:
    counts = Counter(len(row.cells) for row in body)
    if not counts:
        return names
    [(usual, _)] = counts.most_common(1)
    if usual < names:
        return usual if max(counts) == usual or 2 * counts[usual] > len(body) else names
    spare = not any("".join(row.cells[names:]).strip() for row in body if len(row.cells) == usual)
    return usual if spare and 2 * counts[usual] > len(body) else names

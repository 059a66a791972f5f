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
from phaser.formats.csv.dialect import (
    DELIMITERS,
    NO_DELIMITER,
    csv_reader,
    is_blank,
    is_spaced,
    most_cells,
    needs_backslashes,
    unclosed_quote,
)
from phaser.formats.header import (
    Found,
    Names,
    Record,
    declared_matches,
    distinct_names,
    find_header,
    no_header,
    two_headers,
)
from phaser.formats.text import decode, empty_file

_SAMPLE_RECORDS = 100
_SAMPLE_BYTES = 2**14
_ENOUGH_BYTES = 2**20
_KEPT_COMMENTS = 10
_COMMENT = ("# ", "#\t", "#\r", "#\n", "##")
_PREAMBLE = re.compile(rb"\s*+(?:#(?=[\s#])[^\r\n]*+\s*+)*+")
_GROUPED = re.compile(r"[^,]*[0-9](?:,[0-9]{2,3})+[^,]*")
_SEP_LINE = re.compile(r'"?sep=([\t -!#-~])"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)


class RowShape(NamedTuple):
    """How many cells a row may have."""

    columns: int
    # Cells in a usual row: fewer than the columns if rows leave some off, more if they have spares.
    width: int
    # Columns up to the last that has a name or values.
    used: int
    pad: bool = False

    def might_fit(self, count: int) -> bool:
        """Whether `fitted` takes any row of this many cells."""
        least = 0 if self.pad else min(self.used, self.width)
        return least <= count <= max(self.columns, self.width)

    def fitted(self, cells: list[str]) -> list[str] | None:
        """A row's cells, one for each column, or None if they might be shifted."""
        count, columns = len(cells), self.columns
        if count == self.width or (self.pad and count <= columns):
            fits = count <= columns or not "".join(cells[columns:]).strip()
        elif self.used <= count < self.width:
            # Where rows end in spare separators, one that lacks them must end in a value.
            fits = bool(cells[-1]) and not "".join(cells[columns:]).strip()
        else:
            fits = self.used <= self.width < count <= columns
            fits = fits and not "".join(cells[self.width :]).strip()
        if not fits:
            return None
        return cells if count == columns else cells[:columns] + [""] * (columns - count)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Names
    shape: RowShape
    # Where the data starts, in bytes from the start of the text and as a line number.
    offset: int
    first_line: int
    header_line: int | None
    skipped_lines: list[int]
    spaced: bool  # A space follows each separator.
    backslashes: bool  # Quotes are escaped as \" instead of "".
    multiline: bool  # Some cell near the top holds a line break.


class _Reading(NamedTuple):
    """The top of the file as it reads with one separator."""

    delimiter: str
    header: Record | None
    above: Sequence[Record]
    body: Sequence[Record]
    matches: int
    doubtful: bool = False

    @property
    def width(self) -> int:
        return len((self.header or self.body[0]).cells)

    @property
    def agreement(self) -> float:
        """The share of rows that are as wide as the header, or as wide but for a spare."""
        widths = [len(row.cells) - self.width for row in self.body]
        spares = [
            extra == 1 and not row.cells[-1] for extra, row in zip(widths, self.body, strict=True)
        ]
        return (widths.count(0) + sum(spares)) / max(len(widths), 1)


def find_layout(stream: BinaryIO, request: Request, preferred: str | None) -> Layout:
    options = request.options
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_BYTES))
    lines = _sample(stream, (options.header_row or 0) + _SAMPLE_RECORDS)
    named = _SEP_LINE.fullmatch(lines[0]) if lines and options.header_row != 1 else None
    start = 1 if named else 0
    text = "".join(lines[start:])
    backslashes = needs_backslashes(text)
    read = partial(_reading, lines, start, backslashes, request)
    if given := options.delimiter or (named and named[1]):
        reading = read(given)
    else:
        found = [read(d) for d in DELIMITERS if d in text]
        readings = [reading for reading in found if reading]
        reading = _choose(readings, lines, preferred)
        if not reading and len(readings) == len(found):
            reading = read(NO_DELIMITER)
            if reading and not (reading.matches or options.header_row or options.names):
                _check_one_column(reading, readings)
    if not reading:
        raise no_header(options.header_row) if options.header_row else empty_file()
    if reading.doubtful and reading.header:
        raise two_headers(reading.above[0], reading.header)
    return _layout(reading, lines, start, backslashes, request)


def _sample(stream: BinaryIO, wanted: int) -> list[str]:
    """Whole lines from the top of the file."""
    start, size = stream.tell(), _SAMPLE_BYTES
    while True:
        stream.seek(start)
        data = stream.read(size)
        above = len(data[: _PREAMBLE.match(data, 0, _ENOUGH_BYTES).end()].splitlines())  # type: ignore[union-attr]
        lines = data.splitlines(keepends=True)
        if len(data) < size:
            break
        if len(lines.pop()) > limits.ROW_BYTES:
            raise limits.cell_too_large(len(lines) + 1)
        count = len(lines) - above
        if count >= wanted or (size >= _ENOUGH_BYTES and count > max(wanted - _SAMPLE_RECORDS, 2)):
            break
        if size > limits.ROW_BYTES:
            break
        size = min(size * 4, limits.ROW_BYTES + _SAMPLE_BYTES)
    stream.seek(start)
    text = list(io.StringIO(decode(b"".join(lines[: above + wanted * 20])), newline=""))
    # Splitting a header of millions of cells takes long. Lower down, the commas may be one cell's.
    for line in text if len(data) > limits.COLUMNS else ():
        limits.check_column_count(cells := most_cells(line))
        if cells > 1 or '"' in line:
            break
    return text


def _reading(
    lines: list[str], start: int, backslashes: bool, request: Request, delimiter: str
) -> _Reading | None:
    options = request.options
    start = options.header_row - 1 if options.header_row else start
    records = _records(lines, start, delimiter, backslashes)
    if not records or options.header_row not in (None, records[0].line):
        return None
    if options.names and not options.header_row:
        return _Reading(delimiter, None, [], records, len(records[0].cells) == len(options.names))
    index, doubtful = Found(0) if options.header_row else find_header(records, request.declared)
    header = records[index]
    matches = declared_matches(header, request.declared)
    return _Reading(delimiter, header, records[:index], records[index + 1 :], matches, doubtful)


def _records(lines: list[str], start: int, delimiter: str, backslashes: bool) -> list[Record]:
    reader = csv_reader(
        lines[start:], delimiter, backslashes=backslashes, spaced=True, strict=False
    )
    records: list[Record] = []
    first, commented, gap = start + 1, True, delimiter + " "
    for cells in reader:
        last, line = start + reader.line_num, lines[first - 1]
        if cells and not is_blank(line, delimiter):
            # Of a long run of comments at the top, only the ends tell anything.
            commented = commented and first == last and line.startswith(_COMMENT)
            if commented and len(records) == 2 * _KEPT_COMMENTS:
                del records[_KEPT_COMMENTS]
            spaced = gap in line and is_spaced(line, delimiter)
            records.append(Record(first, last, cells, spaced, line[0] == '"'))
        first = last + 1
        if len(records) == _SAMPLE_RECORDS:
            break
    return records


def _choose(readings: list[_Reading], lines: list[str], preferred: str | None) -> _Reading | None:
    """The reading with the right separator, or None for a file of one column."""
    most = max((reading.matches for reading in readings), default=0)
    # A separator that is not in the header is not one: `1,5` stays whole.
    readings = [r for r in readings if r.matches == most and r.width > 1]
    if len(readings) > 1:
        # A separator that is only in some column's values makes the true header look like a title.
        plain = [r for r in readings if not r.above and r.agreement > 0.5]
        readings = [r for r in plain if not _heads_with_a_title(r, readings)] or readings
        # The wrong separator leaves the quotes of quoted names in the header.
        fits = [(r.agreement, '"' not in "".join((r.header or r.body[0]).cells)) for r in readings]
        readings = [r for r, fit in zip(readings, fits, strict=True) if fit == max(fits)]
        readings = [reading for reading in readings if reading.delimiter == preferred] or readings
    if len(readings) <= 1:
        return next(iter(readings), None)
    return _ask_clevercsv(readings, lines)


def _heads_with_a_title(reading: _Reading, rivals: Sequence[_Reading]) -> bool:
    """Whether a rival's header comes next, past a blank line or as a row that does not fit."""
    if not (reading.header and reading.body):
        return False
    lines = {rival.header.line for rival in rivals if rival.header and rival.above}
    first = reading.body[0]
    apart = first.line > reading.header.last_line + 1 and first.line in lines
    return apart or any(r.line in lines and len(r.cells) != reading.width for r in reading.body)


def _check_one_column(whole: _Reading, splits: Sequence[_Reading]) -> None:
    """Rows that all split alike, into three cells or more, may be a table below a title."""
    for split in splits:
        rows = [row for row in split.body if not (row.spaced or row.is_comment)]
        widths = Counter(len(row.cells) for row in rows)
        width, count = max(widths.items(), key=lambda item: item[1], default=(0, 0))
        grouped = all(_GROUPED.fullmatch(",".join(row.cells)) for row in rows)
        if whole.header and width > 2 and count > max(0.8 * len(split.body), 1) and not grouped:
            raise two_headers(whole.header, next(row for row in rows if len(row.cells) == width))


def _ask_clevercsv(readings: Sequence[_Reading], lines: list[str]) -> _Reading:
    """Every reading fits the rows. One stands only if the others cut a name such as `fee, EUR`."""
    import clevercsv

    by_delimiter = {reading.delimiter: reading for reading in readings}
    top = min((reading.header or reading.body[0]).line for reading in readings)
    sample = "".join(lines[top - 1 :])[:_SAMPLE_BYTES].replace("\0", "")  # It refuses NUL.
    dialect = clevercsv.Detector().detect(sample, delimiters=list(by_delimiter))
    chosen = by_delimiter.get(dialect.delimiter or "") if dialect else None
    if not chosen or not all(other is chosen or _cuts_a_name(other, chosen) for other in readings):
        raise TableError(
            f"From line {top}, the cells could be separated by any of {listing(by_delimiter)}. "
            "Say which with delimiter=.",
            code="ambiguous",
            line=top,
        )
    return chosen


def _cuts_a_name(reading: _Reading, rival: _Reading) -> bool:
    """Whether its separator has a space after it in the header, as in a phrase, but in no row."""
    phrase = bool(reading.header and reading.header.spaced)
    return phrase and reading.width <= rival.width and not any(row.spaced for row in reading.body)


def _layout(
    reading: _Reading, lines: list[str], start: int, backslashes: bool, request: Request
) -> Layout:
    options, header, body = request.options, reading.header, reading.body
    if header:
        for record in (*reading.above, header):
            _check_quotes(record, lines, reading.delimiter, backslashes)
        start = header.last_line
    names = distinct_names(options.names or (header.cells if header else []))
    top = header or body[0]
    spaced = [row.spaced for row in body[:20]]
    rows = body[: -options.skip_footer or None] or body[:1]
    return Layout(
        delimiter=reading.delimiter,
        header=names,
        shape=_shape(rows, names)._replace(pad=options.short_rows == "pad"),
        offset=len("".join(lines[:start]).encode()),
        first_line=start + 1,
        header_line=header.line if header else None,
        skipped_lines=[
            n for n in range(1, top.line) if not is_blank(lines[n - 1], reading.delimiter)
        ],
        spaced=top.spaced and 2 * sum(spaced) >= len(spaced),
        backslashes=backslashes,
        multiline=any(row.last_line > row.line for row in body),
    )


def _check_quotes(record: Record, lines: list[str], delimiter: str, backslashes: bool) -> None:
    """The sample is read leniently, so a quote left open has swallowed the lines below it."""
    text = lines[record.line - 1 : record.last_line]
    if len(text) == 1 and not record.cells[-1].endswith(("\n", "\r")):
        return
    try:
        next(csv_reader(text, delimiter, backslashes=backslashes, spaced=True))
    except csv.Error:
        raise unclosed_quote(record.line) from None


def _shape(body: Sequence[Record], names: Names) -> RowShape:
    columns = len(names.names)
    counts = Counter(len(row.cells) for row in body)
    width, rows = max(counts.items(), key=lambda item: item[1], default=(columns, 0))
    usual = [row.cells for row in body if len(row.cells) == width]
    if (
        2 * rows <= len(body)
        or (width < names.named and any("".join(row.cells[width:]).strip() for row in body))
        or (width > columns and any("".join(cells[columns:]).strip() for cells in usual))
    ):
        width = columns
    nameless = names.named < columns and any(
        "".join(cells[names.named : columns]).strip() for cells in usual
    )
    return RowShape(columns, width, columns if nameless else names.named)

"""A CSV file in byte ranges.

Each range is read as if it starts a row. If the one before it turns out to end inside a quoted
cell, it is read again from the start of that row.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple, cast

import polars as pl

from phaser.errors import TableError
from phaser.formats.assemble import BAD_ROWS, assemble, without_spare_columns
from phaser.formats.base import RAW_TEXT, Format, Loaded, Request
from phaser.formats.csv.dialect import NO_DELIMITER, unclosed_quote
from phaser.formats.csv.layout import Layout, find_layout
from phaser.formats.csv.raw import spelling_of
from phaser.formats.csv.read import blocks_of, end_advice, to_line_end
from phaser.formats.files import check_footer
from phaser.formats.rejects import ENCODING, ENCODING_MARK
from phaser.formats.source import Source
from phaser.formats.text import open_utf8
from phaser.spark.part import Part
from phaser.spark.reading.pieces import MALFORMED_ROWS, Piece
from phaser.spark.reading.readers import Found, Reader, Share, Whole
from phaser.spark.table import starts_of
from phaser.table import PHASER_ROW_NUM, Origin

_ROW_READS = " The row reads: "


class _Read(NamedTuple):
    """What a block's piece tells the driver."""

    # Where the next row starts.
    end: int
    lines: int
    # Its last rows with cells, more of them than a footer could take. For the number of each, how
    # many columns the rows up to it use, since the rest are spare separators.
    last_good: Mapping[int, int]
    failed: bool = False


class _Range(NamedTuple):
    source: Source
    request: Request
    layout: Layout
    start: int
    stop: int
    # Given only so that an error can name its line.
    first_line: int = 0

    def __call__(self) -> Iterator[tuple[Loaded, _Read]]:
        end, failed, size = self.start, False, block_bytes(self.request)
        with self.source.open() as file:
            file.seek(self.start)
            stream = cast(BinaryIO, _Until(file, self.stop))
            layout = replace(self.layout, first_line=self.first_line)
            try:
                for _, block in blocks_of(stream, layout, size):
                    end = min(end + len(block.data) - len(block.rest), self.stop)
                    yield self._loaded(block.rows, block.bad, end, block.line_count)
            except TableError as error:
                if self.first_line:
                    raise
                at_edge = file.tell() >= self.stop != self.source.size
                failed = not (at_edge and error.code == unclosed_quote(0).code)
        loaded, found = self._loaded(None, None, end, 0)
        yield loaded, found._replace(failed=failed)

    def _loaded(self, rows: Any, bad: Any, end: int, line_count: int) -> tuple[Loaded, _Read]:
        header = self.layout.header
        blank = pl.DataFrame(schema=dict.fromkeys(header.names, pl.String))
        frame, lines = rows or (blank, pl.Series(dtype=pl.UInt32))
        bad = BAD_ROWS.to_frame() if bad is None else bad
        loaded = assemble([frame], lines, bad, Origin())
        table, footer = loaded.table, self.request.options.skip_footer
        spare = header.names[header.named :]
        widths = {
            number: len(without_spare_columns(table.filter(table.numbers <= number), spare).headers)
            if spare
            else len(table.headers)
            for number in table.numbers.tail(footer + 1)
        }
        return loaded, _Read(end, line_count, widths)


class _Until:
    """A file that seems to end early."""

    def __init__(self, file: BinaryIO, stop: int) -> None:
        self.seek, self.tell, self._file, self._stop = file.seek, file.tell, file, stop

    def read(self, size: int) -> bytes:
        return self._file.read(max(min(size, self._stop - self.tell()), 0))


def block_bytes(request: Request) -> int:
    return min(32 * request.chunk_rows, 2**23)


class DelimitedReader(Reader):
    def __init__(self, source: Source, request: Request, format: Format, shares: int) -> None:
        self._format, self._request = format, request
        with open_utf8(source, request.options.encoding) as stream:
            top = stream.tell()
            self._layout = find_layout(stream, request, "\t" if format.name == "tsv" else None)
            edges = [top + self._layout.offset]
            for index in range(1, shares):
                guess = stream.seek(max(source.size * index // shares, edges[-1]))
                edges.append(min(guess + to_line_end(stream), source.size))
        pairs = pairwise([*edges, source.size])
        self._ranges = [_Range(source, request, self._layout, *pair) for pair in pairs]

    def shares(self, found: Found) -> Sequence[Share]:
        if not found:
            return self._ranges
        ranges: list[_Range] = [share for share, _ in found]
        line, start, proven = self._layout.first_line, ranges[0].start, True
        for index, (share, pieces) in enumerate(found):
            *_, last = pieces.values()
            if share.start != start or last.more.failed:
                named = line if proven and share.start == start else 0
                ranges[index] = share._replace(start=start, first_line=named)
                # Its end is in doubt too, so the next range waits.
                start, proven = found[min(index + 1, len(found) - 1)][0].start, False
            else:
                start = last.more.end
                line += sum(piece.more.lines for piece in pieces.values())
        shape = self._layout.shape
        # Only when every row leaves off the same columns are those columns empty.
        if proven and shape.width < shape.used and not shape.pad and self._has_malformed(found):
            self._layout = replace(self._layout, shape=shape._replace(width=shape.columns))
            return [share._replace(layout=self._layout) for share in ranges]
        return ranges

    def _has_malformed(self, found: Found) -> bool:
        return any(piece.malformed for piece in self.whole(found).pieces.values())

    def whole(self, found: Found) -> Whole:
        pieces, layout = super().whole(found).pieces, self._layout
        before = starts_of({at: piece.numbers for at, piece in pieces.items()})
        total = sum(piece.numbers for piece in pieces.values())
        kept = max(total - self._request.options.skip_footer, 0)
        widths = {
            before[at] + number: width
            for at, piece in pieces.items()
            for number, width in piece.more.last_good.items()
            if before[at] + number <= kept
        }
        last_good = max(widths, default=0)
        advice = end_advice(layout, last_good > 0, total - last_good)
        end = _End(before, kept, last_good, advice)
        width = max(widths.values(), default=max(layout.header.named, 1))
        headers = [name for name in layout.header.names if name != PHASER_ROW_NUM][:width]
        lines = starts_of({at: piece.more.lines for at, piece in pieces.items()}, layout.first_line)
        pieces = {at: end.shortened(at, piece) for at, piece in pieces.items()}
        origin, notes = self._about(any(p.malformed for p in pieces.values()), total - kept)
        check_footer(total - kept, self._request.options.skip_footer)
        return Whole(pieces, headers, origin, notes, lines, partial(_End.finished, end))

    def _about(self, has_malformed: bool, footer_rows: int) -> tuple[Origin, dict[str, Any]]:
        layout = self._layout
        semicolons = layout.delimiter == ";"
        spelling = {RAW_TEXT: spelling_of(layout)} if semicolons or has_malformed else {}
        if self._request.options.encoding:
            spelling[ENCODING] = {"mark": ENCODING_MARK}
        origin = Origin(
            lines=pl.Series(dtype=pl.UInt32),
            semicolons=semicolons,
            conventions=spelling,
            repeated=layout.header.repeated,
            chunk_rows=self._request.chunk_rows,
        )
        notes = {
            "format": self._format.name,
            "encoding": self._request.options.encoding or "utf-8",
            "delimiter": None if layout.delimiter == NO_DELIMITER else layout.delimiter,
            "header_line": layout.header_line,
            "skipped_lines": layout.skipped_lines,
        }
        unusual = {"footer_rows": footer_rows, "escape": layout.backslashes and "\\"}
        return origin, notes | {name: value for name, value in unusual.items() if value}


class _End(NamedTuple):
    """The end of the file, in row numbers: its footer, and the malformed rows just above that."""

    before: Mapping[int, int]
    kept: int
    last_good: int
    advice: str

    def finished(self, part: Part) -> Part:
        earlier = self.before[part.position]
        if len(part.numbers) and part.numbers[-1] + earlier > self.kept:
            part = part.holding(part.frame.filter(part.numbers + earlier <= self.kept))
        if (bad := part.marks.get(MALFORMED_ROWS)) is None:
            return part
        number, message = pl.col("row_num") + earlier, pl.col("message")
        advised = message.str.replace(_ROW_READS, self.advice + _ROW_READS, literal=True)
        message = pl.when(number > self.last_good).then(advised).otherwise(message)
        bad = bad.filter(number <= self.kept).with_columns(message)
        return replace(part, marks={MALFORMED_ROWS: bad})

    def shortened(self, at: int, piece: Piece) -> Piece:
        room = max(self.kept - self.before[at], 0)
        if piece.numbers <= room:
            return piece
        good = sum(number > room for number in piece.more.last_good)
        bad = piece.numbers - room - good
        return piece._replace(
            height=piece.height - good, malformed=piece.malformed - bad, numbers=room
        )

"""One block of a CSV file: well-formed stretches go to Polars, the rest to the `csv` module."""

import math
from dataclasses import dataclass, replace

import polars as pl

from phaser import limits
from phaser.formats.assemble import BAD_ROWS
from phaser.formats.csv.dialect import is_blank
from phaser.formats.csv.layout import Layout
from phaser.formats.csv.padding import without_padding
from phaser.formats.csv.records import Lines, RecordReader, Unclosed, Unfinished
from phaser.formats.csv.shapes import likely_sound_until, split_if_sound
from phaser.formats.csv.sorting import sort_lines
from phaser.table.values import filled_with

# A stretch shorter than this many bytes was not worth looking for.
_WORTH_POLARS = 2**13
_LONGEST_RUN = 2**13
# After reading this many rows one by one, try mending or sorting all of the block at once.
_WORTH_SORTING = 64

# Rows, and the line that each starts on.
Rows = tuple[pl.DataFrame, pl.Series]


@dataclass
class Block:
    """What a block holds. Line numbers count from 0 at its start."""

    data: bytes
    rows: Rows | None = None
    bad: pl.DataFrame | None = None
    line_count: int = 0
    # The start of a row that goes on in the next block.
    rest: bytes = b""
    undecodable: bool = False
    # The row after those read has a quote that never closes.
    unclosed: bool = False
    # A line that is too long to be split.
    too_long: int | None = None


def parse_block(data: bytes, layout: Layout, hopeful: bool = True) -> Block:
    """Read `data` as if it starts a row. Problems are reported, since it might not.

    Unless `hopeful`, no time is spent on trying it whole. The result is the same.
    """
    if len(data) > limits.ROW_BYTES:
        for line, text in enumerate(data.splitlines()):
            if len(text) > limits.ROW_BYTES:
                return Block(data, too_long=line)
    if hopeful and (sound := _read_sound(data, layout)):
        return Block(data, sound[0], line_count=sound[1])
    try:
        data.decode()
    except UnicodeDecodeError:
        return Block(data, undecodable=True)
    return _Mixed(data, layout).read(with_polars=True)


class _Mixed:
    """Reads troublesome rows as it meets them, and the stretches between them all at once."""

    def __init__(self, data: bytes, layout: Layout) -> None:
        self._block = Block(data)
        self._layout = layout
        self._lines = Lines(data)
        self._reader = RecordReader(self._lines, layout)
        self._rows: list[list[str]] = []
        self._row_lines: list[int] = []
        self._bad: list[tuple[int, str, str]] = []
        self._stretches: list[memoryview] = []
        self._stretch_lines: list[pl.Series] = []

    def read(self, with_polars: bool) -> Block:
        block, lines, data = self._block, self._lines, self._block.data
        run, patience = 1, _WORTH_SORTING if with_polars else math.inf
        while (start := lines.position) < len(data) and not (block.rest or block.unclosed):
            if patience <= 0:
                if whole := _read_unpadded(data, self._layout) or _read_sorted(data, self._layout):
                    return whole
                patience = math.inf
            end = likely_sound_until(data, start, self._layout) if with_polars else start
            if end - start >= _WORTH_POLARS:
                self._set_aside(start, end)
                run = 1
            else:
                # The more often Polars is of no use, the less often we ask it.
                run = min(max(run * 4, 64), _LONGEST_RUN)
            self._read_carefully(run)
            patience -= run
        block.line_count = lines.count
        if self._bad:
            block.bad = pl.DataFrame(self._bad, schema=BAD_ROWS, orient="row")
        parts = [self._careful_rows()] if self._rows else []
        if self._stretches:
            if not (sound := _read_sound(b"".join(self._stretches), self._layout)):
                return _Mixed(data, self._layout).read(with_polars=False)
            frame, positions = sound[0]
            parts.append((frame, pl.concat(self._stretch_lines, rechunk=True).gather(positions)))
        block.rows = _in_order(parts) if parts else None
        return block

    def _set_aside(self, start: int, end: int) -> None:
        data, first = self._block.data, self._lines.count
        last = first + data.count(b"\n", start, end)
        self._stretches.append(memoryview(data)[start:end])
        self._stretch_lines.append(pl.int_range(first, last, dtype=pl.UInt32, eager=True))
        self._lines.go_to(end, last)

    def _read_carefully(self, most: int) -> None:
        block, lines = self._block, self._lines
        try:
            for _ in range(most):
                if lines.position == len(block.data):
                    break
                line = lines.count
                record = self._reader.read()
                if isinstance(record, list):
                    self._rows.append(record)
                    self._row_lines.append(line)
                elif record:
                    self._bad.append((line, *record))
        except Unfinished:
            block.rest = block.data[lines.position :]
        except Unclosed:
            block.unclosed = True

    def _careful_rows(self) -> Rows:
        columns = zip(self._layout.header.names, zip(*self._rows, strict=True), strict=True)
        frame = pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in columns])
        return frame, pl.Series(self._row_lines, dtype=pl.UInt32)


def _in_order(parts: list[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    frames, lines = zip(*parts, strict=True)
    order = pl.concat(lines).arg_sort()
    return pl.concat(frames)[order], pl.concat(lines).gather(order)


def _read_unpadded(data: bytes, layout: Layout) -> Block | None:
    tight = without_padding(data, layout)
    if tight and (sound := _read_sound(tight, replace(layout, spaced=False))):
        return Block(data, sound[0], line_count=sound[1])
    return None


def _read_sorted(data: bytes, layout: Layout) -> Block | None:
    if not (lines := sort_lines(data, layout)):
        return None
    block = Block(data, bad=lines.bad, line_count=lines.line_count)
    if lines.good:
        if not (sound := _read_sound(lines.good, layout)):
            return None
        frame, positions = sound[0]
        block.rows = frame, lines.good_lines.gather(positions)
    return block


def _read_sound(data: bytes, layout: Layout) -> tuple[Rows, int] | None:
    """The rows of `data` and its count of lines, if Polars can read all of it."""
    if (split := split_if_sound(data, layout)) is None:
        return None
    frame = split.cells
    lines = pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
    if split.line_count > frame.height:
        inside = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        lines += frame.select(inside.cum_sum() - inside).to_series()
    if (blank := _blank_rows(frame, lines, data, layout)) is not None:
        frame, lines = frame.filter(~blank), lines.filter(~blank)
    if layout.spaced:
        frame = frame.select(pl.all().str.strip_chars_start(" "))
    if any(cells.has_nulls() for cells in frame):
        frame = frame.select(pl.all().fill_null(""))
    names = layout.header.names
    columns = [*frame, *(filled_with("", frame.height) for _ in names[frame.width :])]
    return (pl.DataFrame(dict(zip(names, columns, strict=False))), lines), split.line_count


def _blank_rows(
    frame: pl.DataFrame, lines: pl.Series, data: bytes, layout: Layout
) -> pl.Series | None:
    first = frame.to_series()
    # All whitespace sorts before "!" or after "~", and comparing is far cheaper than matching.
    if not first.has_nulls() and not ((first < "!") | (first > "~")).any():
        return None
    blank = ~pl.all().str.contains(r"[^\s\x1a]").fill_null(False)
    if not first.to_frame().select(blank.any()).item():
        return None
    mask = frame.select(pl.all_horizontal(blank)).to_series()
    if not mask.any():
        return None
    raw = data.split(b"\n")
    verdicts = [is_blank(raw[line].decode(), layout.delimiter) for line in lines.filter(mask)]
    return mask.scatter(mask.arg_true(), verdicts)

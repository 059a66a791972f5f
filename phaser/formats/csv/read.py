"""A whole CSV file, read in blocks on several threads."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import BinaryIO, NamedTuple

import polars as pl

from phaser import limits
from phaser.formats.assemble import BAD_ROWS, assemble, put_away, without_spare_columns
from phaser.formats.base import RAW_TEXT, Loaded, Request
from phaser.formats.csv.block import Block, parse_block
from phaser.formats.csv.dialect import NO_DELIMITER, unclosed_quote
from phaser.formats.csv.layout import Layout, find_layout
from phaser.formats.csv.raw import spelling_of
from phaser.formats.source import Source
from phaser.formats.text import decode, open_utf8
from phaser.parallel import in_parallel
from phaser.table import Origin
from phaser.table.cells import Loading
from phaser.table.chunk import Chunk
from phaser.table.table import stored
from phaser.table.values import split_like

# Bytes to read at a time, per row of a chunk: small chunks exercise the edges of blocks too.
_BLOCK_BYTES_PER_ROW = 10


class _Body(NamedTuple):
    frames: Loading[pl.DataFrame]
    lines: pl.Series
    bad: pl.DataFrame
    footer_rows: int = 0


def read_delimited(source: Source, request: Request, preferred: str | None = None) -> Loaded:
    with open_utf8(source, request.options.encoding) as stream:
        top = stream.tell()
        layout = find_layout(stream, request, preferred)
        body = _read_body(stream, top, layout, request)
        shape = layout.shape
        # Only when every row leaves off the same columns are those columns empty.
        if shape.width < shape.used and not shape.pad and body.bad.height:
            layout = replace(layout, shape=shape._replace(width=shape.columns))
            body = _read_body(stream, top, layout, request)
    header, semicolons = layout.header, layout.delimiter == ";"
    origin = Origin(
        semicolons=semicolons,
        # The rejects file keeps this, so that its rows can be read as they would have been here.
        conventions={RAW_TEXT: spelling_of(layout)} if semicolons or body.bad.height else {},
        repeated=header.repeated,
        chunk_rows=request.chunk_rows,
    )
    loaded = assemble(body.frames, body.lines, _with_advice(body, layout), origin)
    loaded.table = without_spare_columns(loaded.table, header.names[header.named :])
    loaded.notes = {
        "delimiter": None if layout.delimiter == NO_DELIMITER else layout.delimiter,
        "header_line": layout.header_line,
        "skipped_lines": layout.skipped_lines,
    }
    if body.footer_rows:
        loaded.notes["footer_rows"] = body.footer_rows
    if layout.backslashes:
        loaded.notes["escape"] = "\\"
    return loaded


def _read_body(stream: BinaryIO, top: int, layout: Layout, request: Request) -> _Body:
    stream.seek(top + layout.offset)
    lines = [pl.Series(dtype=pl.UInt32)]
    bad = [BAD_ROWS.to_frame()]

    def frames() -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema=dict.fromkeys(layout.header.names, pl.String))
        for line, block in blocks_of(stream, layout, request.chunk_rows * _BLOCK_BYTES_PER_ROW):
            if block.rows:
                yield block.rows[0]
                lines.append(block.rows[1] + line)
            if block.bad is not None:
                bad.append(block.bad.with_columns(pl.col("line") + line))

    body = _Body(put_away(frames(), request.chunk_rows), pl.concat(lines), pl.concat(bad))
    return _without_footer(body, request.options.skip_footer)


def blocks_of(stream: BinaryIO, layout: Layout, size: int) -> Iterator[tuple[int, Block]]:
    """Parsed blocks with the line that each starts on."""
    line, rest = layout.first_line, _OpenRow()
    # Where one block has malformed rows, the next is likely to.
    hopeful = True
    blocks = ((data, layout, hopeful) for data in _cut(stream, size, layout))
    parsed = in_parallel(lambda given: parse_block(*given), blocks)
    for ahead in chain(parsed, [None]):
        block = ahead
        if rest.data:
            # It was read ahead as if it started a row, but it starts inside a quoted cell.
            rest.add(ahead.data if ahead else b"", line)
            if ahead and not rest.worth_parsing:
                continue
            block = parse_block(bytes(rest.data), layout)
        if not block:
            return
        if block.undecodable:
            decode(block.data, first_line=line)
        _check_sizes(block, line)
        if block.unclosed:
            raise unclosed_quote(line + block.line_count)
        yield line, block
        line, rest = line + block.line_count, _OpenRow(block.rest)
        hopeful = block.bad is None
    if rest.data:
        raise unclosed_quote(line)


class _OpenRow:
    """The start of a row whose quoted cell has yet to close."""

    def __init__(self, data: bytes = b"") -> None:
        self.data = bytearray(data)
        self._tried = len(data)
        self._last_quote = data.rfind(b'"')

    def add(self, data: bytes, line: int) -> None:
        if (quote := data.rfind(b'"')) >= 0:
            self._last_quote = len(self.data) + quote
        self.data += data
        if self._last_quote < self._tried and len(self.data) - self._last_quote > limits.CELL_BYTES:
            raise limits.cell_too_large(line)

    @property
    def worth_parsing(self) -> bool:
        """Waiting for a quote, and for the text to double, keeps a very long cell linear."""
        enough = min(2 * self._tried, limits.ROW_BYTES)
        return self._last_quote >= self._tried and len(self.data) >= enough


def _cut(stream: BinaryIO, size: int, layout: Layout) -> Iterator[bytes]:
    """Blocks that end at a line break, and as far as one can cheaply tell, outside quotes."""
    while True:
        start = stream.tell()
        stream.seek(start + size)
        end = start + size + to_line_end(stream)
        stream.seek(start)
        data = stream.read(end - start)
        if layout.multiline and data.count(b'"') % 2:
            data += _to_closing_quote(stream)
        if not data:
            return
        yield data if data.endswith((b"\n", b"\r")) else data + b"\n"


def to_line_end(stream: BinaryIO) -> int:
    """How far it is to the end of the line, whichever way lines end, or to past the limit."""
    distance = 0
    while ahead := stream.read(2**12):
        if ahead.endswith(b"\r"):
            ahead += stream.read(1)
        if b"\n" in ahead or b"\r" in ahead:
            return distance + len(ahead.splitlines(keepends=True)[0])
        distance += len(ahead)
        if distance > limits.ROW_BYTES:
            break
    return distance


def _to_closing_quote(stream: BinaryIO) -> bytes:
    start = stream.tell()
    lines = []
    for line in stream.read(2**16).splitlines(keepends=True)[:-1]:
        lines.append(line)
        if line.count(b'"') % 2:
            break
    more = b"".join(lines)
    stream.seek(start + len(more))
    return more


def _check_sizes(block: Block, line: int) -> None:
    if block.too_long is not None:
        raise limits.cell_too_large(line + block.too_long)
    if len(block.rest) > limits.ROW_BYTES:
        raise limits.cell_too_large(line + block.line_count)
    if len(block.data) > limits.CELL_BYTES and block.rows:
        frame, lines = block.rows
        sizes = pl.all().str.len_bytes()
        too_large = (pl.max_horizontal(sizes) > limits.CELL_BYTES) | (
            pl.sum_horizontal(sizes) > limits.ROW_BYTES
        )
        if len(large := lines.filter(frame.select(too_large).to_series())):
            raise limits.cell_too_large(line + large[0])


def _without_footer(body: _Body, rows: int) -> _Body:
    footer = pl.concat([body.lines.tail(rows), body.bad["line"].tail(rows)]).sort().tail(rows)
    if not rows or footer.is_empty():
        return body
    lines = body.lines.filter(body.lines < footer[0])
    chunks = body.frames.held
    frames = stored(map(Chunk.filter, chunks, split_like(body.lines < footer[0], chunks)))
    return _Body(frames, lines, body.bad.filter(pl.col("line") < footer[0]), len(footer))


def _with_advice(body: _Body, layout: Layout) -> pl.DataFrame:
    """Bad rows, with what their place in the file suggests."""
    if body.bad.is_empty():
        return body.bad
    at_end = body.bad["line"] > (body.lines[-1] if len(body.lines) else 0)
    advice = end_advice(layout, len(body.lines) > 0, int(at_end.sum()) + body.footer_rows)
    return body.bad.with_columns(
        remark=pl.when(at_end).then(pl.col("remark") + advice).otherwise("remark")
    )


def end_advice(layout: Layout, any_good: bool, rows_after: int) -> str:
    """For malformed rows that no good row follows. `rows_after` counts them, and the footer."""
    if any_good:
        return f" If the file ends in a footer, skip_footer={rows_after} leaves it out."
    if line := layout.header_line:
        return f" No row fits the header: if line {line} is a title, give header_row=."
    return ""

"""A whole CSV file, read in blocks on several threads."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO, NamedTuple

import polars as pl

from phaser import limits
from phaser.formats.assemble import BAD_ROWS, assemble, without_spare_columns
from phaser.formats.base import Loaded, Request
from phaser.formats.csv.block import Block, parse_block
from phaser.formats.csv.layout import NO_DELIMITER, Layout, find_layout, unclosed_quote
from phaser.formats.source import Source
from phaser.formats.text import decode, open_utf8
from phaser.parallel import in_parallel
from phaser.table import Origin

# Bytes to read at a time, per row of a chunk: small chunks exercise the edges of blocks too.
_BLOCK_BYTES_PER_ROW = 10


class _Body(NamedTuple):
    frames: list[pl.DataFrame]
    lines: pl.Series
    bad: pl.DataFrame


def read_delimited(source: Source, request: Request, preferred: str | None = None) -> Loaded:
    with open_utf8(source, request.options.encoding) as stream:
        top = stream.tell()
        layout = find_layout(stream, request, preferred)
        body = _read_body(stream, top, layout, request)
        if layout.width < layout.header.named and _some_rows_differ(body, layout):
            layout = replace(layout, width=len(layout.header.names))
            body = _read_body(stream, top, layout, request)
    header = layout.header
    origin = Origin(
        semicolons=layout.delimiter == ";", repeated=header.repeated, chunk_rows=request.chunk_rows
    )
    loaded = assemble(body.frames, body.lines, _with_footer_advice(body), origin)
    loaded.table = without_spare_columns(loaded.table, header.names[header.named :])
    loaded.notes = {
        "delimiter": None if layout.delimiter == NO_DELIMITER else layout.delimiter,
        "header_line": layout.header_line,
        "skipped_lines": layout.skipped_lines,
    }
    return loaded


def _some_rows_differ(body: _Body, layout: Layout) -> bool:
    """Only when every row leaves off the same columns are those columns empty."""
    return not layout.pad and body.bad.height > 0


def _read_body(stream: BinaryIO, top: int, layout: Layout, request: Request) -> _Body:
    stream.seek(top + layout.offset)
    frames = [pl.DataFrame(schema=dict.fromkeys(layout.header.names, pl.String))]
    lines = [pl.Series(dtype=pl.UInt32)]
    bad = [BAD_ROWS.to_frame()]
    for first_line, block in _blocks(stream, layout, request.chunk_rows * _BLOCK_BYTES_PER_ROW):
        if block.rows:
            frames.append(block.rows[0])
            lines.append(block.rows[1] + first_line)
        if block.bad:
            rows = pl.DataFrame(block.bad, schema=BAD_ROWS, orient="row")
            bad.append(rows.with_columns(pl.col("line") + first_line))
    body = _Body(frames[1:] or frames, pl.concat(lines), pl.concat(bad))
    return _without_footer(body, request.options.skip_footer)


def _blocks(stream: BinaryIO, layout: Layout, size: int) -> Iterator[tuple[int, Block]]:
    """Parsed blocks with the line that each starts on."""
    line, rest = layout.first_line, b""
    for block in in_parallel(partial(parse_block, layout=layout), _cut(stream, size, layout)):
        if rest:
            # It was read ahead as if it started a row, but it starts inside a quoted cell.
            block = parse_block(rest + block.data, layout)
        if block.undecodable:
            decode(block.data, first_line=line)
        _check_sizes(block, line)
        if block.unclosed:
            raise unclosed_quote(line + block.line_count)
        yield line, block
        line, rest = line + block.line_count, block.rest
    if rest:
        raise unclosed_quote(line)


def _cut(stream: BinaryIO, size: int, layout: Layout) -> Iterator[bytes]:
    """Blocks that end at a line break, and as far as one can cheaply tell, outside quotes."""
    while True:
        start = stream.tell()
        stream.seek(start + size)
        end = start + size + _to_line_end(stream)
        stream.seek(start)
        data = stream.read(end - start)
        if layout.multiline and data.count(b'"') % 2:
            data += _to_closing_quote(stream)
        if not data:
            return
        yield data if data.endswith((b"\n", b"\r")) else data + b"\n"


def _to_line_end(stream: BinaryIO) -> int:
    """How far it is to the end of the line, whichever way lines end."""
    distance = 0
    while ahead := stream.read(2**12):
        if ahead.endswith(b"\r"):
            ahead += stream.read(1)
        if b"\n" in ahead or b"\r" in ahead:
            return distance + len(ahead.splitlines(keepends=True)[0])
        distance += len(ahead)
        if distance > limits.ROW_BYTES:
            raise limits.cell_too_large(None)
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
    if len(block.rest) > limits.CELL_BYTES:
        raise limits.cell_too_large(line + block.line_count)
    if len(block.data) > limits.CELL_BYTES and block.rows:
        frame, lines = block.rows
        largest = frame.select(pl.max_horizontal(pl.all().str.len_bytes())).to_series()
        if len(large := lines.filter(largest > limits.CELL_BYTES)):
            raise limits.cell_too_large(line + large[0])


def _without_footer(body: _Body, rows: int) -> _Body:
    footer = pl.concat([body.lines.tail(rows), body.bad["line"].tail(rows)]).sort().tail(rows)
    if not rows or footer.is_empty():
        return body
    lines = body.lines.filter(body.lines < footer[0])
    frame = pl.concat(body.frames, rechunk=False).head(len(lines))
    return _Body([frame], lines, body.bad.filter(pl.col("line") < footer[0]))


def _with_footer_advice(body: _Body) -> pl.DataFrame:
    if body.bad.is_empty() or body.lines.is_empty():
        return body.bad
    at_end = body.bad["line"] > body.lines[-1]
    advice = f" If the file ends in a footer, skip_footer={at_end.sum()} leaves it out."
    return body.bad.with_columns(
        remark=pl.when(at_end).then(pl.col("remark") + advice).otherwise("remark")
    )

"""One block of a CSV file: well-formed stretches go to Polars, the rest to the `csv` module."""

from dataclasses import dataclass, field

import polars as pl

from phaser.formats.csv.layout import Layout, is_blank
from phaser.formats.csv.records import Lines, RecordReader, Unclosed, Unfinished
from phaser.formats.csv.shapes import split_cells, well_formed_length

# Below this many bytes, setting Polars up costs more than it saves.
_WORTH_POLARS = 2**13
_LONGEST_RUN = 2**13


@dataclass
class Block:
    """What a block holds. Line numbers count from 0 at its start."""

    data: bytes
    frames: list[pl.DataFrame] = field(default_factory=list)
    lines: list[pl.Series] = field(default_factory=list)
    bad: list[tuple[int, str, str]] = field(default_factory=list)
    line_count: int = 0
    # The start of a row that goes on in the next block.
    rest: bytes = b""
    trimmed: bool = False
    undecodable: bool = False
    # The row after those read has a quote that never closes.
    unclosed: bool = False


def parse_block(data: bytes, layout: Layout) -> Block:
    """Read `data` as if it starts a row. Problems are reported, since it might not."""
    block = Block(data)
    try:
        text = pl.Series([data], dtype=pl.Binary).cast(pl.String)
    except pl.exceptions.PolarsError:
        block.undecodable = True
        return block
    if not (layout.backslashes or layout.multiline) and well_formed_length(text, layout, tidy=True):
        block.trimmed = True
        _read_stretch(block, data, layout)
    else:
        _read_mixed(block, text, layout)
    return block


def _read_mixed(block: Block, text: pl.Series, layout: Layout) -> None:
    data = block.data
    lines = Lines(data)
    reader = RecordReader(lines, layout)
    run = 1
    while (start := lines.position) < len(data):
        length = 0
        if not layout.backslashes:
            text = pl.Series([data[start:]], dtype=pl.Binary).cast(pl.String) if start else text
            length = well_formed_length(text, layout, tidy=False)
        if length >= min(_WORTH_POLARS, len(data)):
            _read_stretch(block, data[start : start + length], layout)
            lines.go_to(start + length, block.line_count)
            run = 1
        else:
            # The more often Polars is of no use, the less often we ask it.
            run = min(max(run * 4, 64), _LONGEST_RUN)
        if not _read_records(block, reader, lines, run, layout):
            return


def _read_records(
    block: Block, reader: RecordReader, lines: Lines, most: int, layout: Layout
) -> bool:
    """Read up to `most` rows carefully. False if the block can be read no further."""
    rows, starts = [], []
    try:
        for _ in range(most):
            if lines.position == len(block.data):
                break
            line = lines.count
            record = reader.read()
            if isinstance(record, list):
                rows.append(record)
                starts.append(line)
            elif record:
                block.bad.append((line, *record))
    except Unfinished:
        block.rest = block.data[lines.position :]
    except Unclosed:
        block.unclosed = True
    block.line_count = lines.count
    if rows:
        columns = zip(layout.header.names, zip(*rows, strict=True), strict=True)
        block.frames.append(
            pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in columns])
        )
        block.lines.append(pl.Series(starts, dtype=pl.UInt32))
    return not (block.rest or block.unclosed)


def _read_stretch(block: Block, data: bytes, layout: Layout) -> None:
    frame = split_cells(data, layout)
    lines = pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
    line_count = frame.height if block.trimmed else data.count(b"\n")
    if line_count > frame.height:
        inside = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        lines += frame.select(inside.cum_sum() - inside).to_series()
    if (blank := _blank_rows(frame, lines, data, layout, block.trimmed)) is not None:
        frame, lines = frame.filter(~blank), lines.filter(~blank)
    if layout.spaced and not block.trimmed:
        frame = frame.select(pl.all().str.strip_chars_start(" "))
    columns = [cells.fill_null("") if cells.has_nulls() else cells for cells in frame]
    names = layout.header.names
    columns += [pl.repeat("", frame.height, eager=True)] * (len(names) - len(columns))
    block.frames.append(
        pl.DataFrame([cells.alias(name) for name, cells in zip(names, columns, strict=False)])
    )
    block.lines.append(lines + block.line_count)
    block.line_count += line_count


def _blank_rows(
    frame: pl.DataFrame, lines: pl.Series, data: bytes, layout: Layout, trimmed: bool
) -> pl.Series | None:
    if trimmed and not frame.to_series().has_nulls():
        return None
    blank = ~pl.all().str.contains(r"[^\s\x1a]").fill_null(False)
    if not frame[:, :1].select(blank.any()).item():
        return None
    mask = frame.select(pl.all_horizontal(blank)).to_series()
    if not mask.any():
        return None
    raw = data.split(b"\n")
    verdicts = [is_blank(raw[line].decode(), layout.delimiter) for line in lines.filter(mask)]
    return mask.scatter(mask.arg_true(), verdicts)

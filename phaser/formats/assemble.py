"""The last stage of every reader that knows its lines: number the rows and build the table."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from phaser.formats.base import MALFORMED, Loaded
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin, Table
from phaser.table.table import gathered

# A row that could not be split into cells: where it starts, its text, and what is wrong.
BAD_ROWS = pl.Schema({"line": pl.UInt32, "value": pl.String, "remark": pl.String})

_SHOWN = 200


def assemble(
    frames: Sequence[pl.DataFrame], lines: pl.Series, bad: pl.DataFrame, origin: Origin
) -> Loaded:
    """`lines` has the line of each row of `frames`. Bad rows are numbered among the good.

    Where rows can share a line, `bad` also says how many good rows come `before` each.
    """
    numbers = pl.int_range(1, len(lines) + 1, dtype=ROW_NUM_TYPE, eager=True)
    malformed = pl.DataFrame()
    if bad.height:
        before = bad["before"] if "before" in bad else lines.search_sorted(bad["line"])
        numbers += before.search_sorted(numbers, side="left")
        malformed = bad.select(
            "value",
            row_num=before + pl.int_range(1, bad.height + 1, dtype=ROW_NUM_TYPE, eager=True),
            code=pl.lit(MALFORMED),
            message=pl.format("{} The row reads: {}", "remark", pl.col("value").str.head(_SHOWN)),
        )
        lines = pl.concat([lines, bad["line"]]).sort()
    chunks, start = [], 0
    for chunk in gathered(frames, origin.chunk_rows):
        own = numbers.slice(start, chunk.height).alias(PHASER_ROW_NUM)
        columns = [column for column in chunk if column.name != PHASER_ROW_NUM]
        chunks.append(pl.DataFrame([*columns, own]))
        start += chunk.height
    origin = replace(origin, lines=lines, last_number=len(lines))
    stored = [frame.get_column(PHASER_ROW_NUM) for frame in frames if PHASER_ROW_NUM in frame]
    return Loaded(Table(chunks, origin), malformed, stored_numbers=stored)


def without_spare_columns(table: Table, names: Sequence[str]) -> Table:
    """Drop those of the nameless last columns `names` that are empty: spare separators."""
    headers, chunks = table.headers, table.chunks
    kept = len(headers)
    while kept > max(len(headers) - len(names), 1) and not any(
        (chunk.to_series(kept - 1).str.strip_chars() != "").any() for chunk in chunks
    ):
        kept -= 1
    return table.select(headers[:kept])

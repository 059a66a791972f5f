"""The last stage of every reader that knows its lines: number the rows and build the table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from phaser.formats.base import MALFORMED, Loaded
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin, Table
from phaser.table.cells import Cells, Loading, loading
from phaser.table.chunk import Chunk, gathered
from phaser.table.table import stored
from phaser.table.values import split_like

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
    chunks = frames if isinstance(frames, Loading) else put_away(frames, origin.chunk_rows)
    earlier = [c.columns[PHASER_ROW_NUM] for c in chunks.held if PHASER_ROW_NUM in c.columns]
    origin = replace(origin, lines=lines, last_number=len(lines))
    return Loaded(
        numbered_table(chunks, numbers, origin), malformed, stored_numbers=loading(earlier)
    )


def put_away(frames: Iterable[pl.DataFrame], rows: int) -> Loading[pl.DataFrame]:
    """Frames as chunks for `assemble`, each within the memory budget before the next is read."""
    return stored(Chunk.of(frame, own=True) for frame in gathered(frames, rows))


def numbered_table(chunks: Loading[pl.DataFrame], numbers: pl.Series, origin: Origin) -> Table:
    table = Table(stored(map(_numbered, chunks.held, split_like(numbers, chunks.held))), origin)
    return replace(table, open_headers=not table.headers and not table.height)


def _numbered(chunk: Chunk, numbers: pl.Series) -> Chunk:
    columns = {name: cells for name, cells in chunk.columns.items() if name != PHASER_ROW_NUM}
    return Chunk({**columns, PHASER_ROW_NUM: Cells(numbers, stay=True)}, len(chunk))


def without_spare_columns(table: Table, names: Sequence[str]) -> Table:
    """Drop those of the nameless last columns `names` that are empty: spare separators."""
    headers = table.headers
    kept = len(headers)
    while kept > max(len(headers) - len(names), 1) and not any(
        (cells.str.strip_chars() != "").any() for cells in table.parts(headers[kept - 1])
    ):
        kept -= 1
    return table.select(headers[:kept])

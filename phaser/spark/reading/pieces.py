"""Pieces of a source, each numbered from 1 until the driver knows how many rows come before it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Final, NamedTuple

import polars as pl

from phaser.formats.base import Loaded
from phaser.spark.part import Made, Part, new_facts
from phaser.spark.shape import Sketch, sketch_of
from phaser.table import PHASER_ROW_NUM, Origin, Table

# A position is a task's number, then this many bits for its parts.
POSITION_BITS: Final = 24
# Among a part's marks, the events of rows that could not be split into cells.
MALFORMED_ROWS: Final = "malformed"
# A part is one Spark row, and is copied several times on its way.
_MOST_ROWS = 2**17
PART_BYTES: Final = 2**24


class Piece(NamedTuple):
    """What the driver learns of a part."""

    height: int
    malformed: int
    # How many row numbers to move on by, after it.
    numbers: int
    sketch: Sketch
    origin: Origin
    open_headers: bool
    notes: dict[str, Any]
    # Whatever else the file's reader wants to know.
    more: Any


def part_rows(chunk_rows: int) -> int:
    return min(chunk_rows, _MOST_ROWS)


def _divided(table: Table) -> Iterator[pl.DataFrame]:
    for chunk in table.chunks:
        fitting = int(chunk.height * PART_BYTES / max(chunk.estimated_size(), 1))
        yield from chunk.iter_slices(max(min(fitting, part_rows(table.origin.chunk_rows)), 1))


def parts_of(task: int, found: Iterable[tuple[Loaded, Any]]) -> Iterator[tuple[int, Made]]:
    """Rows that come with more to tell the driver stay in one part."""
    position = task << POSITION_BITS
    for loaded, more in found:
        table, origin = loaded.table, loaded.table.origin
        lines = None if origin.lines is None else origin.lines.clear()
        about = replace(origin, lines=lines, last_number=0)
        divided = table.height and more is None
        frames = _divided(table) if divided else [table.frame()]
        left, malformed = table.height, loaded.malformed
        if malformed.height:
            malformed = malformed.with_columns(line=origin.lines_of(malformed["row_num"]))
        for frame in frames:
            numbers, left = frame.get_column(PHASER_ROW_NUM), left - frame.height
            own = malformed
            if malformed.height and left:
                own = malformed.filter(pl.col("row_num") < numbers[-1])
            malformed = malformed.slice(own.height)
            marks = {MALFORMED_ROWS: own} if own.height else {}
            part = Part(position, frame, new_facts(numbers, origin.lines_of(numbers)), marks)
            sketch = sketch_of(frame.get_columns()[:-1])
            counts = frame.height, own.height, 0 if left else origin.last_number
            piece = Piece(*counts, sketch, about, table.open_headers, loaded.notes, more)
            yield position, Made(part, piece)
            position += 1


def shifted(rows: Mapping[int, int], lines: Mapping[int, int], part: Part) -> Part:
    """Given the rows and the lines that come before each part."""
    earlier, line = rows[part.position], pl.col("line") + lines.get(part.position, 0)
    moved = part.numbered(part.numbers + earlier)
    marks = {
        name: events.with_columns(pl.col("row_num") + earlier, line)
        for name, events in part.marks.items()
    }
    return replace(moved, facts=moved.facts.with_columns(line), marks=marks)

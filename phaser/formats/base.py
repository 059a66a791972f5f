"""What a format is, and what reading one gives."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from phaser.formats.options import ReadOptions
from phaser.formats.source import Source
from phaser.table import CHUNK_ROWS, Table
from phaser.table.typed_cells import CellsWanted

MALFORMED = "malformed_row"
# The rejects file's column for the text of a malformed row. Its conventions say how to split it.
RAW_TEXT = "__phaser_raw_text__"
# The column that tells a rejects file from any other.
REASONS = "__phaser_reasons__"


class Request(NamedTuple):
    """How a source is to be read."""

    options: ReadOptions = ReadOptions()
    # For each declared column, the header keys that match it. They help to find the header.
    declared: Sequence[Collection[str]] = ()
    chunk_rows: int = CHUNK_ROWS
    # Those of `declared` that the source may lack.
    optional: Sequence[Collection[str]] = ()
    # By header key, the cells of a sheet that must keep their type.
    typed: Mapping[str, CellsWanted] = {}
    # For a rejects file, what is known of its rows apart from what it says itself.
    known: dict[str, dict[str, Any]] = {}


@dataclass
class Loaded:
    table: Table
    # Rows that could not be split into cells, as event fields with their text under `value`.
    # They have row numbers but are not in the table.
    malformed: pl.DataFrame = field(default_factory=pl.DataFrame)
    # How the source was read. It goes in `run.json`, so it never holds a cell's text.
    notes: dict[str, Any] = field(default_factory=dict)
    # The row numbers in a checkpoint or a rejects file, in parts. The table has new ones.
    stored_numbers: Sequence[pl.Series] = ()


class Format(NamedTuple):
    name: str
    # The first is the one that we give to files.
    extensions: tuple[str, ...]
    read: Callable[[Source, Request], Loaded]
    write: Callable[[Table, BinaryIO], None]
    # How files of this format begin, for sources with no telling name.
    signature: bytes | None = None
    is_text: bool = True

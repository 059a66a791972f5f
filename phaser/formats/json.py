"""JSON and JSON Lines."""

import io
import json
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import polars as pl

from phaser.formats.base import Format
from phaser.formats.json_read import read_json
from phaser.parallel import in_parallel
from phaser.table import Table
from phaser.table.text import as_text, jsonable

_PIECE_ROWS = 2**15


def write_json(table: Table, stream: BinaryIO) -> None:
    opening = b"[\n"
    for lines in _lines(table):
        stream.write(opening + lines[:-1].replace(b"\n", b",\n"))
        opening = b",\n"
    stream.write(b"\n]\n" if table.height else b"[]\n")


def write_json_lines(table: Table, stream: BinaryIO) -> None:
    stream.writelines(_lines(table))


def _lines(table: Table) -> Iterator[bytes]:
    return in_parallel(_render, table.pieces(_PIECE_ROWS))


def _render(piece: pl.DataFrame) -> bytes:
    columns = [_spelt(column) for column in piece.get_columns()[:-1]]
    if columns and all(map(_polars_keeps, columns)):
        buffer = io.BytesIO()
        pl.DataFrame(columns).write_ndjson(buffer)
        return buffer.getvalue()
    names = [column.name for column in columns]
    cells = zip(*(map(jsonable, column.to_list()) for column in columns), strict=True)
    rows = [dict(zip(names, row, strict=True)) for row in cells] if columns else [{}] * piece.height
    text = "".join(
        json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows
    )
    return text.encode(errors="backslashreplace")


def _spelt(values: pl.Series) -> pl.Series:
    """JSON has no dates, and its readers round long numbers, so both go as text."""
    if values.dtype == pl.Datetime:
        return as_text(values).alias("").str.replace(" ", "T", literal=True).alias(values.name)
    return (
        as_text(values)
        if values.dtype in (pl.Date, pl.Decimal, pl.Categorical, pl.Enum)
        else values
    )


def _polars_keeps(values: pl.Series) -> bool:
    if values.dtype.is_float():  # Polars writes infinity as null.
        return not values.is_infinite().any()
    return values.dtype.is_integer() or values.dtype in (pl.String, pl.Boolean, pl.Null)


JSON = Format("json", (".json",), read_json, write_json)
JSON_LINES = Format(
    "jsonl", (".jsonl", ".ndjson"), partial(read_json, by_line=True), write_json_lines
)

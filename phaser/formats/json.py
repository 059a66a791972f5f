"""JSON and JSON Lines."""

import io
import json
import math
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import polars as pl

from phaser import limits
from phaser.formats.base import Format
from phaser.formats.json_read import read_json
from phaser.parallel import in_parallel
from phaser.table import Table
from phaser.table.records import Record, rows_of
from phaser.table.text import as_text, jsonable

_PIECE_ROWS = 2**15
# Rows of Python objects take far more memory.
_MIXED_PIECE_ROWS = 2**12
_MOST_VALUES = 2**22
_JSON_TYPES = {type(None), bool, int, float, str, list, dict}
_ROW_END = "},NaN,{"

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def write_json(table: Table, stream: BinaryIO) -> None:
    opening = b"[\n"
    for lines in _lines(table):
        stream.write(opening + lines[:-1].replace(b"\n", b",\n"))
        opening = b",\n"
    stream.write(b"\n]\n" if table.height else b"[]\n")


def write_json_lines(table: Table, stream: BinaryIO) -> None:
    stream.writelines(_lines(table))


def _lines(table: Table) -> Iterator[bytes]:
    if table.mixed:
        return map(_render, table.pieces(_MIXED_PIECE_ROWS))
    return in_parallel(_render, table.pieces(_PIECE_ROWS))


def _render(piece: pl.DataFrame) -> bytes:
    columns = [_spelt(column) for column in piece.get_columns()[:-1]]
    if columns and all(map(_polars_keeps, columns)):
        buffer = io.BytesIO()
        pl.DataFrame(columns).write_ndjson(buffer)
        return buffer.getvalue()
    rows = rows_of({column.name: _jsonable_cells(column) for column in columns}, piece.height)
    return _encoded(rows).encode(errors="backslashreplace")


def _encoded(rows: list[Record]) -> str:
    """One call is far quicker than one a row. No value is NaN, so that marks where rows end."""
    marked: list[object] = [math.nan] * (2 * len(rows) - 1)
    marked[::2] = rows
    text = _encode(marked)[1:-1]
    if text.count(_ROW_END) == len(rows) - 1:
        return text.replace(_ROW_END, "}\n{") + "\n"
    return "".join(_encode(row) + "\n" for row in rows)


def _jsonable_cells(values: pl.Series) -> list[Any]:
    cells = values.to_list()
    return cells if _are_json(cells) else list(map(jsonable, cells))


def _are_json(cells: list[Any]) -> bool:
    """Whether `jsonable` would change nothing, judged a level at a time."""
    level, depth = [cell for cell in cells if cell is not None], 0
    while kinds := set(map(type, level)):
        if not kinds <= _JSON_TYPES:
            return False
        floats, lists, dicts = (
            _of_type(kind, level) if kind in kinds else [] for kind in (float, list, dict)
        )
        keys = chain.from_iterable(dicts)
        if not all(map(math.isfinite, floats)) or set(map(type, keys)) - {str}:
            return False
        level = list(chain.from_iterable(chain(lists, map(dict.values, dicts))))
        # A list that holds itself would go on for ever.
        if (depth := depth + 1) > limits.JSON_DEPTH or len(level) > _MOST_VALUES:
            return False
    return True


def _of_type(kind: type, cells: list[Any]) -> list[Any]:
    return [cell for cell in cells if type(cell) is kind]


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

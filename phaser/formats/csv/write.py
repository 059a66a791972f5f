"""Writing CSV. One pass can fill files with and without row numbers."""

import io
from collections.abc import Sequence
from functools import partial
from typing import Any, BinaryIO

import polars as pl

from phaser.formats.csv.layout import DELIMITERS
from phaser.formats.csv.shapes import shielded
from phaser.parallel import in_parallel
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.text import as_text

_PIECE_CELLS = 400_000


def write_delimited(table: Table, stream: BinaryIO, delimiter: str = ",") -> None:
    write_both(table, [stream], [], delimiter)


def write_both(
    table: Table, plain: Sequence[BinaryIO], numbered: Sequence[BinaryIO], delimiter: str = ","
) -> None:
    """Write the table to each of `plain`, and with its row numbers to each of `numbered`."""
    headers = table.headers
    plain = plain if headers else []
    _put(plain, _header(headers, delimiter))
    _put(numbered, _header([*headers, PHASER_ROW_NUM], delimiter))
    render = partial(_render, delimiter=delimiter, plain=bool(plain), numbered=bool(numbered))
    pieces = table.pieces(max(_PIECE_CELLS // (len(headers) + 1), 1000))
    for without, with_numbers in in_parallel(render, pieces):
        _put(plain, without)
        _put(numbered, with_numbers)


def _put(streams: Sequence[BinaryIO], data: bytes) -> None:
    for stream in streams:
        stream.write(data)


def _header(names: Sequence[str], delimiter: str) -> bytes:
    def cell(name: str) -> str:
        # Quoting every possible separator leaves a reader no doubt about the real one.
        bare = name and set(name).isdisjoint(DELIMITERS + '"\r\n')
        return name if bare else '"' + name.replace('"', '""') + '"'

    return (delimiter.join(map(cell, names)) + "\n").encode(errors="backslashreplace")


def _render(
    piece: pl.DataFrame, delimiter: str, plain: bool, numbered: bool
) -> tuple[bytes, bytes]:
    *columns, numbers = piece.get_columns()
    cells = [_writable(column.alias(str(index))) for index, column in enumerate(columns)]
    without = _without_numbers(cells, delimiter) if plain else b""
    if not numbered:
        return without, b""
    if plain and len(cells) > 1:
        # Formatting values is the slow part, so add the numbers to the finished lines.
        data, skipped = shielded(without)
        lines = pl.read_lines(data).to_series().slice(skipped)
        if len(lines) == piece.height:
            return without, _bytes([lines, numbers], delimiter, "never")
    return without, _bytes([*cells, numbers], delimiter, "necessary")


def _writable(values: pl.Series) -> pl.Series:
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return values
    text = as_text(values)
    # Polars would write empty text as "".
    return text.set(empty.fill_null(False), None) if (empty := text == "").any() else text


def _without_numbers(cells: list[pl.Series], delimiter: str) -> bytes:
    first, *others = cells
    if not others and first.dtype == pl.String:
        # Alone in its row, text like `a;b` could be taken for two cells.
        return _bytes([first.fill_null("")], delimiter, "always")
    if any(cell.dtype != pl.String and not cell.has_nulls() for cell in cells):
        return _bytes(cells, delimiter, "necessary")
    # A row of bare separators is not a row, so an empty row needs a quote in it.
    empty = ~pl.all().cast(pl.String).str.contains(r"[^\s\x1a]").fill_null(False)
    if first.to_frame().select(empty.any()).item():
        blank = pl.DataFrame(cells).select(pl.all_horizontal(empty)).to_series()
        if first.filter(blank).is_not_null().any():
            return _bytes(cells, delimiter, "always")
        first = as_text(first).set(blank, "")
    return _bytes([first, *others], delimiter, "necessary")


def _bytes(columns: list[pl.Series], delimiter: str, quoting: Any) -> bytes:
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_csv(
        buffer, include_header=False, separator=delimiter, quote_style=quoting
    )
    return buffer.getvalue()

"""Writing CSV, with row numbers or without, and reading just that back."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from phaser.formats.csv.dialect import DELIMITERS, NO_DELIMITER
from phaser.formats.csv.shapes import shielded
from phaser.parallel import in_parallel
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.text import as_text

_PIECE_CELLS = 1_600_000
_PIECE_BYTES = 2**23
_NEED_QUOTES = DELIMITERS + NO_DELIMITER + '"\r\n'


class _Piece(NamedTuple):
    cells: pl.DataFrame
    quoting: Any
    numbers: pl.Series


def write_delimited(table: Table, stream: BinaryIO, delimiter: str = ",") -> None:
    if table.headers:
        stream.write(_header(table.headers, delimiter))
        for piece in _pieces(table):
            _write(piece.cells, stream, piece.quoting, delimiter)


def write_twice(table: Table, plain: Path, numbered: Path) -> None:
    """Write the table to `plain`, and with its row numbers to `numbered`.

    Spelling values is the slow part, so the second file is made from the first one's lines.
    """
    with (
        plain.open("wb") as first,
        plain.open("rb") as written,
        numbered.open("wb") as second,
        ThreadPoolExecutor(1, "phaser-write") as follower,
    ):
        position = first.write(_header(table.headers, ","))
        first.flush()
        written.seek(position)
        second.write(_header([*table.headers, PHASER_ROW_NUM], ","))
        behind: Future[None] | None = None
        for piece in _pieces(table):
            _write(piece.cells, first, piece.quoting)
            first.flush()
            start, position = position, plain.stat().st_size
            if behind:
                behind.result()
            behind = follower.submit(_add_numbers, piece, written, position - start, second)
        if behind:
            behind.result()


def read_own(path: Path, width: int) -> Iterator[pl.DataFrame]:
    """The rows of a file that we wrote, as text in columns named by position."""
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    with path.open("rb") as stream:
        header = 1
        while block := stream.read(_PIECE_BYTES):
            lines = [block + stream.readline()]
            # In our own files, an odd count of quotes means that a cell is still open.
            quotes = lines[0].count(b'"')
            while quotes % 2 and (line := stream.readline()):
                lines.append(line)
                quotes += line.count(b'"')
            data = b"".join([b"\n", *lines])
            yield pl.read_csv(data, has_header=False, schema=schema, skip_lines=1)[header:]
            header = 0


def _add_numbers(piece: _Piece, written: BinaryIO, size: int, stream: BinaryIO) -> None:
    data, skipped = shielded(written.read(size))
    lines = pl.read_lines(data).slice(skipped)
    if lines.height == len(piece.numbers):
        _write(lines.with_columns(piece.numbers), stream, "never")
    else:  # Some cells have line breaks.
        _write(piece.cells.with_columns(piece.numbers), stream, piece.quoting)


def _write(cells: pl.DataFrame, stream: BinaryIO, quoting: Any, delimiter: str = ",") -> None:
    cells.write_csv(stream, include_header=False, separator=delimiter, quote_style=quoting)


def _header(names: Sequence[str], delimiter: str) -> bytes:
    def cell(name: str) -> str:
        # Quotes leave a reader no doubt about the separator, nor that this is not a comment.
        bare = name[:1] not in "#\x1a" and set(name).isdisjoint(_NEED_QUOTES)
        return name if bare else '"' + name.replace('"', '""') + '"'

    return (delimiter.join(map(cell, names)) + "\n").encode(errors="backslashreplace")


def _pieces(table: Table) -> Iterator[_Piece]:
    return in_parallel(_prepared, table.pieces(max(_PIECE_CELLS // len(table.headers), 1000)))


def _prepared(piece: pl.DataFrame) -> _Piece:
    *columns, numbers = piece.get_columns()
    cells = [_writable(column.alias(str(index))) for index, column in enumerate(columns)]
    cells[0], quoting = _first_column(cells)
    return _Piece(pl.DataFrame(cells), quoting, numbers)


def _writable(values: pl.Series) -> pl.Series:
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return values
    text = as_text(values)
    # Polars would write empty text as "".
    return text.set(empty.fill_null(False), None) if (empty := text == "").any() else text


def _first_column(cells: list[pl.Series]) -> tuple[pl.Series, str]:
    """The first column and a way to quote, such that every row reads back as the row it is."""
    first, *others = cells
    if not others and first.dtype == pl.String:
        # Alone in its row, text like `a;b` could be taken for two cells.
        return first.fill_null(""), "always"
    if any(cell.dtype != pl.String and not cell.has_nulls() for cell in cells):
        return first, "necessary"
    # A row of bare separators is not a row, so an empty row needs a quote in it.
    empty = ~pl.all().cast(pl.String).str.contains(r"[^\s\x1a]").fill_null(False)
    if not first.to_frame().select(empty.any()).item():
        return first, "necessary"
    blank = pl.DataFrame(cells).select(pl.all_horizontal(empty)).to_series()
    if first.filter(blank).is_not_null().any():
        return first, "always"
    return as_text(first).set(blank, ""), "necessary"

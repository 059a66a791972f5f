"""Excel workbooks. Text is written as text, and so is any value that a cell would change."""

import math
import shutil
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from phaser.errors import TableError
from phaser.formats.base import Format
from phaser.formats.excel_read import read_excel
from phaser.formats.excel_scan import EMPTY_ROW_FORMAT
from phaser.optional import optional
from phaser.table import Table
from phaser.table.text import WHITESPACE, text_of

_ROWS, _COLUMNS, _CHARACTERS = 1_048_575, 16_384, 32_767
_DIGITS = 15
_PIECE_ROWS, _MEASURED_ROWS = 2**12, 101
# Excel's calendar is a day out before this.
_FIRST_DAY = date(1900, 3, 1)


class _Unrounded(float):
    """XlsxWriter formats numbers to 16 digits, and some floats need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


def write_excel(table: Table, stream: BinaryIO) -> None:
    xlsxwriter = optional("xlsxwriter", "excel")
    headers = table.headers
    if table.height > _ROWS or len(headers) > _COLUMNS:
        raise _does_not_fit(
            f"The table has {table.height:,} rows and {len(headers):,} columns",
            f"{_ROWS:,} rows and {_COLUMNS:,} columns",
        )
    # Rows go to a temporary file as they are written, so they must come in order.
    with TemporaryDirectory(prefix="phaser-") as folder:
        path = Path(folder, "book.xlsx")
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        try:
            with xlsxwriter.Workbook(path, options) as book:
                _write_sheet(book, table)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        with path.open("rb") as whole:
            shutil.copyfileobj(whole, stream)


def _write_sheet(book: Any, table: Table) -> None:
    sheet, headers = book.add_worksheet(), table.headers
    styles: dict[type, Any] = {
        date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    mark = book.add_format({"num_format": EMPTY_ROW_FORMAT})
    rows = chain([headers], _rows(table))
    top = list(islice(rows, _MEASURED_ROWS))
    for index, cells in enumerate(zip(*top, strict=True)):
        sheet.set_column(index, index, min(max(len(text_of(c) or "") for c in cells), 60) + 2)
    for row, values in enumerate(chain(top, rows)):
        filled = not row
        for index, value in enumerate(values):
            if _write_typed(sheet, row, index, value, styles):
                filled = True
            elif text := value if type(value) is str and value.isascii() else text_of(value):
                _write_text(sheet, row, index, text, headers[index])
                filled = filled or bool(text.strip(WHITESPACE))
        if not filled:
            # Readers skip blank rows, so a row of empty values is marked as being meant.
            sheet.write_string(row, 0, text_of(values[0]) or "", mark)


def _rows(table: Table) -> Iterator[Sequence[Any]]:
    for piece in table.pieces(_PIECE_ROWS):
        yield from zip(*(column.to_list() for column in piece.get_columns()[:-1]), strict=True)


def _write_typed(sheet: Any, row: int, index: int, value: Any, styles: dict[type, Any]) -> bool:
    kind = type(value)
    if kind is bool:
        sheet.write_boolean(row, index, value)
    elif (
        (kind is float and math.isfinite(value))
        or (kind is int and abs(value) < 10**_DIGITS)
        or (kind is Decimal and _fits_a_float(value))
    ):
        sheet.write_number(row, index, _Unrounded(value))
    elif (kind is date and value >= _FIRST_DAY) or (
        kind is datetime and not (value.tzinfo or value.microsecond) and value.date() >= _FIRST_DAY
    ):
        sheet.write_datetime(row, index, value, styles[kind])
    else:
        return False
    return True


def _fits_a_float(number: Decimal) -> bool:
    return number.is_finite() and len(number.as_tuple().digits) <= _DIGITS > abs(number.adjusted())


def _write_text(sheet: Any, row: int, index: int, text: str, column: str) -> None:
    if len(text) > _CHARACTERS:
        raise _does_not_fit(
            f"Column {column!r} has {len(text):,} characters in row {row}",
            f"{_CHARACTERS:,} characters in a cell",
        )
    sheet.write_string(row, index, text)


def _does_not_fit(found: str, limit: str) -> TableError:
    return TableError(
        f"{found}, but Excel holds {limit}. Write CSV or Parquet instead.", code="limit"
    )


EXCEL = Format("xlsx", (".xlsx", ".xlsm", ".xls"), read_excel, write_excel, b"PK\x03\x04", False)

"""Excel workbooks. Text is written as text, and so is any value that a cell would change."""

import io
import math
from datetime import date, datetime
from decimal import Decimal
from typing import Any, BinaryIO

from phaser.errors import TableError
from phaser.formats.base import Format, optional
from phaser.formats.excel_read import read_excel
from phaser.formats.excel_scan import EMPTY_ROW_FORMAT
from phaser.table import Table
from phaser.table.text import WHITESPACE, text_of

_ROWS, _COLUMNS, _CHARACTERS = 1_048_575, 16_384, 32_767
_DIGITS = 15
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
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        styles: dict[type, Any] = {
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        empty_rows = set(range(1, table.height + 1))
        for index, name in enumerate(headers):
            cells = table.column(name).to_list()
            sheet.set_column(
                index, index, min(max(len(text_of(c) or "") for c in [name, *cells[:100]]), 60) + 2
            )
            for row, value in enumerate([name, *cells]):
                if _write_typed(sheet, row, index, value, styles):
                    empty_rows.discard(row)
                elif text := text_of(value):
                    _write_text(sheet, row, index, text, name)
                    if text.strip(WHITESPACE):
                        empty_rows.discard(row)
        # Readers skip blank rows, so a row of empty values is marked as being meant.
        mark = book.add_format({"num_format": EMPTY_ROW_FORMAT})
        firsts = table.column(headers[0]).to_list() if headers and empty_rows else []
        for row in empty_rows if firsts else ():
            sheet.write_string(row, 0, text_of(firsts[row - 1]) or "", mark)
    stream.write(buffer.getbuffer())


def _write_typed(sheet: Any, row: int, index: int, value: Any, styles: dict[type, Any]) -> bool:
    kind = type(value)
    if kind is bool:
        sheet.write_boolean(row, index, value)
    elif (kind is float and math.isfinite(value)) or (
        kind in (int, Decimal) and _fits_a_float(Decimal(value))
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

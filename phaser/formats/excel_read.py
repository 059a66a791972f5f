"""Reading an Excel sheet as text, as if it had been saved as a clean CSV file."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import reduce
from typing import IO, Any

import polars as pl

from phaser import limits
from phaser.errors import TableError, listing, suggestion
from phaser.formats.assemble import BAD_ROWS, assemble, without_spare_columns
from phaser.formats.base import Loaded, Request, optional
from phaser.formats.header import Record, declared_matches, distinct_names, find_header
from phaser.formats.source import Source
from phaser.formats.text import empty_file
from phaser.table import Origin
from phaser.table.values import filled_with

_ERRORS = {
    "Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!", "Num": "#NUM!",
    "Ref": "#REF!", "Value": "#VALUE!",
}  # fmt: skip
_TOP_ROWS = 100
# The reader holds a sheet's whole rectangle, however few of its cells are filled.
_SPARSE_CELLS, _SPARSE_RATIO = 10_000_000, 50


def read_excel(source: Source, request: Request) -> Loaded:
    fastexcel = optional("fastexcel", "excel")
    options = request.options
    try:
        _check_limits(source, options.max_unpacked_mb)
        with source.open() as stream:
            book = fastexcel.read_excel(stream.read())
        name = _choose_sheet(book, request)
        cells = _cells(book, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        raise TableError(
            f"This is not an Excel workbook that can be read: {str(error).splitlines()[0]}. "
            "If it is text, give it the extension .csv; if it has a password, save it without one.",
            code="unreadable",
        ) from None
    lines = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
    if not (top := _records(cells, (options.header_row or 1) - 1)):
        raise empty_file()
    header = top[0 if options.header_row else find_header(top, request.declared)]
    start = header.line - 1 if options.names and not options.header_row else header.line
    given = list(options.names or header.cells)
    names = distinct_names(given + [""] * (cells.width - len(given)))
    keep = (lines > start) & cells.select(
        pl.any_horizontal(pl.all().str.strip_chars() != "")
    ).to_series()
    rows = max(int(keep.sum()) - options.skip_footer, 0)
    columns = cells.filter(keep).head(rows).get_columns()
    columns += [filled_with("", rows)] * (len(names.names) - len(columns))
    frame = pl.DataFrame(
        [cells.alias(name) for name, cells in zip(names.names, columns, strict=True)]
    )
    origin = Origin(repeated=names.repeated, chunk_rows=request.chunk_rows)
    loaded = assemble([frame], lines.filter(keep).head(rows), BAD_ROWS.to_frame(), origin)
    loaded.table = without_spare_columns(loaded.table, names.names[names.named :])
    loaded.notes = {
        "sheet": name,
        "header_line": header.line if start == header.line else None,
        "skipped_lines": [row.line for row in _records(cells, 0) if row.line < header.line],
    }
    return loaded


def _records(cells: pl.DataFrame, start: int) -> list[Record]:
    rows = enumerate(cells.slice(start, _TOP_ROWS * 10).iter_rows(), start + 1)
    return [Record(line, line, row) for line, row in rows if "".join(row).strip()][:_TOP_ROWS]


def _choose_sheet(book: Any, request: Request) -> str:
    names: list[str] = book.sheet_names
    if (wanted := request.options.sheet) is not None:
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        if found := (wanted if wanted in names else by_position.get(str(wanted))):
            return str(found)
        raise TableError(
            f"There is no sheet {wanted!r}. The sheets are {listing(names)}."
            + suggestion(str(wanted), names),
            code="no_sheet",
        )
    scores = {}
    for name in names if len(names) > 1 else ():
        sheet = _sheet(book, name, "string")
        if sheet.visible == "visible" and (top := _records(pl.DataFrame(sheet).fill_null(""), 0)):
            scores[name] = max(declared_matches(row, request.declared) for row in top)
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise TableError(
            f"The data could be in any of the sheets {listing(best)}. Say which with sheet=.",
            code="ambiguous",
        )
    return (best or names)[0]


def _sheet(book: Any, name: str, dtype: str) -> Any:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _cells(book: Any, name: str) -> pl.DataFrame:
    """Every cell as text. Read as text alone, numbers are rounded and errors are blank."""
    sheet = _sheet(book, name, "string")
    if not sheet.width:
        raise empty_file()
    batch, errors = sheet.to_arrow_with_errors()
    columns = pl.DataFrame(batch).get_columns()
    for index, numbers in enumerate(pl.DataFrame(_sheet(book, name, "float"))):
        rounded = (columns[index].cast(pl.Float64, strict=False) != numbers).fill_null(False)
        columns[index] = numbers.cast(pl.String).zip_with(rounded, columns[index]).alias(str(index))
    if any(column.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2} ").any() for column in columns):
        moments = pl.DataFrame(_sheet(book, name, "datetime"))
        columns = [_with_dates(text, moment) for text, moment in zip(columns, moments, strict=True)]
    found: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else ():
        kind = re.search(r"Error\((\w+)\)", error.detail)
        row, index = error.offset_position
        found.setdefault(index, {})[row] = _ERRORS.get(kind[1] if kind else "", "#VALUE!")
    for index, words in found.items():
        columns[index].scatter(list(words), list(words.values()))
    return pl.DataFrame(columns).fill_null("")


def _with_dates(text: pl.Series, moments: pl.Series) -> pl.Series:
    """Date cells as they are shown: with no time if none has one, and times with no date."""
    dated = moments.is_not_null() & text.str.contains("^[0-9]{4}-").fill_null(False)
    if not dated.any():
        return text
    if text.filter(dated).str.starts_with("1899-").any():
        # Times of day and lengths of time count from the day before Excel's first.
        hours = (moments - pl.Series([-25568]).cast(pl.Date).cast(moments.dtype)).dt.total_hours()
        clock = hours.cast(pl.String).str.zfill(2) + text.str.slice(13)
        return clock.zip_with(dated & (text < "1900-03"), text).alias(text.name)
    if text.filter(dated).str.ends_with(" 00:00:00").all():
        return text.str.head(10).zip_with(dated, text)
    return text


def _check_limits(source: Source, allowed_mb: int | None) -> None:
    if source.start(2) != b"PK":
        return
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        limits.check_unpacked(
            sum(part.file_size for part in archive.infolist()), source.size, allowed_mb
        )
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                with archive.open(name) as xml:
                    _check_density(xml)


def _check_density(xml: IO[bytes]) -> None:
    filled = rows = columns = 0
    for places in _filled_cells(xml):
        filled += len(places)
        rows = max(rows, places.str.extract("([0-9]+)").cast(pl.Int64, strict=False).max() or 0)  # type: ignore[assignment]
        for letters in places.str.extract("([A-Z]+)").unique():
            columns = max(columns, reduce(lambda n, letter: n * 26 + ord(letter) - 64, letters, 0))
    if rows * columns > max(_SPARSE_CELLS, _SPARSE_RATIO * filled):
        raise limits.past_limit(
            f"A sheet spreads {filled:,} cells over {rows:,} rows and {columns:,} columns",
            f"{_SPARSE_CELLS:,} cells for a sheet so empty",
            "Delete the stray cells far from the data.",
        )


def _filled_cells(xml: IO[bytes]) -> Iterator[pl.Series]:
    tail = b""
    while block := xml.read(2**22):
        text = pl.Series([(tail + block).decode("latin-1")])
        yield text.str.extract_all(r' r="[A-Z]{1,3}[0-9]+"[^>/]*>').explode().drop_nulls()
        tail = block[-200:]

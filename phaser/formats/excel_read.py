"""Reading an Excel sheet as a clean CSV file would hold it, but for cells that must stay typed."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import cache, partial
from itertools import takewhile
from typing import Any, NamedTuple

import polars as pl

from phaser.errors import TableError, listing, suggestion
from phaser.formats.assemble import BAD_ROWS, assemble, without_spare_columns
from phaser.formats.base import Loaded, Request
from phaser.formats.excel_cells import TypedCells
from phaser.formats.excel_scan import NO_MARKS, Marks, Scanner
from phaser.formats.header import (
    Found,
    Record,
    declared_matches,
    distinct_names,
    find_header,
    no_header,
    two_headers,
)
from phaser.formats.source import Source
from phaser.formats.text import empty_file
from phaser.formats.xls_scan import XLS_SIGNATURE, check_xls
from phaser.optional import optional
from phaser.table import Origin
from phaser.table.values import filled_with

_ERRORS = {
    "Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!", "Num": "#NUM!",
    "Ref": "#REF!", "Value": "#VALUE!",
}  # fmt: skip
_TOP_ROWS, _NOTE_ROWS = 100, 10
_HOUR = 3_600_000
_DAY = 24 * _HOUR


class _Sheet(NamedTuple):
    name: str
    # Every cell as text, from the sheet's first row.
    cells: pl.DataFrame
    marks: Marks
    # Gives the same cells as another type.
    load: Callable[[str], Any]


def read_excel(source: Source, request: Request) -> Loaded:
    options = request.options
    name, cells, marks, load = _read_sheet(source, request)
    lines = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
    filled = _filled(cells)
    header = _header(cells, filled, request)
    start = header.line - 1 if options.names and not options.header_row else header.line
    given = list(options.names or header.cells)
    names = distinct_names(given + [""] * (cells.width - len(given)))
    keep = (lines > start) & (filled | (lines - 1).is_in(marks.empty_rows["row"].to_list()))
    footer = min(int(keep.sum()), options.skip_footer)
    rows = int(keep.sum()) - footer
    kept = lines.filter(keep).head(rows)
    if marks.unsolved.height:
        _refuse_unsolved(marks.unsolved, [header.line, *kept])
    columns = cells.filter(keep).head(rows).get_columns()
    typed = TypedCells(lambda dtype: pl.DataFrame(load(dtype))[kept - 1], request.typed)
    columns = typed.restore(columns, names.names)
    columns += [filled_with("", rows)] * (len(names.names) - len(columns))
    frame = pl.DataFrame(
        [cells.alias(name) for name, cells in zip(names.names, columns, strict=True)]
    )
    origin = Origin(repeated=names.repeated, chunk_rows=request.chunk_rows)
    loaded = assemble([frame], kept, BAD_ROWS.to_frame(), origin)
    spares = takewhile(
        lambda name: frame[name].dtype == pl.String, names.names[names.named :][::-1]
    )
    loaded.table = without_spare_columns(loaded.table, list(spares))
    if options.names and len(loaded.table.headers) > len(options.names):
        raise TableError(
            f"names has {len(options.names)} names, but the sheet has "
            f"{len(loaded.table.headers)} columns. Give a name for each.",
            code="no_header",
            line=header.line,
        )
    loaded.notes = {
        "sheet": name,
        "header_line": header.line if start == header.line else None,
        "skipped_lines": lines.filter(filled & (lines < header.line)).to_list(),
    } | ({"footer_rows": footer} if footer else {})
    return loaded


def _header(cells: pl.DataFrame, filled: pl.Series, request: Request) -> Record:
    """The header, or the first row if the options give the names."""
    line = request.options.header_row
    top = _records(cells, filled, (line or 1) - 1)
    if line and not (top and top[0].line == line):
        raise no_header(line)
    if not top:
        raise empty_file()
    found = Found(0) if line or request.options.names else find_header(top, request.declared)
    if found.doubtful:
        raise two_headers(top[0], top[found.position])
    return top[found.position]


def _records(cells: pl.DataFrame, filled: pl.Series, start: int = 0) -> list[Record]:
    at = filled.slice(start).arg_true().head(_TOP_ROWS) + start
    return [Record(i + 1, i + 1, row) for i, row in zip(at, cells[at].iter_rows(), strict=True)]


def _refuse_unsolved(unsolved: pl.DataFrame, lines: list[int]) -> None:
    for row, column in unsolved.filter((pl.col("row") + 1).is_in(lines)).head(1).iter_rows():
        raise TableError(
            f"The formula in row {row + 1}, column {column + 1} was saved without its result. "
            "Open the workbook in a spreadsheet and save it again, or write values instead.",
            code="unreadable",
            line=row + 1,
        )


def _read_sheet(source: Source, request: Request) -> _Sheet:
    fastexcel = optional("fastexcel", "excel")
    with source.open() as stream:
        data = stream.read()
    if not data:
        raise empty_file()
    try:
        marks: Callable[[str], Marks] = lambda _: NO_MARKS  # noqa: E731
        if data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            marks = cache(Scanner(archive, len(data), request.options.max_unpacked_mb).scan)
        elif data.startswith(XLS_SIGNATURE):
            check_xls(data, request.options.max_unpacked_mb)
        book = fastexcel.read_excel(data)

        def load(name: str, dtype: str) -> Any:
            marks(name)  # It refuses a sheet that is too large to load.
            return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

        name = _choose_sheet(book.sheet_names, load, request)
        as_type = partial(load, name)
        return _Sheet(name, _cells(as_type, marks(name)), marks(name), as_type)
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        RuntimeError,
    ) as error:
        reason = str(error).partition("\n")[0]
        raise TableError(
            f"This is not an Excel workbook that can be read: {reason}. If it is text, give it the "
            "extension .csv; otherwise open it in a spreadsheet and save it with no password.",
            code="unreadable",
        ) from None


def _choose_sheet(names: list[str], load: Callable[[str, str], Any], request: Request) -> str:
    if (wanted := request.options.sheet) is not None:
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        if found := (str(wanted) if wanted in names else by_position.get(str(wanted))):
            return found
        raise TableError(
            f"There is no sheet {wanted!r}. The sheets are {listing(names)}."
            + suggestion(str(wanted), names),
            code="no_sheet",
        )
    if not names:
        raise empty_file()
    # A sheet that lacks an optional column fits as well as one that has it.
    required = [keys for keys in request.declared if keys not in request.optional]
    scores = {}
    for name in names if len(names) > 1 else ():
        sheet = load(name, "string")
        if sheet.visible != "visible" or not sheet.width:
            continue
        cells = pl.DataFrame(sheet).fill_null("")
        if top := _records(cells, _filled(cells)):
            matches = max(declared_matches(row, required) for row in top)
            scores[name] = matches, not _is_note(top)
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise TableError(
            f"The data could be in any of the sheets {listing(best)}. Say which with sheet=.",
            code="ambiguous",
        )
    return (best or names)[0]


def _filled(cells: pl.DataFrame) -> pl.Series:
    return cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()


def _is_note(rows: list[Record]) -> bool:
    """Whether a sheet is just a few sentences, as a cover or a "Read me" is."""
    lone = [row.words[0] for row in rows if len(row.words) == 1]
    return len(lone) == len(rows) <= _NOTE_ROWS and any(len(text.split()) > 2 for text in lone)


def _cells(load: Callable[[str], Any], marks: Marks) -> pl.DataFrame:
    """Every cell as text. Read as text alone, numbers are rounded and errors are blank."""
    sheet = load("string")
    if not sheet.width:
        raise empty_file()
    batch, errors = sheet.to_arrow_with_errors()
    frame = pl.DataFrame(batch)
    columns = frame.get_columns()
    first = sheet.selected_columns[0].absolute_index
    for index, numbers in enumerate(pl.DataFrame(load("float"))):
        rounded = (columns[index].cast(pl.Float64, strict=False) != numbers).fill_null(False)
        rounded |= _overlong(columns[index], numbers)
        if rounded.any():
            columns[index] = numbers.cast(pl.String).zip_with(rounded, columns[index])
    dated = frame.select(pl.all().str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2} ").any()).row(0)
    for index, serials in enumerate(pl.DataFrame(load("duration")) if any(dated) else ()):
        if dated[index]:
            elapsed = marks.elapsed.filter(pl.col("column") == first + index)["row"]
            columns[index] = _with_dates(columns[index], serials, elapsed)
    found: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else ():
        kind = re.search(r"Error\((\w+)\)", error.detail)
        row, index = error.offset_position
        found.setdefault(index, {})[row] = _ERRORS.get(kind[1] if kind else "", "#VALUE!")
    # A row of formulas with no results is a row still, to be counted as a footer or refused.
    if marks.unsolved.height:
        rows = marks.unsolved["row"].to_list()
        found.setdefault(0, {}).update(dict.fromkeys(rows, "="))
        beyond = max(max(rows) + 1 - frame.height, 0)
        columns = [column.extend_constant(None, beyond) for column in columns]
    for index, words in found.items():
        rows = sorted(words)
        columns[index].scatter(rows, [words[row] for row in rows])
    return pl.DataFrame([c.alias(str(i)) for i, c in enumerate(columns)]).fill_null("")


def _overlong(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Number cells whose nine decimal places show noise: 9573668.7076 as 9573668.707599999."""
    suspect = text.alias("").str.contains(r"^-?[0-9]{7,}\.[0-9]+$").fill_null(False)
    pairs = zip(text.filter(suspect), numbers.filter(suspect), strict=True)
    # Text that merely looks like a number is not spelt just as the reader would spell it.
    found = [number is not None and cell == f"{number:.9f}".rstrip("0") for cell, number in pairs]
    return suspect.scatter(suspect.arg_true(), found) if found else suspect


def _with_dates(text: pl.Series, serials: pl.Series, elapsed: pl.Series) -> pl.Series:
    """Date cells as they are shown: with no time if none has one, and times with no date."""
    ms = pl.col("serial").dt.total_milliseconds()
    size = ms.abs()
    marked = pl.int_range(pl.len()).is_in(elapsed.to_list())
    is_time = (ms.is_between(0, _DAY, closed="left") | (marked & ms.is_not_null())).fill_null(False)
    is_date = ms.is_not_null() & ~is_time
    clock = pl.concat_str(
        pl.when(ms < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        (size // _HOUR).cast(pl.String).str.zfill(2),
        (size % _HOUR * 1_000_000).cast(pl.Time).dt.to_string(":%M:%S%.f"),
    )
    spelt = pl.col("text")
    no_times = (~is_date | spelt.str.ends_with(" 00:00:00")).all()
    shown = pl.when(is_time).then(clock).when(is_date & no_times).then(spelt.str.head(10))
    cells = pl.DataFrame({"text": text, "serial": serials})
    return cells.select(shown.otherwise(spelt)).to_series()

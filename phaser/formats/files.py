"""Reading and writing a table in whichever format a file has."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast

from phaser import limits
from phaser.errors import PhaserError, TableError, listing
from phaser.formats.base import Format, Loaded, Request
from phaser.formats.csv import CSV, TSV
from phaser.formats.feed_back import restored, unescaped
from phaser.formats.json import JSON, JSON_LINES
from phaser.formats.options import ReadOptions
from phaser.formats.registry import (
    FORMATS,
    GZIP,
    extension_of,
    format_by_extension,
    format_named,
    format_of,
)
from phaser.formats.rejects import ENCODING, ENCODING_MARK
from phaser.formats.rejects_signs import is_rejects_csv, options_for
from phaser.formats.source import Source
from phaser.formats.staging import Staging
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.convert import frame_of

FilePath = str | os.PathLike[str]


def read_table(source: Source, request: Request, feed_back: bool = True) -> Loaded:
    """With `feed_back`, a rejects file gives its rows without what we added to them."""
    options = request.options
    with _unpacked(source, options.max_unpacked_mb) as plain:
        options = options_for(plain, options)
        format = format_named(options.source_format) if options.source_format else format_of(plain)
        try:
            loaded = unescaped(format.read(plain, request._replace(options=options)))
        except TableError as error:
            if error.code == "encoding" and not options.encoding and is_rejects_csv(plain):
                found = error.message.partition(". ")[0]
                error.message = f'{found}. Save the rejects file again as "CSV UTF-8".'
            raise
    check_footer(loaded.notes.get("footer_rows", 0), options.skip_footer)
    loaded = restored(loaded, request.known) if feed_back else loaded
    if request.options.encoding and format.is_text:
        origin = loaded.table.origin
        marked = {**origin.conventions, ENCODING: {"mark": ENCODING_MARK}}
        loaded.table = replace(loaded.table, origin=replace(origin, conventions=marked))
    encoding = {"encoding": options.encoding or "utf-8"} if format.is_text else {}
    loaded.notes = {"format": format.name, **encoding, **loaded.notes}
    return loaded


def check_footer(found: int, wanted: int) -> None:
    """A footer with no rows above it is an empty table. One longer than the file is a mistake."""
    if 0 < found < wanted:
        raise TableError(
            f"skip_footer is {wanted}, but the file has only {found} row{'s' * (found > 1)} below "
            "its header. Give skip_footer= the number of rows at the end that are not data.",
            code="empty_file",
        )


def read_whole(source: Source, request: Request) -> Table:
    """The table, for callers with no way to account for rejected rows."""
    return without_malformed(source, read_table(source, request))


def without_malformed(source: Source, loaded: Loaded) -> Table:
    if loaded.malformed.height:
        line = loaded.table.origin.lines_of(loaded.malformed["row_num"])[0]
        message = f"{source.name}, line {line}: {loaded.malformed['message'][0]}"
        raise TableError(message, code=loaded.malformed["code"][0], line=line)
    return loaded.table


@contextmanager
def _unpacked(source: Source, allowed_mb: int | None) -> Iterator[Source]:
    if source.start(2) != b"\x1f\x8b":
        yield source
        return
    with TemporaryDirectory(prefix="phaser-") as folder:
        path = Path(folder, "unpacked")
        try:
            with source.open() as stream, gzip.open(stream) as packed, path.open("wb") as plain:
                while block := packed.read(2**22):
                    plain.write(block)
                    limits.check_unpacked(plain.tell(), source.size, allowed_mb)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            message = f"This is not a whole gzip file: {error}. Check that it was copied in full."
            raise TableError(message, code="unreadable") from None
        yield replace(source, path=path)


def output_format(path: FilePath, fallback: Format) -> Format:
    """The format that `path` asks for; `fallback` if it has no extension."""
    name = os.fspath(path)
    extension = extension_of(name).lower()
    format = format_by_extension(name) if extension.removesuffix(GZIP) else fallback
    if (
        format is None
        or extension in (".xls", ".xlsm")
        or (extension.endswith(GZIP) and not format.is_text)
    ):
        raise PhaserError(
            f"Cannot write {name!r}. Use one of the extensions "
            f"{listing(f.extensions[0] for f in FORMATS)}, or add .gz to a text format."
        )
    return format


@contextmanager
def _open_for_writing(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as stream:
        if path.suffix.lower() == GZIP:
            with gzip.GzipFile("", "wb", compresslevel=4, fileobj=stream, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream


def write_table(table: Table, path: Path, format: Format) -> None:
    if table.height and not table.headers and format not in (JSON, JSON_LINES):
        raise TableError(
            f"{table.height:,} rows have no columns, which {path.name} cannot show. "
            "Keep at least one.",
            code="no_columns",
        )
    with _open_for_writing(path) as stream:
        format.write(table, stream)


def read_csv(source: Any, delimiter: str | None = None, **options: Any) -> list[dict[str, str]]:
    """The rows of a CSV file as dicts of text. Raises `DataErrorException` for a malformed row.

    >>> import io
    >>> read_csv(io.StringIO("Stock list\\nbin;part\\n007;washer\\n"))
    [{'bin': '007', 'part': 'washer'}]
    """
    file = Source.of(source)
    format = _either(file.name, CSV, TSV).name
    chosen = ReadOptions.of({"source_format": format, "delimiter": delimiter, **options})
    loaded = read_table(file, Request(chosen), feed_back=False)
    rows = without_malformed(file, loaded).records()
    for row, number in zip(rows, chain.from_iterable(loaded.stored_numbers), strict=False):
        row[PHASER_ROW_NUM] = number
    return rows


def save_csv(path: FilePath, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write dicts, or a frame, as CSV. The file appears whole or not at all."""
    save_rows(path, rows, _either(path, CSV, TSV))


def save_json(path: FilePath, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write dicts, or a frame, as a JSON list. The file appears whole or not at all."""
    save_rows(path, rows, _either(path, JSON, JSON_LINES))


def _either(path: FilePath, usual: Format, variant: Format) -> Format:
    return variant if format_by_extension(os.fspath(path)) is variant else usual


def save_rows(path: FilePath, rows: Any, format: Format) -> None:
    with Staging() as staging:
        write_table(Table.bare(frame_of(rows)), staging.path_for(Path(path)), format)
        staging.commit()

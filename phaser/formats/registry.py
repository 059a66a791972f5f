"""The formats, and which one a file has."""

import re
from pathlib import PurePath

from phaser.errors import PhaserError, listing
from phaser.formats.base import Format
from phaser.formats.csv import CSV, TSV
from phaser.formats.excel import EXCEL
from phaser.formats.json import JSON, JSON_LINES
from phaser.formats.parquet import PARQUET
from phaser.formats.source import Source

FORMATS = (CSV, TSV, JSON, JSON_LINES, PARQUET, EXCEL)
GZIP = ".gz"

_BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions}


def extension_of(name: str) -> str:
    """A file name's extension, with the one before it if that is `.gz`."""
    path = PurePath(name)
    inner = PurePath(path.stem).suffix if path.suffix.lower() == GZIP else ""
    return (inner if inner.lower() in _BY_EXTENSION else "") + path.suffix


def format_by_extension(name: str) -> Format | None:
    return _BY_EXTENSION.get(extension_of(name).lower().removesuffix(GZIP))


def format_named(name: str) -> Format:
    wanted = "." + str(name).lower().lstrip(".").replace("excel", "xlsx")
    if wanted not in _BY_EXTENSION:
        raise PhaserError(
            f"{name!r} is not a format. Use one of {listing(f.name for f in FORMATS)}."
        )
    return _BY_EXTENSION[wanted]


def format_of(source: Source) -> Format:
    """By extension; for a source with none that we know, by how it begins."""
    if format := format_by_extension(source.name):
        return format
    start = source.start(256)
    if re.match(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\]]|\{\s*")', start):
        return JSON
    return next((f for f in FORMATS if f.signature and start.startswith(f.signature)), CSV)

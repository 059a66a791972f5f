"""Telling a rejects file from its bytes, however it was saved again, before it is read."""

import gzip
import zlib
from contextlib import suppress
from zipfile import BadZipFile, ZipFile

from phaser import limits
from phaser.formats.base import REASONS
from phaser.formats.options import ReadOptions
from phaser.formats.rejects import ENCODING, ENCODING_MARK
from phaser.formats.source import Source
from phaser.formats.xls_scan import XLS_SIGNATURE

_NAME = REASONS.encode()
_WIDE_NAME = REASONS.encode("utf-16-le")[:-1]
_LOOK = 2**16


def might_be_rejects(source: Source) -> bool:
    """Never false for one that is, and seldom true for one that is not."""
    start = source.start(_LOOK)
    if start.startswith(b"PK\x03\x04"):
        return _sheets_if_marked(source) > 0
    with source.open() as stream, suppress(EOFError, zlib.error, gzip.BadGzipFile):
        if start.startswith(b"\x1f\x8b"):
            with gzip.open(stream) as packed:
                start = packed.read(_LOOK)
        elif start.startswith(b"PAR1"):  # Its names come last.
            stream.seek(max(source.size - 16 * _LOOK, 0))
            start = stream.read()
        elif start.startswith(XLS_SIGNATURE):
            start = stream.read()
    return _NAME in start or _WIDE_NAME in start


def options_for(source: Source, options: ReadOptions) -> ReadOptions:
    """A pipeline's options describe its usual source, not the rejects file that we made of it."""
    start = source.start(_LOOK)
    if start.startswith(b"PK\x03\x04"):
        given = options != ReadOptions()
        return ReadOptions() if given and _sheets_if_marked(source) == 1 else options
    header = start.partition(b"\n")[0]
    if header.startswith((b"{", b"[", b"PAR1")):
        return options
    if _WIDE_NAME in header:
        return ReadOptions(encoding=options.encoding)
    if _NAME not in header:
        return options
    # We write UTF-8. If the mark in it has changed, it was saved again as the source had been.
    saved_again = ENCODING.encode() in start and ENCODING_MARK.encode() not in start
    return ReadOptions(encoding=options.encoding if saved_again else None)


def is_rejects_csv(source: Source) -> bool:
    return _NAME in source.start(_LOOK).partition(b"\n")[0]


def is_emptied(source: Source) -> bool:
    """Whether it is a rejects file with nothing left but its header."""
    header, _, rest = source.start(_LOOK).partition(b"\n")
    return _NAME in header and source.size <= _LOOK and not rest.strip(b",; \t\r\n")


def _sheets_if_marked(source: Source) -> int:
    """How many sheets a workbook has, or 0 if it lacks our column's name."""
    damage = BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError
    with suppress(*damage), source.open() as stream, ZipFile(stream) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".xml")]
        sheets = [name for name in names if "/worksheets/" in name.lower()]
        shared = [name for name in names if "sharedstrings" in name.lower()]
        for name in [*shared, *sheets]:
            # A header's text is at the top of its sheet, or anywhere among the shared texts.
            most = limits.UNPACKED_BYTES if name in shared else 4 * _LOOK
            with archive.open(name) as part:
                text = b""
                while part.tell() < most and (block := part.read(4 * _LOOK)):
                    if _NAME in (text := text[-len(_NAME) :] + block):
                        return len(sheets)
    return 0

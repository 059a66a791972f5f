"""Bytes to text: UTF-8 or the encoding given, and no guessing."""

import codecs
from typing import BinaryIO

from phaser.errors import TableError
from phaser.formats.source import Source

_ADVICE = (
    'Give the encoding: encoding="cp1252" for Excel\'s plain CSV, '
    'or encoding="utf-16" for its Unicode text.'
)
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or Excel workbook",
    b"\xd0\xcf\x11\xe0": "an older Excel workbook (.xls)",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF document",
}


def open_utf8(source: Source, encoding: str | None) -> BinaryIO:
    """The source as UTF-8 bytes, past any byte order mark. Readers decode what they read."""
    if encoding and not source.decoded and not codecs.lookup(encoding).name.startswith("utf-8"):
        if source.start(3) == codecs.BOM_UTF8:
            raise TableError(
                f"The encoding given is {encoding}, but line 1 starts with the mark of utf-8 text. "
                "Leave out encoding=.",
                code="encoding",
                line=1,
            )
        with source.open() as stream:
            text = decode(stream.read(), encoding)
        source = Source(source.name, data=text.encode(errors="surrogatepass"))
    start = source.start(1024)
    _refuse_binary(start)
    stream = source.open()
    stream.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
    return stream


def decode(data: bytes, encoding: str = "utf-8", first_line: int = 1) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        start, end = getattr(error, "start", 0), getattr(error, "end", 1)
        line = first_line + line_breaks(data[:start].decode(encoding, errors="replace"))
        found = data[start:end].hex(" ")
        raise TableError(
            f"The file is not {encoding} text: line {line} has the bytes {found}. {_ADVICE}",
            code="encoding",
            line=line,
        ) from None


def line_breaks(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _refuse_binary(start: bytes) -> None:
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise TableError(
                f"This is a binary file, not text: line 1 begins as {kind} does. "
                "Give it the right extension, or save it as CSV.",
                code="binary_file",
                line=1,
            )
    if (nul := start.find(b"\0")) < 0:
        return
    # Fixed-width exports pad cells with NUL, but not their header.
    before = start[:nul].decode("latin-1")
    if not line_breaks(before.lstrip("\r\n")) or start.count(b"\0") > max(len(start) // 4, 8):
        line = 1 + line_breaks(before)
        raise TableError(
            f"This is a binary file, or text that is not utf-8: line {line} has NUL bytes. "
            + _ADVICE,
            code="binary_file",
            line=line,
        )


def empty_file() -> TableError:
    return TableError(
        "The file is empty: line 1 should hold a header or a record. Try saving it again.",
        code="empty_file",
        line=1,
    )

"""Bytes to text: UTF-8 or the encoding given, and no guessing."""

import codecs
from contextlib import ExitStack
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import BinaryIO

from phaser.errors import TableError
from phaser.formats.source import Source

_ADVICE = (
    'Give the encoding: encoding="cp1252" for Excel\'s plain CSV, '
    'or encoding="utf-16" for its Unicode text.'
)
_BLOCK = 2**20
# The marks of UTF-32 come first, since one of them begins as one of UTF-16 does.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or Excel workbook",
    b"\xd0\xcf\x11\xe0": "an older Excel workbook (.xls)",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF document",
}


def open_utf8(source: Source, encoding: str | None) -> BinaryIO:
    """The source as UTF-8 bytes, past any byte order mark. Readers decode what they read."""
    given = "utf-8" if source.decoded else codecs.lookup(encoding or "utf-8").name
    _refuse_other_mark(source.start(4), given)
    if not given.startswith("utf-8"):
        stream = _transcoded(source, encoding or given)
    else:
        stream = source.open()
    with ExitStack() as on_failure:
        on_failure.enter_context(stream)
        start = stream.read(1024)
        _refuse_binary(start)
        on_failure.pop_all()
    stream.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
    return stream


def _refuse_other_mark(start: bytes, given: str) -> None:
    marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    if marked and not given.startswith(marked):
        advice = "Leave out encoding=." if marked == "utf-8" else f'Give encoding="{marked}".'
        raise TableError(
            f"The file is being read as {given}, but line 1 starts with the mark of {marked} "
            f"text. {advice}",
            code="encoding",
            line=1,
        )


def _transcoded(source: Source, encoding: str) -> BinaryIO:
    """A temporary file, which is gone once it is closed."""
    decoder = codecs.getincrementaldecoder(encoding)()
    with source.open() as stream, ExitStack() as on_failure:
        copy = on_failure.enter_context(TemporaryFile(prefix="phaser-"))
        line, last = 1, ""
        for block in chain(iter(partial(stream.read, _BLOCK), b""), [b""]):
            state = decoder.getstate()
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                # The error counts from the bytes that the decoder was holding back.
                decoder.errors = "replace"
                decoder.setstate((b"", state[1]))
                start = getattr(error, "start", 0)
                before = decoder.decode((state[0] + block)[:start]) if start else ""
                line += line_breaks(last + before) - line_breaks(last)
                raise _undecodable(error, encoding, line) from None
            line += line_breaks(last + text) - line_breaks(last)
            last = text[-1:] or last
            copy.write(text.encode(errors="surrogatepass"))
        copy.seek(0)
        on_failure.pop_all()
    return copy


def decode(data: bytes, encoding: str = "utf-8", first_line: int = 1) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(encoding, errors="replace")
        raise _undecodable(error, encoding, first_line + line_breaks(before)) from None


def _undecodable(error: UnicodeError, encoding: str, line: int) -> TableError:
    if isinstance(error, UnicodeDecodeError):
        found = f"has the bytes {error.object[error.start : error.end].hex(' ')}"
    else:
        found = "has no byte order mark"
    return TableError(
        f"The file is not {encoding} text: line {line} {found}. {_ADVICE}",
        code="encoding",
        line=line,
    )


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

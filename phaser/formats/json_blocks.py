"""A JSON file in blocks, each read in the quickest way that is proven right for it."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import BinaryIO, NamedTuple

import polars as pl

from phaser import limits
from phaser.formats.json_bulk import flat_frame, records_in
from phaser.formats.json_records import Reader, refuse_wrapper
from phaser.formats.text import empty_file
from phaser.table.records import Record

_SPACE = b" \t\r\n"
_SMALL_BYTES, _OBJECT_BYTES, _LARGE_BYTES = 2**14, 2**18, 2**22
_ROOM_TO_LOOK_AHEAD = 2**10


class Batch(NamedTuple):
    rows: list[Record] | pl.DataFrame
    lines: pl.Series
    keys: list[str]
    # How many values the records have, and how many bytes they took.
    filled: int
    size: int
    # Line, text, problem, and how many of `rows` come before it.
    bad: Sequence[tuple[int, str, str, int]] = ()

    @classmethod
    def of(cls, records: list[Record], lines: list[int], size: int) -> "Batch":
        keys = list(dict.fromkeys(chain.from_iterable(records)))
        return cls(records, pl.Series(lines, dtype=pl.UInt32), keys, sum(map(len, records)), size)


class Blocks:
    """One pass over `stream` from `top`. Several may share the stream."""

    def __init__(self, stream: BinaryIO, top: int, by_line: bool, most_bytes: int) -> None:
        self._stream, self._offset = stream, top
        self._line, self._column = 1, 0
        self._by_line, self._listed = by_line, False
        self._most = min(most_bytes, _LARGE_BYTES)
        self._least = min(most_bytes, _SMALL_BYTES)
        stream.seek(top)
        self._old_mac = not any(b"\n" in data for data in iter(partial(stream.read, 2**16), b""))
        # What the blocks so far suggest of the next one.
        self._gap = ""
        self._schema: dict[str, pl.DataType] = {}
        self._indented = False

    def __iter__(self) -> Iterator[Batch]:
        top = self._offset
        first = self._skip_space()
        if not first and not self._by_line:
            raise empty_file()
        if first == b"[":
            self._by_line, self._listed = False, True
            self._advance(first)
            if self._skip_space() == b"]":
                return self._close_empty_list()
        elif self._by_line and not re.match(r"\{\s*\n", self._text(36)[:9]):
            self._offset, self._line, self._column = top, 1, 0
        else:
            self._by_line = False
        yield from self._batches() if self._listed or self._by_line else self._sequence()

    def expect(self, schema: dict[str, pl.DataType]) -> None:
        """Give the types that the last batch turned out to have."""
        known = self._schema
        self._schema = {k: known.get(k, t) if t == pl.Null else t for k, t in schema.items()}

    def _sequence(self) -> Iterator[Batch]:
        count, lone = 0, None
        for batch in self._batches():
            count += len(batch.rows) + len(batch.bad)
            if count == 1 and isinstance(batch.rows, list) and batch.rows:
                lone = batch.rows[0], batch.lines[0]
            yield batch
        if count == 1 and lone:
            refuse_wrapper(*lone)

    def _batches(self) -> Iterator[Batch]:
        """Blocks grow while they are sound, so a bad record slows only those near it."""
        size, ended = self._least, False
        while not ended:
            if batch := self._in_bulk(size):
                # Python's objects are quicker to make while they fit the processor's cache.
                most = _OBJECT_BYTES if isinstance(batch.rows, list) else _LARGE_BYTES
                size = min(2 * size, most, self._most)
            elif size > self._least:
                size = max(size // 4, self._least)
                continue
            else:
                batch, ended = self._carefully()
            yield batch

    def _in_bulk(self, size: int) -> Batch | None:
        gap = self._gap
        data = self._read(size) if gap else b""
        if not data.startswith(b"{"):
            return None
        edge = f"}}{gap}{{".encode()
        # Within one line, the first key helps to tell records from the objects inside them.
        key = b"" if "\n" in gap else data[1 : data.find(b":")]
        if (end := data.rfind(edge + key)) < 0 and (end := data.rfind(edge)) < 0:
            return None
        data = data[: end + 1]
        frame = flat_frame(data, gap, self._schema, self._indented)
        if frame is not None:
            step = gap.count("\n") + self._indented * (frame.width + 1)
            lines = pl.int_range(frame.height, dtype=pl.UInt32, eager=True) * step + self._line
            batch = Batch(frame, lines, frame.columns, frame.height * frame.width, len(data))
            self._advance(data, step * frame.height - gap.count("\n"))
        else:
            found = records_in(data, gap, self._line)
            breaks = data.count(b"\n")
            if not found or (self._by_line and breaks >= len(found[0])):
                return None
            self._indented = breaks > len(found[0]) * gap.count("\n")
            batch = Batch.of(*found, len(data))
            self._advance(data, breaks)
        self._advance(gap.encode())
        return batch

    def _carefully(self) -> tuple[Batch, bool]:
        size = self._least
        while True:
            data = self._read(size)
            last = len(data) < size
            text = codecs.getincrementaldecoder("utf-8")().decode(data, last)
            reader = Reader(text, self._line, self._column, last)
            whole = reader.read_list if self._listed else reader.read_sequence
            if (taken := reader.read_lines() if self._by_line else whole()) or last:
                break
            if len(text) > limits.ROW_BYTES + _ROOM_TO_LOOK_AHEAD:
                raise limits.cell_too_large(self._line)
            size *= 2
        self._gap = reader.gap
        self._advance(data := text[:taken].encode())
        return Batch.of(reader.records, reader.lines, len(data))._replace(bad=reader.bad), last

    def _close_empty_list(self) -> None:
        self._advance(b"]")
        if self._skip_space():
            reader = Reader(self._text(128), self._line, self._column)
            raise reader.invalid(json.JSONDecodeError("Text follows the list", reader.text, 0))

    def _read(self, size: int) -> bytes:
        self._stream.seek(self._offset)
        data = self._stream.read(size)
        return data.replace(b"\r", b"\n") if self._old_mac else data

    def _text(self, size: int) -> str:
        return codecs.getincrementaldecoder("utf-8")().decode(self._read(size))

    def _skip_space(self) -> bytes:
        """Gives the next byte, if there is one."""
        while data := self._read(self._least):
            rest = data.lstrip(_SPACE)
            self._advance(data[: len(data) - len(rest)])
            if rest:
                return rest[:1]
        return b""

    def _advance(self, data: bytes, breaks: int | None = None) -> None:
        breaks = data.count(b"\n") if breaks is None else breaks
        self._offset += len(data)
        self._line += breaks
        tail = data[data.rfind(b"\n") + 1 :]
        width = len(tail if tail.isascii() else tail.decode())
        self._column = width if breaks else self._column + width

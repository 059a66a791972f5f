"""Reading JSON records: a list of them, or one after another."""

import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import Any

import polars as pl

from phaser import limits
from phaser.errors import TableError, listing
from phaser.formats.assemble import BAD_ROWS, assemble
from phaser.formats.base import RAW_TEXT, Loaded, Request
from phaser.formats.header import name_for_nameless
from phaser.formats.source import Source
from phaser.formats.text import decode, empty_file, open_utf8
from phaser.table import Origin
from phaser.table.convert import frame_of
from phaser.table.records import Record

_SPACE = re.compile(r"[ \t\r\n]*")
_SEPARATOR = re.compile(r"[ \t\r\n]*([,\]]?)[ \t\r\n]*")
_NOT_NESTING = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\[\]{}"]++')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_FLOAT_DIGITS = 17
_SMALLEST = sys.float_info.min


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.records: list[Record] = []
        self.lines: list[int] = []
        self.bad: list[tuple[int, str, str, int]] = []
        self._repeated: list[str] = []
        self.line, self._counted = 1, 0
        self._decode = json.JSONDecoder(
            object_pairs_hook=self._object, parse_float=_number
        ).raw_decode

    def _object(self, pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        if len(record) < len(pairs):
            self._repeated += [key for key, n in Counter(key for key, _ in pairs).items() if n > 1]
        return record

    def line_at(self, position: int) -> int:
        self.line += self.text.count("\n", self._counted, position)
        self._counted = position
        return self.line

    def skip_space(self, position: int) -> int:
        return _SPACE.match(self.text, position).end()  # type: ignore[union-attr]

    def take(self, text: str, start: int, line: int) -> int:
        """Read the record at `start`, and return where it ends."""
        self._repeated.clear()
        try:
            record, end = self._decode(text, start)
        except RecursionError:
            raise _too_deep(line) from None
        if end - start > 2 * limits.JSON_DEPTH:
            _check_size(text[start:end], record, line)
        if not isinstance(record, dict):
            self._refuse(line, text[start:end], "Expected a record, in braces.")
        elif self._repeated:
            problem = f"The record has {listing(self._repeated)} more than once. Keep one."
            self._refuse(line, text[start:end], problem)
        elif _SURROGATE.search(text, start, end) and not _is_text(record):
            problem = "The record has half of a character (a lone \\ud800 to \\udfff). Remove it."
            self._refuse(line, text[start:end], problem)
        else:
            self.records.append(record)
            self.lines.append(line)
        return end

    def _refuse(self, line: int, text: str, problem: str) -> None:
        self.bad.append((line, text, problem, len(self.records)))

    def read_list(self, start: int) -> None:
        text = self.text
        position = self.skip_space(start + 1)
        closed = text.startswith("]", position)
        position = self.skip_space(position + closed)
        while not closed:
            after = _SEPARATOR.match(text, self.take(text, position, self.line_at(position)))
            assert after
            position, closed = after.end(), after[1] == "]"
            if after[1] == "," and text.startswith("]", position):
                raise json.JSONDecodeError("A comma follows the last record", text, after.start(1))
            if not after[1]:
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
        if position < len(text):
            raise json.JSONDecodeError("Text follows the list", text, position)

    def read_sequence(self, position: int) -> None:
        while position < len(self.text):
            position = self.skip_space(self.take(self.text, position, self.line_at(position)))

    def read_lines(self) -> None:
        """One record a line, so that a broken line costs only itself."""
        for line, text in enumerate(self.text.split("\n"), 1):
            if text := text.strip(" \t\r"):
                kept = len(self.records), len(self.bad)
                try:
                    if (end := self.take(text, 0, line)) < len(text):
                        raise json.JSONDecodeError("Text follows the record", text, end)
                except ValueError as error:
                    del self.records[kept[0] :], self.lines[kept[0] :], self.bad[kept[1] :]
                    self._refuse(line, text, f"This is not JSON: {_reason(error)}.")


def read_json(source: Source, request: Request, by_line: bool = False) -> Loaded:
    with open_utf8(source, request.options.encoding) as stream:
        text = decode(stream.read())
    reader = _Reader(text if "\n" in text else text.replace("\r", "\n"))
    start = reader.skip_space(0)
    if start == len(text) and not by_line:
        raise empty_file()
    try:
        if text.startswith("[", start):
            reader.read_list(start)
        elif by_line and not re.match(r"\{\s*\n", text[start : start + 9]):
            reader.read_lines()
        else:
            reader.read_sequence(start)
            _refuse_wrapper(reader)
    except ValueError as error:
        line = getattr(error, "lineno", reader.line)
        message = (
            f"The file is not valid JSON on line {line}: {_reason(error)}. "
            "Correct it there; JSON allows no comments, single quotes or trailing commas."
        )
        raise TableError(message, code="invalid_json", line=line) from None
    return _loaded(reader, request)


def record_in(text: str) -> Record | None:
    """The record that `text` holds, if it holds just that."""
    reader = _Reader(text)
    try:
        reader.read_sequence(reader.skip_space(0))
    except ValueError:
        return None
    return reader.records[0] if len(reader.records) == 1 and not reader.bad else None


def _loaded(reader: _Reader, request: Request) -> Loaded:
    records = reader.records
    keys = set().union(*records)
    limits.check_column_count(len(keys))
    if "" in keys:
        name = name_for_nameless(list(dict.fromkeys(chain.from_iterable(records))))
        records = [{key or name: value for key, value in record.items()} for record in records]
    limits.check_density(
        len(records), len(keys), sum(map(len, records)), "Use the same keys in every record."
    )
    bad = pl.DataFrame(reader.bad, schema={**BAD_ROWS, "before": pl.UInt32}, orient="row")
    lines = pl.Series(reader.lines, dtype=pl.UInt32)
    conventions = {RAW_TEXT: {"format": "json"}} if reader.bad else {}
    origin = Origin(conventions=conventions, chunk_rows=request.chunk_rows)
    loaded = assemble([frame_of(records)], lines, bad, origin)
    loaded.table = replace(loaded.table, open_headers=not records)
    return loaded


def _refuse_wrapper(reader: _Reader) -> None:
    """A lone object may be one record, but not if it holds the records, or whole columns."""
    if len(reader.records) != 1 or reader.bad:
        return
    [record] = reader.records
    nested = [key for key, value in record.items() if isinstance(value, list | dict)]
    holders = nested if len(nested) == len(record) else [k for k in nested if _has_rows(record[k])]
    if holders:
        raise TableError(
            f"Expected a list of records, but line {reader.lines[0]} starts an object that has its "
            f"data under {listing(holders)}. Save a list of records, or override Pipeline.load to "
            "return one. If the object is itself the one record, put it in square brackets.",
            code="not_records",
            line=reader.lines[0],
        )


def _has_rows(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_rows, value.values()))
    return isinstance(value, list) and all(isinstance(item, dict | list) for item in value)


def _is_text(record: Record) -> bool:
    try:
        json.dumps(record, ensure_ascii=False, default=str).encode()
    except UnicodeEncodeError:
        return False
    return True


def _number(text: str) -> float | Decimal:
    """A float, unless that would lose digits, overflow or become zero."""
    number = float(text)
    in_range = _SMALLEST <= abs(number) < math.inf
    if len(text) <= _FLOAT_DIGITS and in_range:
        return number
    try:
        exact = Decimal(text)
    except ArithmeticError:
        raise ValueError(text) from None
    digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    fits = in_range or not exact or repr(number) == text
    return number if len(digits) <= _FLOAT_DIGITS and fits else exact


def _check_size(raw: str, record: Any, line: int) -> None:
    if len(raw) > limits.CELL_BYTES:
        cells = record.values() if isinstance(record, dict) else [record]
        if len(raw) > limits.ROW_BYTES or any(len(str(cell)) > limits.CELL_BYTES for cell in cells):
            raise limits.cell_too_large(line)
    if (
        raw.count("[") + raw.count("{") > limits.JSON_DEPTH
        and max(_depths(raw)) > limits.JSON_DEPTH
    ):
        raise _too_deep(line)


def _depths(raw: str) -> Iterator[int]:
    yield (depth := 0)
    for bracket in _NOT_NESTING.sub("", raw):
        yield (depth := depth + (1 if bracket in "[{" else -1))


def _too_deep(line: int) -> TableError:
    return limits.past_limit(
        f"The record on line {line} is nested too deeply",
        f"{limits.JSON_DEPTH} levels",
        "Flatten it before you import it.",
        line,
    )


def _reason(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        found = error.doc[error.pos : error.pos + 20]
        return f"{error.msg} at column {error.colno}, found {repr(found) if found else 'the end'}"
    return "a number has too many digits"

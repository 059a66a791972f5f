"""JSON, one record at a time. This defines what a file means; `json_bulk` must agree with it."""

import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from phaser import limits
from phaser.errors import TableError, listing
from phaser.table.records import Record

_SPACE = re.compile(r"[ \t\r\n]*")
_SEPARATOR = re.compile(r"[ \t\r\n]*([,\]]?)[ \t\r\n]*")
_NOT_NESTING = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\[\]{}"]++')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_FLOAT_DIGITS = 17
_SMALLEST = sys.float_info.min
# What lies this near the end of a block may read differently once more follows.
_MARGIN = 32


class Reader:
    """Reads the whole records of `text`, which begins at `line` and after `column` characters.

    Each way of reading returns how much of the text it took.
    """

    def __init__(self, text: str, line: int = 1, column: int = 0, last: bool = True) -> None:
        self.text = text
        self.records: list[Record] = []
        self.lines: list[int] = []
        self.bad: list[tuple[int, str, str, int]] = []
        # What last stood between two records.
        self.gap = ""
        self._first_line, self._column = line, column
        self._settled = len(text) if last else len(text) - _MARGIN
        self._last = last
        self._repeated: list[str] = []
        self._line, self._counted = line, 0
        self._decode = json.JSONDecoder(
            object_pairs_hook=self._object, parse_float=number_of
        ).raw_decode

    def _object(self, pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        if len(record) < len(pairs):
            self._repeated += [key for key, n in Counter(key for key, _ in pairs).items() if n > 1]
        return record

    def _line_at(self, position: int) -> int:
        self._line += self.text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def _take(self, text: str, start: int, line: int) -> int:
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

    def _forget(self, records: int, bad: int) -> None:
        del self.records[records:], self.lines[records:], self.bad[bad:]

    def read_list(self) -> int:
        """From a record of a list, to the closing bracket."""
        return self._read(listed=True)

    def read_sequence(self) -> int:
        return self._read(listed=False)

    def _read(self, listed: bool) -> int:
        position, ended = 0, not (listed or self.text)
        while not ended:
            kept = len(self.records), len(self.bad)
            try:
                end = self._take(self.text, position, self._line_at(position))
                after = (_SEPARATOR if listed else _SPACE).match(self.text, end)
                assert after
                if after.end() > self._settled:
                    self._forget(*kept)
                    break
                ended = self._closes_list(after) if listed else after.end() == len(self.text)
            except ValueError as error:
                if self._is_cut_short(error):
                    break
                raise self.invalid(error) from None
            position, self.gap = after.end(), after[0]
        return position

    def _closes_list(self, after: re.Match[str]) -> bool:
        text, position = self.text, after.end()
        if after[1] == "," and text.startswith("]", position):
            raise json.JSONDecodeError("A comma follows the last record", text, after.start(1))
        if not after[1]:
            raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
        if after[1] == "]" and position < len(text):
            raise json.JSONDecodeError("Text follows the list", text, position)
        return after[1] == "]"

    def _is_cut_short(self, error: ValueError) -> bool:
        if self._last:
            return False
        if isinstance(error, json.JSONDecodeError):
            return error.pos > self._settled or error.msg.startswith("Unterminated")
        return self.text[-1] in "0123456789.eE+-"

    def invalid(self, error: ValueError) -> TableError:
        line, column = self._line, 0
        if isinstance(error, json.JSONDecodeError):
            line = self._first_line + error.lineno - 1
            column = self._column if error.lineno == 1 else 0
        return TableError(
            f"The file is not valid JSON on line {line}: {_reason(error, column)}. "
            "Correct it there; JSON allows no comments, single quotes or trailing commas.",
            code="invalid_json",
            line=line,
        )

    def read_lines(self) -> int:
        """One record a line, so that a broken line costs only itself."""
        taken = len(self.text) if self._last else self.text.rfind("\n") + 1
        self.gap = "\r\n" if self.text.endswith("\r\n", 0, taken) else "\n"
        for line, text in enumerate(self.text[:taken].split("\n"), self._first_line):
            if len(text) > limits.ROW_BYTES:
                raise limits.cell_too_large(line)
            if text := text.strip(" \t\r"):
                kept = len(self.records), len(self.bad)
                try:
                    if (end := self._take(text, 0, line)) < len(text):
                        raise json.JSONDecodeError("Text follows the record", text, end)
                except ValueError as error:
                    self._forget(*kept)
                    self._refuse(line, text, f"This is not JSON: {_reason(error)}.")
        return taken


def record_in(text: str) -> Record | None:
    """The record that `text` holds, if it holds just that."""
    reader = Reader(text.lstrip(" \t\r\n"))
    try:
        reader.read_sequence()
    except TableError as error:
        if error.code == "limit":
            raise
        return None
    return reader.records[0] if len(reader.records) == 1 and not reader.bad else None


def refuse_wrapper(record: Record, line: int) -> None:
    """A lone object may be one record, but not if it holds the records, or whole columns."""
    nested = [key for key, value in record.items() if isinstance(value, list | dict)]
    holders = nested if len(nested) == len(record) else [k for k in nested if _has_rows(record[k])]
    if holders:
        raise TableError(
            f"Expected a list of records, but line {line} starts an object that has its "
            f"data under {listing(holders)}. Save a list of records, or override Pipeline.load to "
            "return one. If the object is itself the one record, put it in square brackets.",
            code="not_records",
            line=line,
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


def number_of(text: str) -> float | Decimal:
    """A float, unless that would lose digits, overflow or become zero."""
    number = float(text)
    in_range = _SMALLEST <= abs(number) < math.inf
    if in_range and (len(text) <= _FLOAT_DIGITS or repr(number) == text):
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


def _reason(error: ValueError, before: int = 0) -> str:
    if isinstance(error, json.JSONDecodeError):
        found = error.doc[error.pos : error.pos + 20]
        column = before + error.colno
        return f"{error.msg} at column {column}, found {repr(found) if found else 'the end'}"
    return "a number has too many digits"

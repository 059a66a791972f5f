"""Finding the header below title, export and comment lines, in a CSV file or a sheet.

Taking a header for a title would lose a row and misname every column. So a line is skipped only
on evidence, and where the evidence points both ways the user is asked.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from phaser import limits
from phaser.errors import TableError
from phaser.table.names import header_key
from phaser.table.text import WHITESPACE

_DEEPEST = 60
_ROWS_COMPARED, _COLUMNS_COMPARED = 20, 100
_DATA = re.compile(r"[-+($€£ ]*[0-9][-+0-9.,:/T %)]*")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_DATE = re.compile(r"[0-9]+[-./][0-9]+[-./][0-9]")
_MISSING = re.compile(r"#?n/?a|null|none|nan|[-?.]+|#[a-z/0]+[!?]", re.IGNORECASE)


@dataclass
class Record:
    """A row near the top of a file that is not blank."""

    line: int
    last_line: int
    cells: Sequence[str]
    # A space follows each separator, as it does in a sentence.
    spaced: bool = False
    # It starts with a quote, so a `#` after that is text.
    quoted: bool = False

    @cached_property
    def words(self) -> list[str]:
        """The cells that are not empty."""
        return [word for cell in self.cells if (word := cell.strip())]

    @cached_property
    def has_data(self) -> bool:
        """Whether it has numbers or dates, other than years, which often name columns."""
        return _is_data(self.cells[0]) or any(
            _is_data(word) and not _YEAR.fullmatch(word) for word in self.words
        )

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#") and not self.quoted


class Found(NamedTuple):
    position: int
    # The first record could be the header just as well.
    doubtful: bool = False


class _Title(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


def declared_matches(record: Record, declared: Sequence[Collection[str]]) -> int:
    keys = set(map(header_key, record.cells)) if declared else set()
    return sum(not keys.isdisjoint(column) for column in declared)


def find_header(records: Sequence[Record], declared: Sequence[Collection[str]]) -> Found:
    if declared_matches(records[0], declared) == len(declared) > 1:
        return Found(0)
    scores = [declared_matches(record, declared) for record in records[:_DEEPEST]]
    by_shape = _by_shape(records)
    if not (best := max(scores)):
        return by_shape
    widths = [len(record.words) for record in records]
    index = max((i for i, score in enumerate(scores) if score == best), key=widths.__getitem__)
    if scores[by_shape.position] == best:
        # "Name,Ann" above the table matches a column as well as the header does.
        label = widths[0] == 2 < widths[index] and records[0].cells[0].strip()
        if label and not by_shape.position and not records[index].has_data:
            return Found(index, doubtful=True)
        return Found(0 if by_shape.doubtful and scores[0] == best else by_shape.position)
    # One matching cell further down may be data under a header that lacks the column.
    stray = best == 1 and index > by_shape.position and widths[index] <= widths[by_shape.position]
    return by_shape if stray and max(widths) > 1 else Found(index)


def two_headers(first: Record, second: Record) -> TableError:
    return TableError(
        f"The header could be on line {first.line}, or on line {second.line} below a title. "
        f"Say which with header_row={first.line} or header_row={second.line}.",
        code="ambiguous",
        line=first.line,
    )


def no_header(line: int) -> TableError:
    return TableError(
        f"header_row is {line}, but the file has nothing on that line. Lines count from 1.",
        code="no_header",
        line=line,
    )


def _by_shape(records: Sequence[Record]) -> Found:
    """The first row with only titles above it that is not a title itself."""
    found = Found(0)
    for index in range(1, min(len(records), _DEEPEST)):
        candidate = _Candidate(records, index)
        if candidate.row.is_comment and records[0].is_comment and not candidate.ends_comments:
            continue
        verdict = candidate.verdict()
        if verdict == _Title.YES or (verdict == _Title.MAYBE and not found.position):
            found = Found(index, doubtful=verdict == _Title.MAYBE)
        if _ends_the_search(records[index - 1], candidate.row):
            break
    first, between, header = records[0], records[1 : found.position], records[found.position]
    # What would be skipped has a header and rows of its own, and is as wide as the table.
    is_table = not first.has_data and any(record.has_data for record in between)
    if is_table and len(first.words) >= len(header.words) > 1:
        return Found(found.position, doubtful=True)
    return found


def _ends_the_search(above: Record, row: Record) -> bool:
    """Two full rows of one width, the second with data, are a table if they are wide enough."""
    return 2 < len(row.words) <= len(above.words) and row.has_data and not above.is_comment


class _Candidate:
    """A row that is the header if every row above it is a title."""

    def __init__(self, records: Sequence[Record], index: int) -> None:
        self.row = records[index]
        self._above = records[:index]
        self._below = records[index + 1 : index + 1 + _ROWS_COMPARED]
        # Not in a file that has a blank line after every row.
        self._set_apart = self.row.line > self._above[-1].last_line + 1 and not (
            self._below and self._below[0].line > self.row.last_line + 1
        )

    def verdict(self) -> _Title:
        verdicts = []
        for line in self._above:
            verdicts.append(self._judge(line))
            if verdicts[-1] == _Title.NO:
                return _Title.NO
        # Among sure titles, a doubtful line is one more, unless it is right above the table.
        if _Title.YES in verdicts and (self.heads or verdicts[-1] == _Title.YES):
            return _Title.YES
        return min(verdicts)

    @cached_property
    def heads(self) -> bool:
        """Whether it has words where the rows below have numbers or dates."""
        row = self.row
        rows = [other.cells for other in self._below if len(other.cells) >= len(row.words)]
        if 2 * len(rows) <= len(self._below) or row.has_data:
            return False
        return any(
            name.strip()
            and not (_is_data(name) or _MISSING.fullmatch(name.strip()))
            and 2 * sum(i < len(cells) and _is_data(cells[i]) for cells in rows) > len(rows)
            for i, name in enumerate(row.cells[:_COLUMNS_COMPARED])
        )

    @property
    def ends_comments(self) -> bool:
        """Whether a comment among comments is shaped as the header of the rows below it."""
        row, below = self.row, self._below
        return self.heads or (
            bool(below)
            and not (below[0].is_comment or row.spaced)
            and 1 < len(row.words) == len(below[0].cells)
        )

    def _judge(self, line: Record) -> _Title:
        row = self.row
        if line.is_comment and not row.is_comment and not row.has_data:
            remark = line.cells[0].startswith("# ") and len(line.cells) != len(row.cells)
            if remark or (line.spaced and not row.spaced):
                return _Title.YES
        if not line.words:  # An empty row, in a file that quotes every cell.
            return _Title.YES if row.words and not row.has_data else _Title.NO
        if len(line.words) > 1:
            return self._judge_cells(line)
        if len(row.words) > 1:
            return self._judge_lone(line)
        if (
            line.is_comment
            and line.cells[0].startswith("# ")
            and not (row.is_comment or row.has_data)
        ):
            sure = self.heads or len(self._above) > 1 or ": " in line.cells[0]
            return _Title.YES if sure else _Title.MAYBE
        return _Title.MAYBE if self._set_apart and self.heads else _Title.NO

    def _judge_lone(self, line: Record) -> _Title:
        """A line of one cell: a title, a header with nameless columns, or one column's header."""
        row, below = self.row, self._below
        if _is_data(row.cells[0]):
            return _Title.NO
        phrase = len(line.words[0].split()) > 1
        if self._set_apart or line.is_comment:
            like_values = row.has_data or (row.spaced and not self.heads)
            return _Title.MAYBE if like_values and not phrase else _Title.YES
        if row.has_data:
            return _Title.MAYBE if phrase and len(row.cells) > 2 else _Title.NO
        if len(line.cells) == len(row.cells) == 2 and not line.cells[0].strip():
            return _Title.NO  # An index and one column, as pandas writes them.
        if self.heads:
            return _Title.YES
        if 2 * sum(len(other.words) > 1 for other in below) <= len(below) and (
            below or len(self._above) > 1
        ):
            return _Title.NO
        if len(line.cells) == 1 and row.spaced:  # "Smith, John"
            return _Title.MAYBE if phrase else _Title.NO
        if len(line.cells) == 1 or phrase:
            return _Title.YES
        return _Title.MAYBE if len(row.cells) > 2 else _Title.NO

    def _judge_cells(self, line: Record) -> _Title:
        """A line of several cells: a label and its value, a sentence, or the header after all."""
        row = self.row
        narrower = len(line.words) < len(row.words)
        labelled = line.words[0].endswith(":") or any(map(_DATE.match, line.words[1:2]))
        if not self.heads:
            plain_table = narrower and not row.has_data and self._below
            return _Title.YES if plain_table and (labelled or self._set_apart) else _Title.NO
        if sum((self._set_apart, narrower, labelled or line.has_data or line.is_comment)) > 1:
            return _Title.YES
        if narrower and line.cells[0].strip():
            padded = len(line.cells) == len(row.cells)
            return _Title.MAYBE if padded and 2 * len(line.words) > len(row.words) else _Title.YES
        if narrower:
            # With only its first name missing, it is an index and columns.
            return _Title.NO if len(line.words) + 1 == len(row.cells) else _Title.MAYBE
        sentence = line.spaced and not row.spaced
        if sentence and (self._set_apart or len(line.cells) != len(row.cells)):
            return _Title.YES
        odd = sentence or labelled or line.is_comment or len(line.cells) > len(row.cells)
        return _Title.MAYBE if odd or self._set_apart else _Title.NO


def _is_data(cell: str) -> bool:
    return bool(_DATA.fullmatch(cell.strip()))


class Names(NamedTuple):
    names: list[str]
    # Names that we made distinct, with the header's own spelling.
    repeated: dict[str, str]
    # How many columns there are up to the last one that has a name.
    named: int


def name_for_nameless(names: Sequence[str]) -> str:
    """What to call the one among distinct `names` that is empty."""
    return distinct_names(names).names[names.index("")]


def distinct_names(cells: Sequence[str]) -> Names:
    limits.check_column_count(len(cells))
    written = [cell.strip(WHITESPACE + "\ufeff") for cell in cells]
    taken, seen = set(written), set()
    suffixes: Counter[str] = Counter()
    names, repeated = [], {}
    for position, name in enumerate(written, 1):
        base = fresh = name or f"column_{position}"
        if not name or name in seen:
            while fresh in taken:
                suffixes[base] += 1
                fresh = f"{base}_{suffixes[base] + 1}"
            taken.add(fresh)
            if name:
                repeated[fresh] = name
        seen.add(name)
        names.append(fresh)
    return Names(names, repeated, max((i for i, name in enumerate(written, 1) if name), default=0))

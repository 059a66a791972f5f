"""Finding the header below title, export and comment lines, in a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from phaser import limits
from phaser.table.names import header_key
from phaser.table.text import WHITESPACE

_DEEPEST = 60
_DATA = re.compile(r"[-+($€£ ]*[0-9][-+0-9.,:/T %)]*")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


class Record(NamedTuple):
    """A row near the top of a file that is not blank."""

    line: int
    last_line: int
    cells: Sequence[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def declared_matches(record: Record, declared: Sequence[Collection[str]]) -> int:
    keys = set(map(header_key, record.cells)) if declared else set()
    return sum(not keys.isdisjoint(column) for column in declared)


def find_header(records: Sequence[Record], declared: Sequence[Collection[str]]) -> int:
    """The index of the header among `records`."""
    if declared_matches(records[0], declared) == len(declared) > 1:
        return 0
    scores = [declared_matches(record, declared) for record in records[:_DEEPEST]]
    by_shape = _by_shape(records)
    if not (best := max(scores)) or scores[by_shape] == best:
        return by_shape
    index = max(
        (i for i, score in enumerate(scores) if score == best), key=lambda i: records[i].filled
    )
    # One matching cell further down may be data under a header that lacks the column.
    lone_word = (
        best == 1 and index > by_shape and 1 < records[index].filled <= records[by_shape].filled
    )
    return by_shape if lone_word else index


def _by_shape(records: Sequence[Record]) -> int:
    """The last row that has only titles above it."""
    header = 0
    for index in range(1, min(len(records), _DEEPEST)):
        row, below = records[index], records[index + 1 : index + 21]
        if _is_comment(row) and _is_comment(records[0]) and not _heads(row, below):
            continue
        if all(_is_title(records[i], records[i + 1], row, below) for i in range(index)):
            header = index
    return header


def _is_title(line: Record, following: Record, header: Record, below: Sequence[Record]) -> bool:
    lone = line.filled == 1 and bool(line.cells[0].strip())
    if lone and header.filled > 1:
        numbers = _data_cells(header)
        return not numbers or (len(header.cells) > 2 and not _is_data(header.cells[0]))
    if line.filled == header.filled == 1 or _is_comment(line):
        commented = line.cells[0].startswith("# ") and not _is_comment(header)
        if commented and (line.filled == 1 or len(line.cells) != len(header.cells)):
            return not _data_cells(header)
    set_apart = following.line > line.last_line + 1 and any(map(str.isdigit, "".join(line.cells)))
    differs = line.filled < header.filled or len(line.cells) != len(header.cells)
    return (differs or set_apart or _is_comment(line)) and _heads(header, below)


def _is_comment(record: Record) -> bool:
    return record.cells[0].startswith("#")


def _is_data(cell: str) -> bool:
    return bool(_DATA.fullmatch(cell.strip()))


def _data_cells(record: Record) -> int:
    """Numbers and dates, other than years, which often name columns."""
    first, *rest = record.cells
    return _is_data(first) + sum(_is_data(c) and not _YEAR.fullmatch(c.strip()) for c in rest)


def _heads(header: Record, below: Sequence[Record]) -> bool:
    """Whether `header` has words where the rows below have numbers or dates."""
    rows = [row.cells for row in below if len(row.cells) == len(header.cells)]
    if 2 * len(rows) <= len(below) or _data_cells(header):
        return False
    return any(
        name.strip()
        and not _is_data(name)
        and 2 * sum(_is_data(row[i]) for row in rows) > len(rows)
        for i, name in enumerate(header.cells)
    )


class Names(NamedTuple):
    names: list[str]
    # Names that we made distinct, with the header's own spelling.
    repeated: dict[str, str]
    # How many columns there are up to the last one that has a name.
    named: int


def distinct_names(cells: Sequence[str]) -> Names:
    limits.check_column_count(len(cells))
    written = [cell.strip(WHITESPACE + "\ufeff") for cell in cells]
    taken = set(written)
    copies: Counter[str] = Counter()
    names, repeated = [], {}
    for position, name in enumerate(written, 1):
        base = fresh = name or f"column_{position}"
        copies[base] += 1
        if not name or copies[base] > 1:
            while fresh in taken:
                copies[base] = max(copies[base], 2)
                fresh = f"{base}_{copies[base]}"
                copies[base] += fresh in taken
            taken.add(fresh)
            if name:
                repeated[fresh] = name
        names.append(fresh)
    return Names(names, repeated, max((i for i, name in enumerate(written, 1) if name), default=0))

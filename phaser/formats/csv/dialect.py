"""How cells are separated and quoted, and the `csv` module set up to match."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from phaser.errors import TableError
from phaser.table.text import WHITESPACE

if TYPE_CHECKING:
    from _csv import Reader

DELIMITERS = ",;\t|"
# A file of one column has no separator. This one, which text does not hold, stands in.
NO_DELIMITER = "\x1f"
# Ctrl-Z ends some files from DOS programs.
BLANK = WHITESPACE + "\x1a"

_QUOTED = re.compile(r'"[^"]*"')
_BACKSLASH = re.compile(r'(\\["\\])|\\')


def csv_reader(
    lines: Iterable[str], delimiter: str, *, backslashes: bool, spaced: bool, strict: bool = True
) -> "Reader":
    return csv.reader(
        _with_plain_backslashes(lines) if backslashes else lines,
        delimiter=delimiter,
        escapechar="\\" if backslashes else None,
        skipinitialspace=spaced and delimiter != " ",
        strict=strict,
    )


def _with_plain_backslashes(lines: Iterable[str]) -> Iterator[str]:
    """The `csv` module drops every backslash, even that of `C:\\temp`, unless it is doubled."""
    return map(lambda line: _BACKSLASH.sub(lambda found: found[1] or "\\\\", line), lines)  # noqa: C417


def is_blank(raw: str, delimiter: str) -> bool:
    """A blank line, or one of bare separators. A quoted empty cell makes it a row."""
    return not raw.strip(BLANK + delimiter)


def is_spaced(line: str, delimiter: str) -> bool:
    """Whether a space follows each separator, but for those before a quote."""
    # Every small file pays for this on many lines, and the first separator usually tells.
    first, _, rest = line.partition(delimiter)
    if delimiter == " " or (rest[:1] not in ' "' and '"' not in first):
        return False
    bare = _QUOTED.sub('""', line).rstrip("\r\n" + delimiter)
    spaces = bare.count(delimiter + " ")
    return spaces > 0 and spaces + bare.count(delimiter + '"') == bare.count(delimiter)


def most_cells(line: str) -> int:
    """How many cells the line has by its commonest separator, without splitting it."""
    bare = _QUOTED.sub("", line).partition('"')[0]
    return 1 + max(map(bare.count, DELIMITERS))


def needs_backslashes(text: str) -> bool:
    """Whether the quoting is sound only if a backslash escapes a quote."""
    gaps = DELIMITERS + r"\r\n"

    def sound(quoted: str) -> bool:
        cell = f'(?:"{quoted}"|[^"{gaps}][^{gaps}]*+|)'
        return bool(re.fullmatch(rf'(?:{cell}[{gaps}])*+(?:{cell}|"{quoted})', text))

    return '\\"' in text and sound(r'(?:[^"\\]++|\\[\s\S])*+') and not sound('(?:[^"]++|"")*+')


def unclosed_quote(line: int) -> TableError:
    return TableError(
        f"A quote opens in the row on line {line} and never closes, so the rows after it cannot "
        'be told apart. Close it, or double it ("") if it is part of the text.',
        code="unclosed_quote",
        line=line,
    )

"""The fast path: Polars splits text that is proven to be well formed.

Given anything else Polars pads short rows, deletes quotes or loses rows, without a word.
"""

from codecs import BOM_UTF8
from functools import cache
from typing import NamedTuple

import polars as pl

from phaser.formats.csv.layout import Layout

# Polars would take text that starts so for zlib, gzip or zstd data, or for a byte order mark.
_MISLEADING = (b"x", b"\x1f", b"(", b"\xef")
# Past this, a pattern that counts the cells is too large to be quick.
_COUNTABLE = 200
_WINDOW = 2**19
_QUOTE, _LF, _CR = b'"\n\r'


class Split(NamedTuple):
    # Columns are named by position, and a bare empty cell is null.
    cells: pl.DataFrame
    line_count: int


def shielded(data: bytes) -> tuple[bytes, int]:
    """`data` as Polars may be given it, and the number of lines that were put in front."""
    return (b"\n" + data, 1) if data.startswith(_MISLEADING) else (data, 0)


def split_if_sound(data: bytes, layout: Layout) -> Split | None:
    """The cells of `data`, if it is nothing but whole rows of the usual width.

    With sound quoting Polars reads each cell rightly and refuses long rows. Accounting for every
    byte then shows whether there are enough separators, and so that no row is short.
    """
    # Spaces that start a cell are stripped from a spaced file, so quotes must protect none.
    if layout.backslashes or not data.endswith(b"\n") or (layout.spaced and b'" ' in data):
        return None
    # Polars drops it even behind the shield, which would hide three missing separators.
    if data.startswith(BOM_UTF8):
        return None
    octets = pl.Series([data], dtype=pl.Binary).cast(pl.List(pl.UInt8))[0]
    quoting = _quoting_bytes(octets, ord(layout.delimiter)) if b'"' in data else 0
    if quoting is None:
        return None
    feeds = octets == _LF
    returns = 0
    if b"\r" in data:
        is_return = octets == _CR
        if (is_return[:-1] & ~feeds[1:]).any():
            return None
        returns = int(is_return.sum())
    if (cells := _split(data, layout)) is None:
        return None
    line_count = int(feeds.sum())
    if returns and line_count > cells.height:
        returns -= _total(cells, pl.all().str.count_matches("\r", literal=True))
    # Each cell is followed by a separator or a line feed.
    accounted = (
        _total(cells, pl.all().str.len_bytes()) + quoting + returns + cells.height * cells.width
    )
    spares = cells.get_columns()[len(layout.header.names) :]
    if accounted != len(data) or any(spare.count() for spare in spares):
        return None
    return Split(cells, line_count)


def _quoting_bytes(octets: pl.Series, delimiter: int) -> int | None:
    """How many quotes are not text; None unless each opens a cell, closes one or is doubled."""
    quotes = octets == _QUOTE
    at_start = int(quotes[0])
    before_opening = octets[:-1].filter(quotes[1:]).gather_every(2, at_start)
    after_closing = octets[1:].filter(quotes[:-1]).gather_every(2, 1)
    if len(before_opening) + at_start != len(after_closing):
        return None
    byte = pl.col("byte")
    edge = (byte == delimiter) | (byte == _LF) | (byte == _CR) | (byte == _QUOTE)
    sound, doubled = (
        pl.concat([before_opening, after_closing])
        .to_frame("byte")
        .select(sound=edge.all(), doubled=(byte == _QUOTE).sum() // 2)
        .row(0)
    )
    return 2 * len(after_closing) - doubled if sound else None


def _split(data: bytes, layout: Layout) -> pl.DataFrame | None:
    data, skipped = shielded(data)
    try:
        return pl.read_csv(
            data,
            has_header=False,
            separator=layout.delimiter,
            schema=dict.fromkeys(map(str, range(layout.shape.width)), pl.String),
            skip_lines=skipped,
        )
    except pl.exceptions.PolarsError:
        return None


def _total(cells: pl.DataFrame, measure: pl.Expr) -> int:
    return sum(cells.select(measure.sum()).row(0))


def likely_sound_until(data: bytes, start: int, layout: Layout) -> int:
    """Where, in valid UTF-8 that `split_if_sound` has refused, the next trouble seems to be."""
    pattern = _rows_pattern(layout.delimiter, layout.shape.width)
    while start < len(data) and not layout.backslashes:
        # A window at a time, or each bad line would cost a copy of all that follows it.
        end = data.find(b"\n", start + _WINDOW) + 1 or len(data)
        text = pl.Series([data[start:end]], dtype=pl.Binary).cast(pl.String)
        start += len(text.str.extract(pattern, 0).cast(pl.Binary)[0])
        if start < end:
            break
    return start


def in_pattern(delimiter: str) -> str:
    return f"\\x{ord(delimiter):02x}"


@cache
def _rows_pattern(delimiter: str, width: int) -> str:
    gap = in_pattern(delimiter)
    cell = rf'(?:"(?:[^"\r]|""|\r\n)*"|[^"{gap}\r\n]*)'
    more = f"{{{width - 1}}}" if width <= _COUNTABLE else "+"
    return rf"\A(?:{cell}(?:{gap}{cell}){more}\r?\n)*"

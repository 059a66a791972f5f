"""The fast path: prove that text is well formed, then let Polars split it.

Given anything else Polars pads short rows, deletes quotes or loses rows, without a word.
"""

from functools import cache

import polars as pl

from phaser.formats.csv.layout import Layout

# Polars would take text that starts so for zlib, gzip or zstd data, or for a byte order mark.
_MISLEADING = (b"x", b"\x1f", b"(", b"\xef")
# Past this, a pattern that counts the cells is too large to be quick.
_COUNTABLE = 200


def shielded(data: bytes) -> tuple[bytes, int]:
    """`data` as Polars may be given it, and the number of lines that were put in front."""
    return (b"\n" + data, 1) if data.startswith(_MISLEADING) else (data, 0)


def well_formed_length(text: pl.Series, layout: Layout, tidy: bool) -> int:
    """How many bytes at the start of `text` are whole rows of the usual width.

    With `tidy`, also no cell has a line break in it or space around it.
    """
    spare = max(layout.width - len(layout.header.names), 0)
    pattern = _pattern(layout.delimiter, layout.width - spare, spare, layout.spaced, tidy)
    if text.str.contains(pattern + r"\z")[0]:
        start = text
    elif tidy:
        return 0
    else:
        start = text.str.extract(pattern, 0)
    if layout.width > _COUNTABLE and not _has_width(start, layout):
        return 0
    return int(start.str.len_bytes()[0])


@cache
def _pattern(delimiter: str, width: int, spare: int, spaced: bool, tidy: bool) -> str:
    gap = f"\\x{ord(delimiter):02x}"
    if tidy:
        edge = r'(?:[^"\s]|"")'
        quoted = rf'"(?:{edge}(?:(?:[^"\r\n]|"")*{edge})?)?"'
        bare = rf'(?:[^"{gap}\s](?:[^"{gap}\r\n]*[^"{gap}\s])?)?'
    else:
        # Spaces that start a cell are to be stripped, so quotes must not be protecting any.
        first = r'(?:[^" \r]|""|\r\n)' if spaced else ""
        quoted = rf'"(?:{first}(?:[^"\r]|""|\r\n)*)?"'
        bare = rf'[^"{gap}\r\n]*'
    cell = f"(?:{quoted}|{bare})"
    more = f"{{{width - 1}}}" if width + spare <= _COUNTABLE else "*"
    return rf"\A(?:{cell}(?:{gap}{cell}){more}{gap * spare}\r?\n)*"


def _has_width(text: pl.Series, layout: Layout) -> bool:
    rows = text.str.replace_all('"[^"]*"', "").str.strip_suffix("\n").str.split("\n").explode()
    return (rows.str.count_matches(layout.delimiter, literal=True) == layout.width - 1).all()


def split_cells(data: bytes, layout: Layout) -> pl.DataFrame:
    """Well-formed rows as columns named by position, with null for a bare empty cell."""
    data, skipped = shielded(data)
    return pl.read_csv(
        data,
        has_header=False,
        separator=layout.delimiter,
        schema=dict.fromkeys(map(str, range(layout.width)), pl.String),
        skip_lines=skipped,
    )

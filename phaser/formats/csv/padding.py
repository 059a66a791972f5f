"""Taking the spaces from around quoted cells, all at once, so that Polars can read them."""

import polars as pl

from phaser.formats.csv.layout import Layout
from phaser.formats.csv.shapes import in_pattern


def without_padding(data: bytes, layout: Layout) -> bytes | None:
    """Valid UTF-8 without the spaces that `RecordReader` would drop, or None if that is unclear.

    Every other stretch between quotes is taken to be outside a cell. That holds if the result
    proves to be sound, which the caller checks.
    """
    if layout.backslashes or layout.delimiter == " " or not (b' "' in data or b'" ' in data):
        return None
    pieces = pl.Series([b"\n" + data], dtype=pl.Binary).cast(pl.String).str.split('"')[0]
    outside = pieces.gather_every(2)
    trimmed = outside.str.strip_chars(" ")
    # Closing up `"a" "b"` would make a doubled quote of it.
    if not len(pieces) % 2 or ((trimmed == "") & (outside != "")).any():
        return None
    lead = f"[{in_pattern(layout.delimiter)}\n] "
    if trimmed.str.contains(lead).any():
        if not (layout.spaced or _every_row_is_padded(outside)):
            return None
        for gap in (layout.delimiter, "\n"):
            trimmed = trimmed.str.replace_all(f"{in_pattern(gap)} +", gap)
    pieces = pieces.scatter(pl.int_range(0, len(pieces), 2, eager=True), trimmed)
    tight: bytes = pieces.str.join('"').cast(pl.Binary)[0]
    return tight[1:]


def _every_row_is_padded(outside: pl.Series) -> bool:
    """Only in a row with a space before a quoted cell do the other cells lose theirs."""
    row = outside.str.count_matches("\n", literal=True).cum_sum()
    return bool(row.filter(outside.str.ends_with(" ")).n_unique() == row[-1] - 1)

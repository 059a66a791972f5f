"""Sorting lines into good, blank and malformed all at once, for text that is full of trouble."""

from typing import NamedTuple

import polars as pl

from phaser.formats.csv.layout import Layout
from phaser.formats.csv.records import wrong_width
from phaser.formats.csv.shapes import in_pattern


class Sorted(NamedTuple):
    # The rows of the usual width, each ending in a line feed, and the line that each is on.
    good: bytes
    good_lines: pl.Series
    bad: pl.DataFrame
    line_count: int


def sort_lines(data: bytes, layout: Layout) -> Sorted | None:
    """None unless each line is a soundly quoted row whose count of cells tells its fate."""
    if layout.backslashes:
        return None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = pl.Series([data], dtype=pl.Binary).cast(pl.String).str.split("\n")[0][:-1]
    gap, bare = in_pattern(layout.delimiter), text
    if b'"' in data:
        cell = f'(?:"(?:[^"]|"")*"|[^"{gap}]*)'
        if not text.str.contains(f"^{cell}(?:{gap}{cell})*$").all():
            return None
        bare = text.str.replace_all('"[^"]*"', "")
    rows = (
        pl.DataFrame(
            {"value": text, "cells": bare.str.count_matches(layout.delimiter, literal=True) + 1}
        )
        .with_row_index("line")
        .filter(text.str.contains(rf"[^\s\x1a{gap}]"))
    )
    usual = rows["cells"] == layout.shape.width
    good, bad = rows.filter(usual), rows.filter(~usual)
    counts = bad["cells"].unique()
    if any(map(layout.shape.might_fit, counts)):
        return None
    remarks = {count: wrong_width(count, layout) for count in counts}
    remark = pl.col("cells").replace_strict(remarks, default=None, return_dtype=pl.String)
    return Sorted(
        (good["value"] + "\n").str.join().cast(pl.Binary)[0],
        good["line"],
        bad.select("line", "value", remark=remark),
        len(text),
    )

"""The text of a malformed row, split again once someone has corrected it."""

import csv
from collections.abc import Mapping
from typing import Any

from phaser.formats.csv.dialect import csv_reader
from phaser.formats.csv.layout import Layout, RowShape


def spelling_of(layout: Layout) -> dict[str, Any]:
    """How the file's rows are written, leaving out what is usual."""
    unusual = {
        "spaced": layout.spaced,
        "backslashes": layout.backslashes,
        "width": layout.shape.width > layout.shape.used and layout.shape.width,
    }
    return {"delimiter": layout.delimiter} | {key: on for key, on in unusual.items() if on}


def split_row(text: str, spelling: Mapping[str, Any], columns: int) -> list[str] | None:
    """One cell for each column, or None if the text is still malformed."""
    try:
        [cells] = csv_reader(
            [text],
            spelling.get("delimiter", ","),
            backslashes=bool(spelling.get("backslashes")),
            spaced=bool(spelling.get("spaced")),
        )
        return RowShape(columns, spelling.get("width", columns), columns).fitted(cells)
    except (csv.Error, TypeError, ValueError):  # The spelling may have been edited too.
        return None

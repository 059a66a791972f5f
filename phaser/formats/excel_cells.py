"""Keeping a sheet's numbers, dates and booleans from being read again as if they were text."""

from collections.abc import Callable
from functools import cache

import polars as pl

from phaser.table.typed_cells import BooleanCell, CellsWanted, DateCell, NumberCell, TypedCell
from phaser.table.values import series_of

# For each kind of cell: a type by which to load a sheet in which text is null, and its spelling.
_KINDS: dict[type[TypedCell], tuple[str, str]] = {
    NumberCell: ("boolean", r"^-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?$"),
    DateCell: ("duration", "^[0-9]{4}-[0-9]{2}-[0-9]{2}(?: |$)"),
    BooleanCell: ("boolean", "^(?:true|false)$"),
}
# Text that could make a column take the comma for its decimal mark.
_MISLEADING = "[,，]|[.．].*[.．]"


class TypedCells:
    """`load` gives the rows of the table as one type. Most sheets never need it."""

    def __init__(self, load: Callable[[str], pl.DataFrame]) -> None:
        self._load = cache(load)

    def restore(self, text: pl.Series, index: int, wanted: CellsWanted) -> pl.Series:
        """The column at `index`, which stays text unless `wanted` could misread that."""
        kind, (dtype, spelling) = wanted.kind, _KINDS[wanted.kind]
        if kind is NumberCell:
            misleads = wanted.always or text.str.contains(_MISLEADING).any()
            if not (misleads and text.str.contains(".", literal=True).any()):
                return text
        elif not wanted.always:
            return text
        typed = text.str.contains(spelling)
        if not typed.any():
            return text
        typed &= self._load(dtype).to_series(index).is_not_null()
        if not typed.any():
            return text
        held = cache(lambda cell: kind(cell).value if wanted.as_values else kind(cell))
        pairs = zip(text.to_list(), typed.to_list(), strict=True)
        blank = None if wanted.as_values else ""
        return series_of("", [held(cell) if on else cell or blank for cell, on in pairs])

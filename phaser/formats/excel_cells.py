"""Keeping a sheet's numbers, dates and booleans from being read again as if they were text."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter

import polars as pl

from phaser.formats.base import REASONS
from phaser.table.names import header_key
from phaser.table.typed_cells import BooleanCell, CellsWanted, DateCell, NumberCell
from phaser.table.values import series_of

# For each kind of cell, a type by which to load a sheet so that its text cells are null.
_LOAD_AS = {NumberCell: "boolean", DateCell: "duration", BooleanCell: "boolean"}
# Text that could make a column take the comma for its decimal mark.
_MISLEADING = "[,，]|[.．].*[.．]"
_LIKE_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"


class TypedCells:
    """`load` gives the rows of the table as one type. Most sheets never need it."""

    def __init__(
        self, load: Callable[[str], pl.DataFrame], wanted: Mapping[str, CellsWanted]
    ) -> None:
        self._load = cache(load)
        self._wanted = wanted

    def restore(self, columns: list[pl.Series], names: Sequence[str]) -> list[pl.Series]:
        found = [self._wanted.get(header_key(name)) for name in names]
        # A step may yet give any column the name of a number column that the sheet lacks.
        unplaced = [
            wanted
            for wanted in self._wanted.values()
            if wanted.kind is NumberCell
            and not wanted.as_values
            and not any(wanted is other for other in found)
        ]
        restored = []
        for index, (text, wanted) in enumerate(zip(columns, found, strict=False)):
            if not wanted and unplaced and text.str.contains(_LIKE_THOUSANDS).any():
                wanted = max(unplaced, key=attrgetter("always"))
            if wanted and REASONS in names:  # Its first source may have had other conventions.
                wanted = wanted._replace(always=True, as_values=False)
            restored.append(self._column(text, index, wanted) if wanted else text)
        return restored

    def _column(self, text: pl.Series, index: int, wanted: CellsWanted) -> pl.Series:
        """It stays text unless `wanted` could misread that."""
        kind = wanted.kind
        if kind is NumberCell:
            misleads = wanted.always or text.str.contains(_MISLEADING).any()
            if not (misleads and text.str.contains(".", literal=True).any()):
                return text
        elif not wanted.always:
            return text
        typed = text.str.contains(kind.spelling)
        if not typed.any():
            return text
        typed &= self._load(_LOAD_AS[kind]).to_series(index).is_not_null()
        if not typed.any():
            return text
        held = cache(lambda cell: kind(cell).value if wanted.as_values else kind(cell))
        pairs = zip(text.to_list(), typed.to_list(), strict=True)
        blank = None if wanted.as_values else ""
        return series_of("", [held(cell) if on else cell or blank for cell, on in pairs])

"""What declared columns tell the reader of a file."""

from collections.abc import Iterable, Sequence

from phaser.columns.base import Column
from phaser.table.typed_cells import CellsWanted


def cells_wanted(first: Sequence[Column], later: Iterable[Column] = ()) -> dict[str, CellsWanted]:
    """By header key. The columns `first` are applied as soon as the file is read."""
    wanted: dict[str, CellsWanted] = {}
    renamed: list[set[str]] = []
    for index, column in enumerate([*first, *later]):
        keys = column.header_keys()
        keys = keys.union(*(earlier for earlier in renamed if earlier & keys))
        renamed.append(keys)
        if cells := column.cells_wanted():
            at_once = index < len(first) and not column.overrides("cast")
            wanted = dict.fromkeys(keys, cells._replace(as_values=at_once)) | wanted
    return wanted

"""What declared columns tell the reader of a file."""

from collections.abc import Iterable, Mapping, Sequence

from phaser.columns.base import Column
from phaser.table.typed_cells import CellsWanted, NumberCell

# No header has this key, so it stands for each column that a step may copy or read as numbers.
_ANY_OTHER = "\0"


def cells_wanted(first: Sequence[Column], later: Iterable[Column] = ()) -> dict[str, CellsWanted]:
    """By header key. The columns `first` are applied as soon as the file is read."""
    wanted: dict[str, CellsWanted] = {}
    after_steps: list[CellsWanted] = []
    renamed: list[set[str]] = []
    for index, column in enumerate([*first, *later]):
        keys = column.header_keys()
        keys = keys.union(*(earlier for earlier in renamed if earlier & keys))
        renamed.append(keys)
        if cells := column.cells_wanted():
            at_once = index < len(first) and not column.overrides("cast")
            wanted = dict.fromkeys(keys, cells._replace(as_values=at_once)) | wanted
            if cells.kind is NumberCell and not any(column is other for other in first):
                after_steps.append(cells)
    wanted[_ANY_OTHER] = CellsWanted(NumberCell, always=bool(after_steps))
    return among_strangers(wanted) if any(cells.always for cells in after_steps) else wanted


def among_strangers(wanted: Mapping[str, CellsWanted]) -> dict[str, CellsWanted]:
    """For number cells that will be read with more than their own column of their own sheet."""
    return {
        key: cells._replace(always=True) if cells.kind is NumberCell else cells
        for key, cells in wanted.items()
    }

"""Some rows of a table. Chunks share the columns that they have in common."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

import polars as pl

from phaser.table.cells import Cells, Filtered, size_of
from phaser.table.names import PHASER_ROW_NUM, ROW_NUM_TYPE
from phaser.table.values import nulls

# Several chunks are in use at once. Wide ones may be larger, since each column costs some calls.
_BYTES, _BYTES_PER_COLUMN, _MOST_BYTES = 72 * 2**20, 2**19, 2**27
_WORTH_SHARING = 2**10


class Chunk:
    __slots__ = ("columns", "height")

    def __init__(self, columns: Mapping[str, Cells], height: int) -> None:
        self.columns = columns
        self.height = height

    @classmethod
    def of(cls, frame: "pl.DataFrame | Self", *, stay: bool = False, own: bool = False) -> Self:
        if not isinstance(frame, pl.DataFrame):
            return frame
        columns = {
            c.name: Cells(c, stay=stay or _is_row_numbers(c), own=own) for c in frame.get_columns()
        }
        return cls(columns, frame.height)

    def __len__(self) -> int:
        return self.height

    def column(self, name: str) -> pl.Series:
        return self.columns[name].get().alias(name)

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([self.column(name) for name in self.columns], height=self.height)

    def select(self, names: Iterable[str]) -> Self:
        return type(self)({name: self.columns[name] for name in names}, self.height)

    def filter(self, keep: pl.Series) -> Self:
        """The rows where `keep`, which has no nulls, is true."""
        height = int(keep.sum())
        if height == self.height:
            return self
        masks: dict[int, pl.Series] = {}

        def filtered(name: str, cells: Cells) -> Cells:
            base, mask = cells, keep
            if isinstance(cells, Filtered):
                if id(cells.mask) not in masks:
                    masks[id(cells.mask)] = cells.mask.clone().scatter(cells.mask.arg_true(), keep)
                base, mask = cells.base, masks[id(cells.mask)]
            if not height:
                return Cells(nulls("", 0, cells.dtype))
            # Copying most of a column would cost more memory than leaving out the rest saves.
            if name == PHASER_ROW_NUM or 2 * height <= len(base) or len(base) < _WORTH_SHARING:
                return Cells(base.get().filter(mask), stay=name == PHASER_ROW_NUM)
            return Filtered(base, mask, height)

        return type(self)({name: filtered(name, c) for name, c in self.columns.items()}, height)


def _is_row_numbers(column: pl.Series) -> bool:
    return column.name == PHASER_ROW_NUM and column.dtype == ROW_NUM_TYPE


def gathered(pieces: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Neighbouring pieces of one schema as frames of up to `rows` rows, without copying."""
    group: list[pl.DataFrame] = []
    height = size = 0
    for piece in pieces:
        room = min(max(_BYTES, _BYTES_PER_COLUMN * piece.width), _MOST_BYTES)
        row_bytes = max(sum(map(size_of, piece)), 1) / max(piece.height, 1)
        most = max(min(rows, int(room / row_bytes)), 1)
        for part in cut(piece, most):
            more = row_bytes * part.height
            if group and (
                height + part.height > rows or size + more > room or part.schema != group[0].schema
            ):
                yield pl.concat(group, rechunk=False)
                group, height, size = [], 0, 0
            group.append(part)
            height, size = height + part.height, size + int(more)
    if group:
        yield pl.concat(group, rechunk=False)


def cut(frame: pl.DataFrame, rows: int) -> Iterable[pl.DataFrame]:
    return [frame] if frame.height <= rows else frame.iter_slices(rows)

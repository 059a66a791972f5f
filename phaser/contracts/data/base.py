"""What contracts need from a table, whichever library holds it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

import polars as pl

from phaser.errors import listing, suggestion
from phaser.rules import Unique
from phaser.table.native import native

EXTRACT_ROW_NUM: Final = "_row_num_"


class Unevaluable(Exception):
    """A step cannot be judged. The message goes in reports, so it never holds a cell's value."""


class Data:
    """A subclass gives the column names and the height, and converts columns in `_convert`."""

    # Types follow from the values, so a whole number has no width and a null has no type.
    loose = False
    # There are no rows, so nothing says which columns there are.
    open_headers = False

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._known = set(self.names)
        self._columns: dict[str, pl.Series] = {}
        if len(self._known) < len(self.names):
            twice = {name for name in self.names if self.names.count(name) > 1}
            raise ValueError(f"The table has two columns named {listing(twice)}. Rename one.")

    @property
    def height(self) -> int:
        raise NotImplementedError

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        raise NotImplementedError

    def load(self, names: Iterable[str] | None) -> None:
        """Convert, in one go, those of `names` that exist. None means all."""
        wanted = self._known if names is None else set(names)
        if new := [name for name in self.names if name in wanted and name not in self._columns]:
            self._columns.update(zip(new, map(native, self._convert(new)), strict=True))

    def require(self, name: str) -> None:
        if name not in self._known:
            raise Unevaluable(
                f"there is no column {name!r}. The columns are {listing(self.names)}."
                + suggestion(name, self.names)
            )

    def column(self, name: str) -> pl.Series:
        if name not in self._columns:
            self.require(name)
            self.load([name])
        return self._columns[name]

    def frame(self, names: Sequence[str] | None = None) -> pl.DataFrame:
        self.load(names)
        columns = [self.column(name) for name in (self.names if names is None else names)]
        return pl.DataFrame(columns) if columns else pl.DataFrame(height=self.height)

    def dtype(self, name: str) -> pl.DataType:
        return self.column(name).dtype

    def parts(self, names: Sequence[str] | None) -> Sequence["Data"]:
        """Its rows in order, in parts that fit in memory and can be judged apart on `names`."""
        return [self]

    def repeated(self, names: Sequence[str] | None) -> pl.Series:
        """Which rows equal another in these columns."""
        return Unique().every_copy(self.frame(names))

    def own_type(self, name: str) -> str | None:
        """The column's type as its own library spells it, if that is not Polars."""
        return None

    def numbers(self, at: pl.Series) -> pl.Series:
        """The 1-based numbers of the rows at these positions."""
        return at + 1

    def dressed(self, frame: pl.DataFrame) -> Any:
        """`frame` as the kind of frame that users' functions and extracts have."""
        return frame

    def exported(self, frame: pl.DataFrame) -> Any:
        """`frame` as the kind of table that sundered rows come back in."""
        return self.dressed(frame)

    def for_functions(self) -> Any:
        """The whole table, as `pre`, `active` and expression functions receive it."""
        return self.dressed(self.frame())

    def rows(self, at: pl.Series) -> Any:
        return self.exported(self.frame()[at])

    def extract(self, at: pl.Series, names: Sequence[str] | None) -> Any:
        cells = [column for column in self.frame(names)[at] if column.name != EXTRACT_ROW_NUM]
        return self.dressed(pl.DataFrame([self.numbers(at).alias(EXTRACT_ROW_NUM), *cells]))


class _View(Data):
    def __init__(self, base: Data, names: Iterable[str]) -> None:
        super().__init__(names)
        self._base = base
        self.loose = base.loose

    def dressed(self, frame: pl.DataFrame) -> Any:
        return self._base.dressed(frame)

    def exported(self, frame: pl.DataFrame) -> Any:
        return self._base.exported(frame)


class Subset(_View):
    """Some rows of a table."""

    def __init__(self, base: Data, at: pl.Series) -> None:
        super().__init__(base, base.names)
        self._at = at

    @property
    def height(self) -> int:
        return len(self._at)

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        return self._base.frame(names)[self._at]


class Revised(_View):
    """A table with some columns replaced, renamed or added.

    `columns` maps each header to what takes its place; other keys add columns at the end.
    """

    def __init__(self, base: Data, columns: Mapping[str, pl.Series]) -> None:
        headers = dict.fromkeys([*base.names, *columns])
        super().__init__(base, (columns[old].name if old in columns else old for old in headers))
        self._revised = {column.name: native(column) for column in columns.values()}
        self._columns.update(self._revised)
        self.open_headers = base.open_headers

    @property
    def height(self) -> int:
        return self._base.height

    def _convert(self, names: Sequence[str]) -> Iterable[pl.Series]:
        return self._base.frame(names)

    def dtype(self, name: str) -> pl.DataType:
        return super().dtype(name) if name in self._revised else self._base.dtype(name)

    def own_type(self, name: str) -> str | None:
        kept = name in self._base.names and self._base.dtype(name) == self.dtype(name)
        return self._base.own_type(name) if kept else None

    def numbers(self, at: pl.Series) -> pl.Series:
        return self._base.numbers(at)

"""Lists and objects, held as such or as JSON text. They are checked, never changed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Unpack

import polars as pl

from phaser.columns.base import Column, ColumnOptions
from phaser.columns.survey import Survey
from phaser.errors import PhaserError, TableError
from phaser.rules import Rule, Unique, failures
from phaser.table import Table
from phaser.table.values import filled_with, objects, series_of

_FOR_WHOLE_COLUMNS = ("unique", "rename", "fix_value_fn", "on_error")


class _NestedRule(Rule):
    holds: ClassVar[type]

    def judge(self, cells: list[Any]) -> list[bool]:
        """Whether each of `cells`, all of the type that the rule is for, is good."""
        return [True] * len(cells)

    def reads_text(self, dtype: pl.DataType) -> bool:
        return dtype not in (pl.String, pl.List, pl.Array, pl.Struct)

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return value.map_batches(self._verdicts, return_dtype=pl.Boolean)

    def _verdicts(self, values: pl.Series) -> pl.Series:
        cells = [_parsed(cell) if isinstance(cell, str) else cell for cell in values.to_list()]
        fits = [isinstance(cell, self.holds) for cell in cells]
        good = iter(self.judge([cell for cell, fit in zip(cells, fits, strict=True) if fit]))
        return pl.Series([fit and next(good) for fit in fits], dtype=pl.Boolean)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _broken(column: Column, cells: list[Any]) -> pl.Series:
    """Which of `cells` the column would refuse."""
    if not cells:
        return pl.Series(dtype=pl.Boolean)
    given = series_of("", cells)
    try:
        values, failed = column.cast_many(given, Survey(column.name, [given]))
    except TableError:
        # Dates or numbers that could be read two ways have not been shown to be good.
        return filled_with(True, len(cells))
    broken = filled_with(False, len(cells))
    for mask in failures(column.rules(), values):
        broken = broken | mask
    if failed is None or failed.is_empty():
        return broken
    return broken.clone().scatter(failed["at"].sort(), True)


def _wants(column: Column) -> str:
    kind = [getattr(column, "expected", "")]
    return " and ".join(filter(None, kind + [rule.expected for rule in column.rules()]))


def _span(least: int | None, most: int | None, noun: str) -> str:
    ends = [f"at {w} {n}" for w, n in (("least", least), ("most", most)) if n is not None]
    return f" of {' and '.join(ends)} {noun}" if ends else ""


class _Sized(_NestedRule):
    def __init__(self, least: int | None = None, most: int | None = None) -> None:
        self.least, self.most = least, most

    def _fits(self, size: int) -> bool:
        return size >= (self.least or 0) and (self.most is None or size <= self.most)


class IsList(_Sized):
    kind = "list"
    holds = list

    @property
    def expected(self) -> str:
        return f"a list{_span(self.least, self.most, 'items')} (list)"

    def judge(self, cells: list[Any]) -> list[bool]:
        return [self._fits(len(cell)) for cell in cells]


class IsObject(_Sized):
    """Only keys with a value count: a typed table gives every object all the keys."""

    kind = "object"
    holds = Mapping

    @property
    def expected(self) -> str:
        return f"an object{_span(self.least, self.most, 'fields')} (object)"

    def judge(self, cells: list[Any]) -> list[bool]:
        return [self._fits(sum(v is not None for v in cell.values())) for cell in cells]


def _owners(cells: list[Any]) -> tuple[pl.Series, list[Any]]:
    """All the items of some lists, and which list each is from."""
    owners = [index for index, cell in enumerate(cells) for _ in cell]
    return pl.Series("owner", owners, dtype=pl.UInt32), [item for cell in cells for item in cell]


def _all_but(bad: pl.Series, count: int) -> list[bool]:
    at_fault = set(bad.to_list())
    return [index not in at_fault for index in range(count)]


class UniqueItems(_NestedRule):
    kind = "unique_items"
    holds = list

    @property
    def expected(self) -> str:
        return "a list with no item twice (unique_items)"

    def judge(self, cells: list[Any]) -> list[bool]:
        owners, items = _owners(cells)
        if not items:
            return [True] * len(cells)
        # Python takes True for 1; JSON does not.
        flags = pl.Series("flag", [isinstance(item, bool) or item == "" for item in items])
        table = Table.bare(objects("item", items).to_frame())
        keys = Unique().keys(table, ["item"]).with_columns(owners, flags)
        return _all_but(owners.filter(keys.is_duplicated()), len(cells))


class Items(_NestedRule):
    kind = "items"
    holds = list

    def __init__(self, column: Column) -> None:
        self.column = column

    @property
    def expected(self) -> str:
        return f"a list in which each item is {_wants(self.column) or 'anything'} (items)"

    def judge(self, cells: list[Any]) -> list[bool]:
        owners, items = _owners(cells)
        return _all_but(owners.filter(_broken(self.column, items)), len(cells))


class Field(_NestedRule):
    kind = "field"
    holds = Mapping

    def __init__(self, column: Column) -> None:
        self.column = column

    @property
    def expected(self) -> str:
        wants = _wants(self.column) or "there"
        return f"an object whose {self.column.name!r} is {wants} (fields)"

    def judge(self, cells: list[Any]) -> list[bool]:
        name, required = self.column.name, self.column.required
        broken = _broken(self.column, [cell.get(name) for cell in cells])
        return [
            not bad and (name in cell or not required)
            for cell, bad in zip(cells, broken, strict=True)
        ]


def _check_inner(outer: str, column: Column) -> None:
    used = [option for option in _FOR_WHOLE_COLUMNS if getattr(column, option)]
    if used := used + ["default"] * (column.default is not None):
        raise PhaserError(f"Column {outer!r} cannot use {used[0]} on a value inside it. Remove it.")


def _comparable(columns: Iterable[Column]) -> list[Any]:
    """Contracts compare columns by their public attributes, and a `Column` equals only itself."""
    return [(type(c), {k: v for k, v in vars(c).items() if k[0] != "_"}) for c in columns]


class ListColumn(Column):
    """Lists, each item of which must suit the column `items`."""

    def __init__(
        self,
        name: str,
        *,
        items: Column | None = None,
        min_items: int | None = None,
        max_items: int | None = None,
        unique_items: bool = False,
        **options: Unpack[ColumnOptions],
    ) -> None:
        self._items, self.unique_items = items, unique_items
        self.contents = _comparable(filter(None, [items]))
        self.min_items, self.max_items = min_items, max_items
        super().__init__(name, **options)
        self._check_order("min_items", min_items, "max_items", max_items)
        if items:
            _check_inner(name, items)

    @property
    def items(self) -> Column | None:
        return self._items

    def rules(self) -> list[Rule]:
        rules = [*super().rules(), IsList(self.min_items, self.max_items)]
        rules += [UniqueItems()] if self.unique_items else []
        return rules + ([Items(self.items)] if self.items else [])


class ObjectColumn(Column):
    """Objects, whose keys must suit the columns in `fields`."""

    def __init__(
        self,
        name: str,
        *,
        fields: Sequence[Column] = (),
        min_fields: int | None = None,
        max_fields: int | None = None,
        **options: Unpack[ColumnOptions],
    ) -> None:
        self._fields = list(fields)
        self.contents = _comparable(fields)
        self.min_fields, self.max_fields = min_fields, max_fields
        super().__init__(name, **options)
        self._check_order("min_fields", min_fields, "max_fields", max_fields)
        for field in fields:
            _check_inner(name, field)

    @property
    def fields(self) -> list[Column]:
        return self._fields

    def rules(self) -> list[Rule]:
        size = IsObject(self.min_fields, self.max_fields)
        return [*super().rules(), size, *map(Field, self.fields)]

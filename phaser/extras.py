"""Side tables that flow between phases."""

import json
from collections.abc import Mapping
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any, Self

import polars as pl

from phaser.errors import PhaserError, TableError, listing
from phaser.table import Table
from phaser.table.convert import frame_of
from phaser.table.records import Record
from phaser.table.values import series_of


class Extra:
    """A named side table. Steps get its `data`; each run starts from a copy of it."""

    data: Any

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name.strip():
            raise PhaserError(f"An extra's name must be text that is not blank, not {name!r}.")
        self.name = name

    def fresh(self) -> Self:
        return self.holding(deepcopy(self.data))

    def holding(self, data: Any) -> Self:
        other = copy(self)
        other.data = data
        return other

    def to_frame(self) -> pl.DataFrame:
        raise NotImplementedError

    def loaded(self, table: Table) -> Self:
        """A copy that holds the rows of a file."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class ExtraMapping(Extra):
    """A side table that steps see as a dict, and that is saved as `key,value`."""

    def __init__(self, name: str, data: Mapping[Any, Any] | None = None) -> None:
        super().__init__(name)
        if data is not None and not isinstance(data, Mapping):
            raise PhaserError(f"{self!r} needs a dict as its data, not {type(data).__name__}.")
        self.data = {} if data is None else data

    def to_frame(self) -> pl.DataFrame:
        keys, values = list(self.data), list(self.data.values())
        return pl.DataFrame([series_of("key", keys), series_of("value", values)])

    def loaded(self, table: Table) -> Self:
        headers = table.headers
        if len(headers) != 2 and table.height:
            raise TableError(
                f"The extra source {self.name!r} has the columns {listing(headers)}. A mapping "
                "needs two, a key and a value; for other tables, declare ExtraRecords.",
                code="extra_source",
            )
        found: dict[Any, Any] = {}
        for row in table.rows():
            key, value = ("key", "value") if headers == ["value", "key"] else headers
            if found.setdefault(row[key], cell := _nested(row[value])) != cell:
                raise TableError(
                    f"The extra source {self.name!r} gives the key {row[key]!r} a second value "
                    f"in row {row.row_num}. Keep one.",
                    code="extra_source",
                )
        extra = self.fresh()
        for name, cell in found.items():
            extra.data[name] = cell
        return extra


class ExtraRecords(Extra):
    """A side table that steps see as a list of dicts."""

    def __init__(self, name: str, data: list[Record] | None = None) -> None:
        super().__init__(name)
        if data is not None and not isinstance(data, list):
            raise PhaserError(f"{self!r} needs a list as its data, not {type(data).__name__}.")
        self.data = [] if data is None else data

    def to_frame(self) -> pl.DataFrame:
        try:
            return frame_of(self.data)
        except PhaserError as error:
            raise PhaserError(f"{self!r} cannot be saved. {error}") from None

    def loaded(self, table: Table) -> Self:
        return self.holding(table.records())


def holder_for(name: str, data: Any) -> Extra:
    """`data` in the holder that suits it."""
    if isinstance(data, Extra):
        return data
    return (ExtraMapping if isinstance(data, Mapping) else ExtraRecords)(name).holding(data)


def holder_for_file(name: str, table: Table) -> Extra:
    """For a source that was only named: a saved mapping is a mapping again."""
    return (ExtraMapping if table.headers == ["key", "value"] else ExtraRecords)(name).loaded(table)


def name_of(extra: Extra | str) -> str:
    return extra if isinstance(extra, str) else extra.name


def _nested(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell

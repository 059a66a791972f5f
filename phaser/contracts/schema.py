"""The columns that a table must have, and their types."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from phaser.contracts.arguments import items_of, require, require_flags
from phaser.contracts.data import Data, data_of
from phaser.contracts.dtypes import could_be, type_name
from phaser.errors import listing, suggestion
from phaser.rules import Rule, Scope

Dtype = str | list[str] | None


class Schema:
    """Column names in order, each with a type, a list of alternatives, or None for any type.

    >>> Schema(id="Int64", price=["Float64", "Decimal"]).columns
    [('id', 'Int64'), ('price', ['Float64', 'Decimal'])]
    >>> Schema(tbl=[{"city": "Oslo"}])
    Schema([('city', 'String')])
    """

    def __init__(self, columns: Any = None, tbl: Any = None, **kwargs: Any) -> None:
        if tbl is not None:
            if columns is not None or kwargs:
                raise ValueError("Schema takes either a table to copy or columns, not both.")
            data = data_of(tbl)
            columns = {name: type_name(data.dtype(name)) for name in data.names}
        if isinstance(columns, Mapping | str):
            columns = [columns] if isinstance(columns, str) else columns.items()
        given = [] if columns is None else items_of("A schema's columns", columns)
        self.columns = [_column(entry) for entry in (*given, *kwargs.items())]
        if not self.columns:
            raise ValueError("The schema has no columns. Give some, as in Schema(id='Int64').")
        names = [name for name, _ in self.columns]
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"The schema lists {listing(twice)} twice. List each column once.")

    def to_dict(self) -> dict[str, Dtype]:
        return {name: dtype[:] if dtype else None for name, dtype in self.columns}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self.columns == other.columns

    def __repr__(self) -> str:
        return f"Schema({self.columns})"


def schema_of(given: Any) -> Schema:
    require("schema", given, Schema | Mapping, "a Schema or a mapping of names to types")
    return given if isinstance(given, Schema) else Schema(given)


def alternatives(dtype: Dtype) -> list[str]:
    return [dtype] if isinstance(dtype, str) else dtype or []


def _column(entry: Any) -> tuple[str, Dtype]:
    parts = list(entry) if isinstance(entry, tuple | list) else [entry]
    if len(parts) not in (1, 2):
        raise ValueError(f"The schema has the entry {entry!r}. Give a name, or (name, type).")
    name, dtype = parts[0], parts[1] if len(parts) == 2 else None
    require("A schema's column name", name, str, "text")
    if isinstance(dtype, list | tuple):
        return name, [_spelt(name, each) for each in dtype or [None]]
    return name, None if dtype is None else _spelt(name, dtype)


def _spelt(name: str, dtype: Any) -> str:
    if isinstance(dtype, pl.DataType | pl.datatypes.DataTypeClass):
        return str(dtype)
    require(f"The type of {name!r}", dtype, str, "a name such as 'Int64'")
    if not dtype:
        raise ValueError(f"The type of {name!r} is empty. Give a name, or None for any type.")
    return str(dtype)


@dataclass(eq=False, repr=False)
class SchemaMatch(Rule):
    kind = "schema"
    scope = Scope.TABLE

    schema: Schema
    complete: bool = True
    in_order: bool = True
    case_sensitive_colnames: bool = True
    case_sensitive_dtypes: bool = True
    full_match_dtypes: bool = True

    def __post_init__(self) -> None:
        self.schema = schema_of(self.schema)
        require_flags(**{name: flag for name, flag in self.params.items() if name != "schema"})

    @property
    def expected(self) -> str:
        return "the columns and types of the schema"

    def differences(self, data: Data) -> Iterator[str]:
        found = []
        for name, dtype in self.schema.columns:
            header = self._header(name, data.names)
            if header is None:
                yield f"The column {name!r} is missing.{suggestion(name, data.names)}"
                continue
            found.append(header)
            if dtype and not any(self._is(each, header, data) for each in alternatives(dtype)):
                wanted = " or ".join(alternatives(dtype))
                yield f"The column {header!r} is {type_name(data.dtype(header))}, not {wanted}."
        if self.complete and (extra := [name for name in data.names if name not in found]):
            yield f"The schema does not list {listing(extra)}."
        order = sorted(found, key=data.names.index)
        if self.in_order and order != found and not data.open_headers:
            yield f"The columns come in the order {listing(order)}, not {listing(found)}."

    def _header(self, name: str, headers: list[str]) -> str | None:
        if name in headers:
            return name
        alike = (header for header in headers if header.lower() == name.lower())
        return None if self.case_sensitive_colnames else next(alike, None)

    def _is(self, wanted: str, header: str, data: Data) -> bool:
        fold = str if self.case_sensitive_dtypes else str.lower
        dtype = data.dtype(header)
        for name in filter(None, (str(dtype), str(dtype.base_type()), data.own_type(header))):
            if fold(wanted) == fold(name) if self.full_match_dtypes else fold(wanted) in fold(name):
                return True
        return data.loose and could_be(data.column(header), wanted)

"""The columns that give a table of text the types that a contract speaks of."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import polars as pl

from phaser.columns import Column
from phaser.columns.by_dtype import column_for
from phaser.columns.unconverted import DATE
from phaser.contracts.checks import CellCheck
from phaser.contracts.dtypes import (
    BOOLEAN,
    MOMENT,
    NUMBER,
    TEXT,
    TIME,
    dtype_named,
    family_of,
    family_of_value,
)
from phaser.contracts.files.types.time import TimeColumn
from phaser.contracts.operands import ColumnReference
from phaser.contracts.schema import Dtype, alternatives
from phaser.table import Table

if TYPE_CHECKING:
    from phaser.contracts.contract import Contract

_UNTYPED = (pl.String, pl.Object, pl.Null)
_MOSTLY = 0.5


def typed_columns(contract: "Contract", table: Table) -> list[Column]:
    """The contract's own columns, then its `extra_columns`."""
    return [*contract.columns, *extra_columns(contract, table)]


def extra_columns(contract: "Contract", table: Table) -> list[Column]:
    """A column for each one that must be cast, and is not among the contract's own.

    The schema gives the types. A text column that it leaves open is read as what the steps
    compare it with, since they could not be evaluated otherwise.

    >>> from phaser.contracts import Contract, Step
    >>> paid = Step("col_vals_gt", columns="fee", value=0)
    >>> loans = Contract("loans", schema={"ref": "Int64", "fee": None}, steps=[paid])
    >>> extra_columns(loans, Table.of(pl.DataFrame({"ref": ["7"], "fee": ["1.5"]})))
    [IntColumn('ref'), FloatColumn('fee')]
    """
    declared, compared = declared_types(contract), _compared_with(contract)
    columns: list[Column] = []
    for name, found in table.schema.items():
        if not name.strip() or any(column.matches(name) for column in contract.columns):
            continue
        if declared.get(name):
            column = _as_declared(table, name, alternatives(declared[name]))
        elif name in compared and found in (pl.String, pl.Object):
            column = _as_compared(table, name, compared[name])
        else:
            continue
        columns += [column] if column else []
    return columns


def declared_types(contract: "Contract") -> dict[str, Dtype]:
    schemas = [
        check.values["schema"]
        for step in reversed(contract.all_steps())
        if step.method == "col_schema_match" and step.active is not False and not step.pre
        for check in step.checks
    ]
    return {name: dtype for schema in schemas for name, dtype in schema.items() if dtype}


def _as_declared(table: Table, name: str, names: Sequence[str]) -> Column | None:
    found = table.schema[name]
    wanted = [dtype for dtype in map(dtype_named, names) if dtype is not None]
    if not wanted or found in wanted:
        return None
    # Of several number types, take one that does not refuse fractions.
    fractional = [each for each in wanted if each.is_float() or each.is_decimal()]
    dtype = wanted[0]
    if dtype.is_integer() and fractional and not _all_whole(table, name):
        dtype = fractional[0]
    if found not in _UNTYPED and family_of(found) != family_of(dtype):
        return None
    return column_for(name, dtype, TimeColumn)


def _compared_with(contract: "Contract") -> dict[str, str | None]:
    """For each column that steps need as more than text, the family of type, if they tell it."""
    families: dict[str, str | None] = {}
    for check in _cell_checks(contract):
        others = [each.name for each in check.operands if isinstance(each, ColumnReference)]
        family = next(filter(None, map(family_of_value, check.operands)), None)
        if family not in (None, TEXT) or TEXT not in (check.families or [TEXT]):
            for name in (check.column, *others):
                families[name] = families.get(name) or family
    return families


def _cell_checks(contract: "Contract") -> Iterator[CellCheck]:
    for step in contract.steps:
        if step.active is not False and not step.pre:
            yield from (check for check in step.checks if isinstance(check, CellCheck))


def _as_compared(table: Table, name: str, family: str | None) -> Column | None:
    table = table.select([name]).with_native_types()
    if table.schema[name] != pl.String:
        return None
    if family is None:
        dated = _count(table, name, rf"\d[-/.]\d+[-/.]\d|{DATE}")
        family = MOMENT if dated > _count(table, name, "(?s).") * _MOSTLY else NUMBER
    dtypes = {
        NUMBER: pl.Int64() if family == NUMBER and _all_whole(table, name) else pl.Float64(),
        MOMENT: pl.Datetime if family == MOMENT and _count(table, name, ":") else pl.Date(),
        BOOLEAN: pl.Boolean(),
        TIME: pl.Time(),
    }
    return column_for(name, dtypes[family], TimeColumn) if family in dtypes else None


def _all_whole(table: Table, name: str) -> bool:
    if (dtype := table.schema[name]) != pl.String:
        return dtype.is_integer()
    return not _count(table, name, r"[.,]\d|\d[eE]|\d{19}")


def _count(table: Table, name: str, pattern: str) -> int:
    return sum(int(text.str.contains(pattern).sum()) for text in table.parts(name))

"""Columns as plain data. The keys are the parameters of the column's class."""

import inspect
import re
from collections.abc import Iterable, Mapping
from datetime import date, time, tzinfo
from decimal import Decimal
from typing import Any

from phaser.columns import (
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)
from phaser.columns.base import as_list
from phaser.columns.headers import check_distinct
from phaser.columns.number import NumberColumn
from phaser.columns.typed import TypedColumn
from phaser.contracts.files.types import limited
from phaser.contracts.files.types.formats import FormattedColumn
from phaser.contracts.files.types.nested import ListColumn, ObjectColumn
from phaser.contracts.files.types.string import StringColumn
from phaser.contracts.files.types.time import TimeColumn
from phaser.errors import PhaserError, listing
from phaser.quality.entry import Entry, entries, is_text
from phaser.rules import Pattern
from phaser.table.text import text_of
from phaser.table.values import zone_name

# A column is made from the first class of its type that takes all of its keys.
TYPES: dict[str, tuple[type[Column], ...]] = {
    "text": (Column, FormattedColumn),
    "string": (StringColumn,),
    "int": (IntColumn, limited.LimitedIntColumn),
    "float": (FloatColumn, limited.LimitedFloatColumn),
    "decimal": (DecimalColumn, limited.LimitedDecimalColumn),
    "boolean": (BooleanColumn,),
    "date": (DateColumn, limited.LimitedDateColumn),
    "datetime": (DateTimeColumn, limited.LimitedDateTimeColumn),
    "time": (TimeColumn,),
    "list": (ListColumn,),
    "object": (ObjectColumn,),
}
_TYPE_OF = {kind: name for name, kinds in TYPES.items() for kind in kinds}

# In Python a fixer may name any attribute or builtin. A file is trusted with these alone.
FILE_FIXERS = (
    "capitalize", "casefold", "lower", "lstrip", "rstrip", "split", "splitlines", "strip",
    "swapcase", "title", "upper", "abs", "bool", "float", "int", "len", "round", "str",
    "date", "time", "year", "month", "day", "hour", "minute", "second", "weekday", "isoformat",
)  # fmt: skip

# The options whose values are of the column's own type.
_AS_CELLS = {
    "default", "allowed_values", "min_value", "max_value", "greater_than", "less_than",
    "multiple_of",
}  # fmt: skip
_NUMERAL = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?")
_HARMLESS = {"__init__", "__module__", "__doc__", "__qualname__", "__annotations__", "cache"}
_HARMLESS |= {"__firstlineno__", "__static_attributes__", "__dict__", "__weakref__"}


def options_of(kind: type[Column]) -> dict[str, inspect.Parameter]:
    """Every named parameter that `kind` takes or passes on, but for the column's name."""
    return {
        name: parameter
        for base in reversed(kind.__mro__[:-1])
        if "__init__" in vars(base)
        for name, parameter in inspect.signature(vars(base)["__init__"]).parameters.items()
        if parameter.default is not parameter.empty
    }


def columns_to_dicts(columns: Iterable[Column]) -> list[dict[str, Any]]:
    """Columns as JSON-safe data, without defaults. Raises `ValueError` for one that holds code.

    >>> columns_to_dicts([IntColumn("ref", null=False, min_value=1)])
    [{'name': 'ref', 'type': 'int', 'null': False, 'min_value': 1}]
    """
    return list(map(_to_dict, columns))


def _to_dict(column: Column) -> dict[str, Any]:
    kind = _stored_class(column)
    plain = kind(column.name)
    data: dict[str, Any] = {"name": column.name, "type": _TYPE_OF[kind]}
    for option in options_of(kind):
        if (value := getattr(column, option)) != getattr(plain, option):
            data[option] = _stored(column, option, value)
    return data


def _unwritable(column: Column, reason: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} cannot be written to a contract file: {reason}. "
        "Keep this contract in Python, or say the same with the column's plain options."
    )


def _stored_class(column: Column) -> type[Column]:
    """The column's class, or the one whose options it merely presets."""
    kind = next(base for base in type(column).__mro__ if base in _TYPE_OF)
    own = [vars(base) for base in type(column).__mro__ if base not in kind.__mro__]
    code = {name for names in own for name in names} - _HARMLESS
    if code := code | {name for name in vars(column) if callable(getattr(kind, name, None))}:
        raise _unwritable(column, f"it has Python code of its own ({listing(sorted(code))})")
    return kind


def _stored(column: Column, option: str, value: Any) -> Any:
    if option == "fix_value_fn":
        if not all(isinstance(fixer, str) and fixer in FILE_FIXERS for fixer in value):
            raise _unwritable(column, f"a file's fix_value_fn can only name {listing(FILE_FIXERS)}")
        return list(value)
    if isinstance(value, list | tuple):
        return [_stored(column, option, item) for item in value]
    if isinstance(value, Column):
        return {k: v for k, v in _to_dict(value).items() if (option, k) != ("items", "name")}
    if isinstance(value, re.Pattern):
        return Pattern(value).pattern
    if isinstance(value, tzinfo) and (zone := zone_name(value)):
        return zone
    if option == "allowed_values":
        value = column._declared(option, value)
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(column, TypedColumn) and isinstance(value, date | time):
        return value.isoformat()
    if option == "allowed_values" or (
        isinstance(column, NumberColumn) and isinstance(value, Decimal) and value.is_finite()
    ):
        return text_of(value)
    raise _unwritable(column, f"its {option} is a {type(value).__name__}, which is not plain data")


def columns_from_dicts(data: Any, path: str = "columns") -> list[Column]:
    """The columns that a list of mappings describes. Raises `ValueError`, naming the key.

    >>> columns_from_dicts([{"name": "ref", "type": "int", "min_value": 1}, {"name": "reader"}])
    [IntColumn('ref'), Column('reader')]
    """
    columns = [column_of(entry) for entry in entries([] if data is None else data, path)]
    try:
        check_distinct(columns)
    except PhaserError as error:
        raise ValueError(f"{path}: {error}") from None
    return columns


def column_of(entry: Entry, name: str | None = None) -> Column:
    """`name` is for the items of a list, which have none of their own."""
    # Most YAML readers take the key `null` for None.
    entry = Entry({"null" if k is None else k: v for k, v in entry.data.items()}, entry.path)
    type_name = entry.choice("type", TYPES) or "text"
    kinds = TYPES[type_name]
    known = options_of(kinds[-1])
    entry.only(["type", *known, *([] if name else ["name"])], f"of a column of type {type_name}")
    name = name or entry.text("name", needed=True)
    options = {key: _option(entry, name, known[key]) for key in known if key in entry}
    kind = next(kind for kind in kinds if options.keys() <= options_of(kind).keys())
    if issubclass(kind, NumberColumn):
        options |= {key: _as_number(options[key]) for key in options.keys() & _AS_CELLS}
    with entry.blame():
        column = kind(name, **options)
    for key in options.keys() & _AS_CELLS:
        if getattr(column, key) is None:
            raise entry.unexpected(key, f"a value of type {type_name}")
    if column.allowed_values:
        column.allowed_values = [column._declared("", value) for value in column.allowed_values]
    return column


def _option(entry: Entry, name: str, parameter: inspect.Parameter) -> Any:
    key, annotation = parameter.name, parameter.annotation
    if annotation in (bool, bool | None):
        return entry.flag(key)
    if annotation == int | None:
        return entry.count(key)
    if annotation == str | None or key == "pattern":
        return entry.text(key)
    if key == "items":
        return column_of(entry.child(key), name)
    if key == "fields":
        return list(map(column_of, entry.children(key)))
    given = as_list(value := entry.data[key])
    if isinstance(value, Mapping):
        raise entry.unexpected(key, "a value or a list of values")
    if key == "fix_value_fn" and not all(is_text(f) and f in FILE_FIXERS for f in given):
        raise entry.unexpected(
            key, f"names among {listing(FILE_FIXERS)}", " Other fixers can only be given in Python."
        )
    if key == "allowed_values" and any(isinstance(item, list | Mapping) for item in given):
        # Lists and objects are matched by their text.
        return [text_of(item) if isinstance(item, list | Mapping) else item for item in given]
    if key == "rename" and not all(map(is_text, given)):
        raise entry.unexpected(key, "a header or a list of headers")
    return value


def _as_number(value: Any) -> Any:
    """In a contract `1.250` has a decimal point, whatever the data's own convention."""
    if isinstance(value, list | tuple):
        return list(map(_as_number, value))
    return Decimal(value) if isinstance(value, str) and _NUMERAL.fullmatch(value) else value

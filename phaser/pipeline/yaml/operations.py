"""A transform's `operations`, as steps."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

from phaser.columns.base import as_list
from phaser.contracts.files.columns import column_of
from phaser.pipeline.yaml import sql_steps, table_steps
from phaser.pipeline.yaml.document import Document
from phaser.quality.entry import Entry, is_text
from phaser.steps import Step, builtin
from phaser.steps.columns import ColumnsStep
from phaser.table import PHASER_ROW_NUM

# Other names for types, as SQL and JSON Schema have them.
_TYPE_NAMES = {
    "integer": "int", "number": "float", "double": "float", "str": "text", "string": "text",
    "bool": "boolean", "timestamp": "datetime",
}  # fmt: skip


def steps_of(operation: Entry, document: Document) -> list[Step]:
    operation.only(_OPERATIONS, "of an operation")
    if len(operation.data) != 1:
        raise operation.error("expected one operation. Start each with its own dash.")
    [key] = operation.data
    return list(_OPERATIONS[key](operation, key, document))


def _mapping(operation: Entry, key: str) -> Entry:
    if not (entry := operation.child(key)).data:
        raise operation.unexpected(key, "a mapping of one or more columns")
    for name in entry.data:
        _refuse_reserved(entry, name, name)
    return entry


def _refuse_reserved(entry: Entry, key: str, name: str) -> None:
    if name == PHASER_ROW_NUM:
        raise entry.error(f"{name} is reserved for row numbers. Use another name.", key)


def _names(entry: Entry, key: str, document: Document) -> list[str]:
    """As written, so that a column may be called 2024 or NO."""

    def fits(value: Any) -> bool:
        plain = all(is_text(n) or isinstance(n, int | float | date) for n in as_list(value))
        return plain and bool(as_list(value)) and not isinstance(value, bool)

    given = entry.get(key, fits, "a column or a list of columns", needed=True)
    if not isinstance(given, list):
        return [str(document.as_written(entry.at(key), given))]
    return [str(document.as_written(f"{entry.at(key)}[{i}]", n)) for i, n in enumerate(given)]


def _long_form(operation: Entry, key: str, main: str, *others: str) -> tuple[Entry, str]:
    """Where the operation's main argument is: under `main` in a mapping, or right here."""
    if not isinstance(operation.data[key], dict):
        return operation, key
    (entry := operation.child(key)).only((main, *others), f"of {key}")
    return entry, main


def _rename(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    entry = _mapping(operation, key)
    spelt = {
        old: new and document.as_written(entry.at(old), new) for old, new in entry.data.items()
    }
    names = {old: Entry(spelt, entry.path).text(old, needed=True) for old in spelt}
    for old, new in names.items():
        _refuse_reserved(entry, old, new)
    yield table_steps.rename(names)


def _convert(operation: Entry, key: str, _: Document) -> Iterator[Step]:
    entry = _mapping(operation, key)
    columns, texts = [], []
    for name, given in entry.data.items():
        options = {"type": given} if isinstance(given, str) else Entry(given, entry.at(name)).data
        kind = _TYPE_NAMES.get(str(options.get("type")), options.get("type"))
        columns.append(column_of(Entry({**options, "type": kind}, entry.at(name)), name))
        texts += [name] * (kind == "text")
    if texts:
        yield table_steps.to_text(texts)
    yield ColumnsStep(columns, name=key)


def _defaults(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    entry = _mapping(operation, key)
    for name in entry.data:
        entry.get(name, lambda value: not isinstance(value, list | dict), "a value", needed=True)
    values = entry.data.items()
    yield table_steps.defaults({n: (v, document.as_written(entry.at(n), v)) for n, v in values})


def _add(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    entry = _mapping(operation, key)
    for name, given in entry.data.items():
        # YAML takes NO for false, 010 for 8 and 12:30 for 750.
        written = str(document.as_written(entry.at(name), given))
        value = (
            written if isinstance(given, int) and written.lower() != str(given).lower() else given
        )
        with entry.blame(name):
            if isinstance(given, list | dict):
                raise ValueError("expected a SQL expression or a value.")
            step = (
                sql_steps.sql_add(name, given)
                if isinstance(given, str)
                else builtin.derive(**{name: value})
            )
        yield step


def _filter(operation: Entry, key: str, _: Document) -> Iterator[Step]:
    text = operation.text(key, needed=True)
    with operation.blame(key):
        step = sql_steps.sql_filter(text)
    yield step


def _select(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    yield builtin.select_columns(_names(operation, key, document))


def _drop(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    yield table_steps.drop(_names(operation, key, document))


def _sort(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    entry, main = _long_form(operation, key, "by", "descending")
    names = _names(entry, main, document)

    def fits(value: Any) -> bool:
        flags = value if isinstance(value, list) else [value] * len(names)
        return len(flags) == len(names) and all(isinstance(flag, bool) for flag in flags)

    descending = entry.get("descending", fits, "true or false, or one of those for each column")
    yield table_steps.sort(names, descending or False)


def _distinct(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    entry, main = _long_form(operation, key, "columns", "keep")
    names = None if entry.data.get(main) in (True, None) else _names(entry, main, document)
    yield builtin.drop_duplicate_rows(names, keep=entry.choice("keep", ("first", "last")) or "last")


def _flatten(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    entry, main = _long_form(operation, key, "column", "deep")
    if entry.data.get(main) is True:
        yield builtin.flatten_all
    else:
        deep = entry.flag("deep") is not False
        yield from (builtin.flatten_column(name, deep) for name in _names(entry, main, document))


def _lookup(operation: Entry, key: str, document: Document) -> Iterator[Step]:
    (entry := operation.child(key)).only(("input", "source", "on"), "of lookup")
    yield builtin.lookup(
        entry.text(lookup_key(entry), needed=True), on=_names(entry, "on", document)
    )


def lookup_key(lookup: Entry) -> str:
    return "source" if "source" in lookup else "input"


_OPERATIONS: dict[str, Callable[[Entry, str, Document], Iterator[Step]]] = {
    "rename": _rename,
    "convert": _convert,
    "defaults": _defaults,
    "add": _add,
    "select": _select,
    "drop": _drop,
    "filter": _filter,
    "sort": _sort,
    "distinct": _distinct,
    "flatten": _flatten,
    "lookup": _lookup,
}

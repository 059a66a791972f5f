"""What a column's values stand for, such as a supplier's code, and whether they still do.

The notes go among the table's conventions, which checkpoints and rejects files keep.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Final

from phaser.table.table import Table, counting
from phaser.table.text import as_text
from phaser.table.values import missing_cells

Meaning = dict[str, Any]

_MEANINGS: Final = "__phaser_meanings__"
# In a meaning: the column has been given other values since.
CHANGED: Final = "changed"


def meanings_of(table: Table) -> Mapping[str, Meaning]:
    return table.origin.conventions.get(_MEANINGS, {})


def with_meanings(table: Table, meanings: Mapping[str, Meaning]) -> Table:
    known = {**meanings_of(table), **meanings}
    if not meanings and known.keys() <= set(table.headers):
        return table
    kept = {name: meaning for name, meaning in known.items() if name in table.headers}
    conventions = {**table.origin.conventions, _MEANINGS: kept}
    return replace(table, origin=replace(table.origin, conventions=conventions))


def noting_changes(before: Table, after: Table) -> Table:
    if not (known := meanings_of(after)):
        return after
    changed = {}
    for name, meaning in known.items():
        if name in after.headers and not meaning.get(CHANGED) and _differs(before, after, name):
            changed[name] = copy(meaning)
            changed[name][CHANGED] = True
    return with_meanings(after, changed)


def _differs(before: Table, after: Table, name: str) -> bool:
    """Whether some row has a value that it did not have. An emptied cell has none."""
    if name not in before.headers:
        return True
    if before.cells(name) == after.cells(name):
        return False
    old, new, numbers = before.column(name), after.column(name), after.numbers
    present = ~missing_cells(new)
    if not (old.dtype.is_numeric() and new.dtype.is_numeric()):
        old, new = as_text(old), as_text(new)
    # A step that rebuilds every row leaves only their order to go by.
    if numbers.count() or after.height != before.height:
        old = old.gather(
            numbers.replace_strict(before.numbers, counting(len(old), 0), default=None)
        )
    return bool((new.ne_missing(old) & present).any())

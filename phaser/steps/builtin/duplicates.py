"""Finding and removing repeated rows."""

from phaser.errors import PhaserError
from phaser.rules import Unique
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin.shared import Columns, headers_of, names_of
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.table import counting


def check_unique(column: Columns, strip: bool = True, ignore_case: bool = False) -> Step:
    """Report each row that repeats an earlier row's value in one column, or in several together."""
    names = names_of("check_unique", column)
    rule = Unique(strip, ignore_case)

    def apply(table: Table, ledger: Ledger) -> Table:
        ledger.bad_rows(rule.copies(table, headers_of(table, names)), rule.kind)
        return table

    return BuiltinStep("check_unique", apply, options={"columns": names, "rule": rule})


def drop_duplicate_rows(columns: Columns | None = None, *, keep: str = "last") -> Step:
    """Of rows that agree in `columns` (or in all), keep the `"first"` or the `"last"`.

    >>> drop_duplicate_rows("id")([{"id": 1, "v": "old"}, {"id": 1, "v": "new"}])
    [{'id': 1, 'v': 'new'}]
    """
    names = None if columns is None else names_of("drop_duplicate_rows", columns)
    if keep not in ("first", "last"):
        raise PhaserError(f"drop_duplicate_rows has keep={keep!r}. Use 'first' or 'last'.")

    def apply(table: Table, _: Ledger) -> Table:
        headers = headers_of(table, names) if names else table.headers
        if not headers:
            return table
        leaders = Unique().leaders(table, headers, last=keep == "last")
        return table.filter(leaders == counting(table.height, 0))

    return BuiltinStep("drop_duplicate_rows", apply, options={"columns": names, "keep": keep})

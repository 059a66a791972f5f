"""The result of a comparison."""

from collections.abc import Mapping
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, Any

import polars as pl

from phaser.diff import render
from phaser.diff.rows import Matching
from phaser.diff.side import Side
from phaser.diff.values import spelt
from phaser.errors import PhaserError, listing
from phaser.table import PHASER_ROW_NUM

if TYPE_CHECKING:
    from markupsafe import Markup

SAMPLES = 10


class TableDiff:
    """Added, removed and changed rows, cells and columns. Columns go by their new names.

    A row counts as changed only for a cell in a column that both tables have.
    """

    def __init__(
        self,
        old: Side,
        new: Side,
        key: Mapping[str, str],
        shared: Mapping[str, str],
        rows: Matching,
        changes: Mapping[str, pl.Series],
    ) -> None:
        self._old, self._new, self._key, self._rows = old, new, key, rows
        self._was = {now: was for was, now in shared.items()}
        # For each column, which of the pairs of rows differ in it.
        self._changes = changes
        self.key = list(key.values())
        self.columns_added = [name for name in new.headers if name not in self._was]
        self.columns_removed = [name for name in old.headers if name not in shared]
        self.columns_renamed = {was: now for was, now in shared.items() if was != now}
        self.changes_by_column = {name: len(at) for name, at in changes.items()}
        self.cells_changed = sum(self.changes_by_column.values())
        self.rows_old, self.rows_new = old.table.height, new.table.height
        self.rows_removed, self.rows_added = map(len, rows.left)
        self.rows_changed = len(self._changed())
        self.rows_unchanged = len(rows.pairs) - self.rows_changed
        # The `line` and `text` of a run's source rows that have no cells, and so are in no table.
        self.malformed = pl.DataFrame(schema={"line": pl.UInt32, "text": pl.String})
        self.notes = [
            f"Not compared, as not part of the table: line{'s' * (len(lines) > 1)} "
            f"{listing(lines)} of {side.name}."
            for side in (old, new)
            if (lines := side.skipped_lines)
        ]

    @property
    def rows_malformed(self) -> int:
        return self.malformed.height

    @property
    def has_changes(self) -> bool:
        rows = self.rows_added or self.rows_removed or self.rows_changed or self.rows_malformed
        return bool(rows or self.columns_added or self.columns_removed or self.columns_renamed)

    @cached_property
    def added(self) -> pl.DataFrame:
        """The rows that only the new table has."""
        return self._new.rows(self._rows.left[1])

    @cached_property
    def removed(self) -> pl.DataFrame:
        """The rows that only the old table has."""
        return self._old.rows(self._rows.left[0])

    @cached_property
    def changed(self) -> pl.DataFrame:
        """The changed rows, as the new table has them."""
        return self._new.rows(self._rows.pairs["new"].gather(self._changed()))

    @cached_property
    def cells(self) -> pl.DataFrame:
        """Each changed cell: `old_row`, `new_row`, and as text `key`, `column`, `old`, `new`."""
        return self._cells(self._changes).drop("pair")

    def to_dict(self, samples: int = SAMPLES) -> dict[str, Any]:
        """Every count, and up to `samples` rows of each kind with cells as text. Fit for JSON."""
        if samples < 0:
            raise PhaserError(f"samples is {samples}. Give a count of rows, 0 or more.")
        sides = ("old", "new")
        return {
            "old": self._old.name,
            "new": self._new.name,
            "key": self.key,
            "has_changes": self.has_changes,
            "rows_old": self.rows_old,
            "rows_new": self.rows_new,
            "rows_added": self.rows_added,
            "rows_removed": self.rows_removed,
            "rows_changed": self.rows_changed,
            "rows_unchanged": self.rows_unchanged,
            "rows_malformed": self.rows_malformed,
            "notes": self.notes,
            "cells_changed": self.cells_changed,
            "changes_by_column": self.changes_by_column,
            "columns_added": self.columns_added,
            "columns_removed": self.columns_removed,
            "columns_renamed": self.columns_renamed,
            "repeated_keys": dict(zip(sides, self._rows.repeated_keys, strict=True)),
            "missing_keys": dict(zip(sides, self._rows.missing_keys, strict=True)),
            "samples": {
                "changed": self._sample_changes(samples),
                "added": _sample_rows(self._new, self._rows.left[1].head(samples)),
                "removed": _sample_rows(self._old, self._rows.left[0].head(samples)),
                "malformed": self.malformed.head(samples).to_dicts(),
            },
        }

    def to_text(self, samples: int = SAMPLES) -> str:
        """Plain text, with nothing in it that a terminal would act on."""
        return "\n".join(line for line, _ in render.lines(self.to_dict(samples)))

    def to_html(self, samples: int = SAMPLES) -> str:
        """A whole page, which needs no other file."""
        facts = self.to_dict(samples)
        return render.page(render.title(facts), [("", facts)])

    def to_html_fragment(self, samples: int = SAMPLES, *, css: bool = True) -> "Markup":
        """A `<div>` for another page. Of several on one page, only one needs its `css`."""
        return render.fragment(self.to_dict(samples), css)

    def _repr_html_(self) -> str:
        return str(self.to_html_fragment())

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<TableDiff: {render.headline(self.to_dict(0))}>"

    def _changed(self) -> pl.Series:
        return pl.concat([pl.Series(dtype=pl.UInt32), *self._changes.values()]).unique().sort()

    def _cells(self, changes: Mapping[str, pl.Series]) -> pl.DataFrame:
        # With no change, the row numbers stand in to give the frame its columns.
        changes = changes or {PHASER_ROW_NUM: pl.Series(dtype=pl.UInt32)}
        parts = []
        for name, at in changes.items():
            old, new = self._rows.pairs[at]
            keys = [spelt(self._new.cells(key, new)).alias(key) for key in self._shown_key()]
            part = {
                "pair": at,
                "old_row": self._old.cells(PHASER_ROW_NUM, old),
                "new_row": self._new.cells(PHASER_ROW_NUM, new),
                **({"key": pl.DataFrame(keys).to_struct()} if keys else {}),
                "column": pl.repeat(name, len(at), eager=True),
                "old": spelt(self._old.cells(self._was.get(name, name), old)),
                "new": spelt(self._new.cells(name, new)),
            }
            parts.append(pl.DataFrame(part))
        return pl.concat(parts).sort("pair", maintain_order=True)

    def _shown_key(self) -> list[str]:
        return [name for name in self.key if name in self._was]

    def _sample_changes(self, most: int) -> list[dict[str, Any]]:
        # Columns take turns, so that a rare change is not crowded out by a common one.
        turns = zip_longest(*(at.head(most) for at in self._changes.values()))
        firsts = dict.fromkeys(at for at in chain.from_iterable(turns) if at is not None)
        chosen = pl.Series(list(islice(firsts, most)), dtype=pl.UInt32).implode()
        found = {name: at.filter(at.is_in(chosen)) for name, at in self._changes.items()}
        rows: dict[int, dict[str, Any]] = {}
        for cell in self._cells({name: at for name, at in found.items() if len(at)}).to_dicts():
            place = {"old_row": cell["old_row"], "new_row": cell["new_row"]}
            row = rows.setdefault(cell["pair"], place | {"key": cell.get("key", {}), "cells": {}})
            row["cells"][cell["column"]] = {"old": cell["old"], "new": cell["new"]}
        return list(rows.values())


def _sample_rows(side: Side, at: pl.Series) -> list[dict[str, Any]]:
    if at.is_empty():
        return []
    columns = {name: spelt(side.cells(name, at)) for name in side.headers}
    return [
        {"row": number, "cells": {name: cells[index] for name, cells in columns.items()}}
        for index, number in enumerate(side.cells(PHASER_ROW_NUM, at))
    ]

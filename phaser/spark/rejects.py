"""A part's rejected rows, put together from the letters that steps sent to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from phaser.context import Context
from phaser.events import WARNING
from phaser.formats.base import MALFORMED
from phaser.formats.csv import CSV
from phaser.formats.files import write_table
from phaser.formats.kinds import NULL
from phaser.formats.rejects import READ_AS, kinds_in, rejects_table
from phaser.policy import ON_ERROR_COLLECT
from phaser.spark.accounts import Letter
from phaser.spark.part import Part, blank_frame
from phaser.spark.shipping import loads
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE
from phaser.table.values import filled_with, nulls

_STAND_IN = pl.DataFrame(
    {"row_num": pl.Series([0], dtype=ROW_NUM_TYPE), "code": MALFORMED, "value": ""}
)


class Written(NamedTuple):
    """What a part made of its own rows."""

    has_notes: bool
    kinds: Mapping[str, str]


class Rejects(NamedTuple):
    """What all parts must agree on, to write the same columns."""

    headers: Sequence[str]
    conventions: Mapping[str, Any]
    has_malformed: bool
    has_notes: bool = False
    kinds: Mapping[str, str] | None = None

    def ledger_of(self, part: Part) -> Ledger:
        """The ledger that the phase would have kept for this part alone."""
        bundles = map(loads, part.received.sort("sender")["data"])
        letters: list[Letter] = [letter for bundle in bundles for letter in bundle]
        letters.sort(key=lambda letter: letter.turn)
        events = pl.concat([letter.events for letter in letters])
        frames = [part.frame, *(letter.strays for letter in letters if letter.strays.height)]
        table = replace(part, frame=blank_frame({})).table()
        table = table.with_pieces(list(map(self._with_headers, frames)))
        entry = table.filter(table.numbers <= table.origin.last_number)
        ledger = Ledger("", entry, Context(), ON_ERROR_COLLECT)
        malformed = ~events["row_num"].is_in(table.numbers.implode()) & (events["type"] != WARNING)
        ledger.malformed(events.filter(malformed))
        ledger.log.add_many(events.filter(~malformed))
        ledger.balance(table, table)
        return ledger

    def _with_headers(self, frame: pl.DataFrame) -> pl.DataFrame:
        names = [*self.headers, PHASER_ROW_NUM]
        return pl.DataFrame([frame.get_column(n, default=nulls(n, frame.height)) for n in names])

    def write(self, ledger: Ledger, path: Path) -> Written:
        if self.has_malformed:
            # With a row numbered 0 to stand for them, every part has their columns.
            ledger.malformed(_STAND_IN)
        rejected = ledger.rejected_rows()
        kinds = self.kinds or kinds_in(rejected)
        table = rejects_table(rejected, ledger.log.since(0), self.conventions, kinds)
        table = table.map(lambda rows: rows.filter(rows[PHASER_ROW_NUM] > 0))
        if self.has_notes and READ_AS not in table.headers:
            table = table.with_columns({READ_AS: table.split(filled_with("{}", table.height))})
        write_table(table, path, CSV)
        return Written(READ_AS in table.headers, kinds)

    def agreed(self, parts: Sequence[Written]) -> "Rejects | None":
        """How to write the parts again, if they differ. A column's first value gives its kind."""
        if all(part == parts[0] for part in parts):
            return None
        kinds = {
            name: next((part.kinds[name] for part in parts if part.kinds[name] != NULL), NULL)
            for name in parts[0].kinds
        }
        return self._replace(has_notes=any(part.has_notes for part in parts), kinds=kinds)

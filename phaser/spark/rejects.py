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
from phaser.formats.rejects import READ_AS, rejects_table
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


class Rejects(NamedTuple):
    """What all parts must agree on, to write the same columns."""

    headers: Sequence[str]
    conventions: Mapping[str, Any]
    has_malformed: bool
    has_notes: bool = False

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

    def write(self, ledger: Ledger, path: Path) -> bool:
        """Returns whether the part has notes on how to read it."""
        if self.has_malformed:
            # With a row numbered 0 to stand for them, every part has their columns.
            ledger.malformed(_STAND_IN)
        table = rejects_table(ledger.rejected_rows(), ledger.log.since(0), self.conventions)
        table = table.map(lambda rows: rows.filter(rows[PHASER_ROW_NUM] > 0))
        if self.has_notes and READ_AS not in table.headers:
            table = table.with_columns({READ_AS: table.split(filled_with("{}", table.height))})
        write_table(table, path, CSV)
        return READ_AS in table.headers

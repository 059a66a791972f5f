"""Steps over one row at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import polars as pl

from phaser.policy import ON_ERROR_STOP_NOW
from phaser.steps.base import Decorator, FunctionStep
from phaser.steps.ledger import Ledger
from phaser.steps.row_access import Access, access_of
from phaser.steps.row_piece import Piece
from phaser.steps.row_results import Results
from phaser.table import Table
from phaser.table.records import Record

# Enough dicts at a time to make Polars' overhead small, and few enough to take little memory.
_PIECE_CELLS = 80_000
_FEWEST_ROWS = 500


class RowStep(FunctionStep):
    """Make a step of a function that takes a row, as a dict, and returns one.

    >>> @row_step
    ... def add_total(row):
    ...     row["total"] = row["price"] * row["quantity"]
    ...     return row
    >>> add_total({"price": 2, "quantity": 3})
    {'price': 2, 'quantity': 3, 'total': 6}
    """

    kind = "row"

    def access(self) -> Access | None:
        return access_of(self.function)

    def run(self, table: Table, ledger: Ledger) -> Table:
        if not table.height:
            return replace(table, open_headers=True)
        call = self.bound(ledger.context)
        results = Results(table)
        held: list[Piece] = []
        watched = self.wants_context or self.side_effect
        for piece in pieces_of(table, self.access(), ledger):
            if not watched and piece.can_share_a_row(results.seen):
                finished = piece.call_sharing_a_row(call, ledger)
            else:
                finished = call_on_rows(self, call, piece, held, ledger)
            if not finished:
                return table
            self._check_results(piece)
            # A step that remembers only the previous row has let go of the last piece by now.
            if held and not held[-1].is_held():
                results.add(held.pop())
            if piece.is_held():
                held.append(piece)
            else:
                results.add(piece)
        for piece in held:
            results.add(piece)
        return results.table()

    def _check_results(self, piece: Piece) -> None:
        if piece.in_place:
            return
        for kind in set(map(type, piece.results)) - {dict, type(None)}:
            if not issubclass(kind, Mapping):
                raise self.wrong_result(next(r for r in piece.results if type(r) is kind), _A_ROW)
            piece.has_views |= not issubclass(kind, dict)


_A_ROW = "the row, as a dict (to reject a row, raise DropRowException)"


def pieces_of(table: Table, access: Access | None, ledger: Ledger) -> Iterator[Piece]:
    schema = table.schema
    # Assigning a key that only some rows have decides where it stands among all the columns.
    if access and any(schema.get(name) == pl.Object for name in access.changed):
        access = None
    names = list(schema)
    if access and access.in_place:
        names = [name for name in names if name in access.keys or schema[name] == pl.Object]
    width = len(access.keys) if access else len(schema)
    done, total = 0, table.height
    for index, chunk in enumerate(table.select(names).chunks):
        start = 0
        for frame in chunk.iter_slices(max(_PIECE_CELLS // max(width, 2), _FEWEST_ROWS)):
            ledger.advance(done, total)
            yield Piece(frame, access, (index, start))
            done, start = done + frame.height, start + frame.height


def call_on_rows(
    step: FunctionStep,
    call: Callable[[Record], Any],
    piece: Piece,
    held: Sequence[Piece],
    ledger: Ledger,
) -> bool:
    """Fill `piece.results`. False if the step must go no further.

    `held` are earlier pieces with rows that the step has kept.
    """
    results = piece.results

    def locate(row: object) -> int:
        """Any dict but one that the step was given stands for the current row."""
        numbers = (each.number_of(row) for each in (piece, *held))
        return next(filter(None, numbers), None) or piece.number_at(len(results))

    ledger.context.locate = locate
    rows: Iterator[Record] = iter(piece.rows(traced=step.wants_context))
    # An error reported through the context raises nothing, so it has to be looked for.
    if step.side_effect or (step.wants_context and ledger.policy == ON_ERROR_STOP_NOW):
        rows = takewhile(lambda _: not ledger.failed, rows)
    keep = results.append
    try:
        while not ledger.stopped:
            try:
                for row in rows:
                    if (result := call(row)) is None:
                        raise step.wrong_result(None, _A_ROW)
                    keep(result)
                break
            except Exception as error:
                if ledger.row_raised(piece.number_at(len(results)), error):
                    keep(piece.as_it_was(len(results)))
                else:
                    keep(None)
                    piece.has_rejects = True
    finally:
        ledger.context.locate = None
    return not ledger.stopped and len(results) == len(piece.numbers)


row_step = Decorator(RowStep)

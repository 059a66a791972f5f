"""What the phases' columns tell the reader of a source."""

from collections.abc import Sequence

from phaser.columns.request import among_strangers, cells_wanted
from phaser.formats.base import Request
from phaser.formats.options import ReadOptions
from phaser.phase.plan import PhasePlan
from phaser.pipeline.wiring import all_columns, first_columns


def request_for(
    plans: Sequence[PhasePlan],
    borrowers: Sequence[PhasePlan],
    options: ReadOptions,
    chunk_rows: int,
) -> Request:
    """`plans` get the rows. `borrowers` only look things up in them."""
    columns = next(filter(None, map(first_columns, plans)), [])
    declared = [column.header_keys() for column in columns]
    optional = [column.header_keys() for column in columns if not column.required]
    # A phase with nothing in it, such as a YAML extract, hands its rows on unseen.
    busy = [plan for plan in plans if plan.columns or plan.steps]
    first = first_columns(busy[0]) if busy else []
    later = (column for plan in (*busy, *borrowers) for column in all_columns(plan))
    typed = cells_wanted(first, later)
    typed = among_strangers(typed) if borrowers else typed
    return Request(options, declared, chunk_rows, optional, typed)

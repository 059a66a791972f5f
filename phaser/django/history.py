"""What a save needs to know about the phases before and after it."""

from dataclasses import dataclass, replace

import polars as pl

from phaser.context import Context
from phaser.django.notes import ABSENT, GIVEN, PRESENCE, noted
from phaser.errors import PhaserError
from phaser.events import WARNING
from phaser.formats.rejects import ENTRY
from phaser.pipeline.snapshot import part_name
from phaser.table import ROW_NUM_TYPE, Origin, Table
from phaser.table.names import header_key
from phaser.table.values import missing_cells


def was_given(context: Context, table: Table, name: str) -> bool | None:
    """False for a column that the source lacked and no step filled, such as an optional one.

    None if the rows come from a checkpoint or a later phase's rejects, which do not say.
    """
    if any(_has_cells(chunk.get_column(name)) for chunk in table.select([name]).chunks):
        return True
    presence = noted(table.origin, name, PRESENCE)
    if presence == GIVEN:
        return True
    if not is_from_source(context, name):
        return False
    if not (is_fed_back(table) or _is_resumed(context)):
        return True
    # After warnings, empty cells keep the stored values either way.
    return False if presence == ABSENT or was_warned_about(table) else None


def is_from_source(context: Context, name: str) -> bool:
    """Whether the rows had this header as they entered each phase of this run."""
    # A foreign key's header may be its attribute.
    keys = {header_key(name), header_key(f"{name}_id")}
    return not any(keys.isdisjoint(map(header_key, t.headers)) for t in context.entered.values())


def is_fed_back(table: Table) -> bool:
    """Whether the rows are rejects that passed some phases in an earlier run."""
    return bool(table.origin.conventions.get(ENTRY, {}).get("after"))


def was_warned_about(table: Table) -> bool:
    """Whether the rows are rejects that came back without the warnings of earlier phases."""
    return is_fed_back(table) and bool(table.origin.conventions[ENTRY].get("warned"))


def _has_cells(values: pl.Series) -> bool:
    """Empty text counts, since an absent column is null. After a step it may be NaN too."""
    empty = values.is_null() if values.dtype == pl.String else missing_cells(values)
    return not empty.all()


def _is_resumed(context: Context) -> bool:
    """Whether the working directory has the state of a phase that this run has not entered."""
    if (folder := context.working_dir) is None:
        return False
    own = {folder / part_name(str(phase), "state.json") for phase in context.entered}
    return not own.issuperset(folder.glob(part_name("x", "state.json").replace("x.", "*.")))


@dataclass(frozen=True)
class _Traced(Origin):
    # One for each save that the rows have been through.
    marks: tuple[object, ...] = ()


def traced(table: Table) -> Table:
    """`table` with a mark that every table made from it inherits, and no other branch has."""
    origin = table.origin
    # Renumbering replaces `lines`, which is how `rejected_since` can tell.
    lines = pl.Series(dtype=pl.UInt32) if origin.lines is None else origin.lines
    marks = (*getattr(origin, "marks", ()), object())
    return replace(table, origin=replace(_Traced(**vars(origin)), lines=lines, marks=marks))


def rejected_since(context: Context, origin: Origin, phase: str, start: int) -> pl.Series:
    """The numbers of the rows of a traced table that `phase`, or one that it fed, rejected."""
    assert isinstance(origin, _Traced)
    if not (batches := context.log.batches(start, ["phase", "type", "row_num"])):
        return pl.Series(dtype=ROW_NUM_TYPE)
    events = pl.concat(batch.filter(pl.col("type") != WARNING).drop_nulls() for batch in batches)
    phases = [phase]
    for name in events["phase"].unique():
        later = context.entered[name].origin
        if origin.marks[-1] not in getattr(later, "marks", ()):
            continue
        if later.lines is not origin.lines:
            raise PhaserError(
                f"Phase {name!r} rejected rows that were renumbered after phase {phase!r} chose "
                "them to be saved, so they cannot be told from the good ones. "
                "Move save_to_model after it, or do not renumber."
            )
        phases.append(name)
    return events.filter(pl.col("phase").is_in(phases))["row_num"]

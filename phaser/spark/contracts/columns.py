"""A contract's columns. Each part keeps its verdicts, and its cells as they came, out of sight."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from phaser.columns import Column
from phaser.contracts import Contract, column_steps
from phaser.contracts.results import StepResult
from phaser.rules import Unique
from phaser.spark.contracts.results import PartData, SparkStepResult
from phaser.spark.part import Made, Part
from phaser.spark.shape import common_schema, sketch_of
from phaser.spark.steps.columns import by_row
from phaser.spark.steps.duplicates import later_copies, named
from phaser.spark.survey import matched, settle
from phaser.spark.table import SparkTable
from phaser.table import Origin, Table
from phaser.table.table import counting
from phaser.table.values import filled_with, take

_GIVEN, _FAILING = "__phaser_given__", "__phaser_failing__"


def apply_columns(
    table: SparkTable, names: Sequence[str], contract: Contract
) -> tuple[SparkTable, list[str], list[StepResult]]:
    """The table after the columns, the names of those that show, and a result for each."""
    planned = column_steps.apply(contract, PartData(table.blank(), names))[1]
    results = {str(r.column): SparkStepResult(**vars(r)) for r in planned}
    headers = matched(names, table.origin, contract.columns)
    origin = Origin(settled=settle(table, headers.items()).answers)
    columns = list(map(by_row, contract.columns))
    while True:
        work = partial(_applied, names, list(headers), origin, columns)
        store = table.remake(work)
        lost = {name: why for _, own, _ in store.reports.values() for name, why in own.items()}
        for name, (reason, error) in lost.items():
            results[name].reason, results[name].error = reason, error
        columns = [column for column in columns if column.name not in lost]
        # A column that one part cannot read must be left alone in all.
        if all(own.keys() == lost.keys() for _, own, _ in store.reports.values()):
            break
    sketches = [sketch for sketch, _, _ in store.reports.values()]
    after = table.now_in(store, table.heights)
    after = after.shaped(common_schema(sketches, sketches[0], widen=True)).natively()
    for result in results.values():
        result.n, result.n_failed, result.failing = table.height, None, None
    for column in columns:
        results[column.name].n_failed = sum(own[column.name] for *_, own in store.reports.values())
    unique = [c.name for c in contract.columns if c.unique and results[c.name].evaluated]
    sound = partial(_sound, [_FAILING + column.name for column in columns])
    found = {
        name: later_copies(after.changed(partial(sound, name)), [name], Unique()) for name in unique
    }
    for name, copies in found.items():
        if copies:
            store = after.receiving(copies).remake(partial(_with_copies, _FAILING + name))
            after = after.now_in(store, after.heights)
            results[name].n_failed = sum(store.reports.values())
    held_as = {header: _GIVEN + header for header in headers}
    for name, result in results.items():
        result.table, result.locate = after, partial(_locate, names, held_as, _FAILING + name)
    shown = [name for name in after.headers if not name.startswith((_GIVEN, _FAILING))]
    return after, shown, list(results.values())


def _applied(
    names: Sequence[str], headers: list[str], origin: Origin, columns: list[Column], part: Part
) -> Made:
    data, contract = PartData(part, names), Contract("part")
    contract.columns = columns
    own = Table.of(data.frame(headers), origin)
    revised, results = column_steps.apply_to(data, own, contract, columns)
    masks = {str(r.column): r.failing for r in results if r.failing is not None}
    cells = [
        *revised.frame(),
        *(data.column(header).alias(_GIVEN + header) for header in headers),
        *(mask.alias(_FAILING + name) for name, mask in masks.items()),
    ]
    lost = {str(r.column): (r.reason, r.error) for r in results if not r.evaluated}
    counts = {name: int(mask.sum()) for name, mask in masks.items()}
    return Made(part.with_columns(cells), (sketch_of(cells), lost, counts))


def _sound(masks: Sequence[str], name: str, part: Part) -> Part:
    """A row that has already failed does not make a later one a repeat, so it loses its key."""
    failed = filled_with(False, part.frame.height)
    for mask in masks:
        failed |= part.frame[mask]
    at = counting(len(failed), 0).set(failed, None)
    return part.with_columns([take(c, at) if c.name == name else c for c in part.columns])


def _with_copies(name: str, part: Part) -> Made:
    mask = (part.frame[name] | named(part)).alias(name)
    return Made(replace(part, frame=part.frame.with_columns(mask)), int(mask.sum()))


def _locate(
    names: Sequence[str], held_as: dict[str, str], mask: str, part: Part
) -> tuple[PartData, pl.Series]:
    return PartData(part, names, held_as), part.frame[mask].arg_true()

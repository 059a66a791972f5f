"""Which way each step runs on Spark, or why it cannot. All are decided before any work starts."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import groupby
from types import CodeType
from typing import Any

from phaser.errors import TableError
from phaser.policy import ON_ERROR_STOP_NOW
from phaser.spark.ledger import SparkLedger
from phaser.spark.sharing import refusal, sets_variable
from phaser.spark.shipping import shipped
from phaser.spark.steps import by_part, duplicates, groups, sort
from phaser.spark.steps.columns import SparkColumns
from phaser.spark.table import SparkTable
from phaser.steps.base import BuiltinStep, FunctionStep, Step, WholeTableStep
from phaser.steps.columns import ColumnsStep
from phaser.steps.context import ContextStep
from phaser.steps.row import RowStep

Way = Callable[[Any, SparkTable, SparkLedger], SparkTable]

_WHOLE_TABLE: dict[str, Way] = {
    "check_unique": duplicates.check_unique,
    "drop_duplicate_rows": duplicates.drop_duplicate_rows,
    "sort_by": sort.sort_by,
    "pivot": groups.pivot,
    "flatten_column": by_part.flatten,
    "flatten_all": by_part.flatten,
}
_BY_ROW: dict[str, Way] = {
    "derive": by_part.expressions,
    "filter_rows": by_part.expressions,
    "lookup": by_part.lookup,
}


class SparkStep(Step):
    def __init__(self, step: Step, way: Way) -> None:
        self.kind = step.kind  # type: ignore[misc]
        self.__name__, self.side_effect = step.__name__, step.side_effect
        self.step, self._way = step, way

    def run(self, table: Any, ledger: Any) -> Any:
        # With no rows, one part is the whole table.
        way = self._way if table.height or isinstance(self.step, ContextStep) else by_part.each_part
        try:
            return way(self.step, table, ledger)
        except TableError as error:
            ledger.table_raised(error)
            return table


def steps_on_spark(steps: Sequence[Step], policy: str) -> list[Step]:
    """Neighbouring row steps share a pass, if none can affect what the next may do."""

    def is_plain(step: Step) -> bool:
        quiet = not (step.side_effect or step.extra_outputs or policy == ON_ERROR_STOP_NOW)
        return isinstance(step, RowStep) and quiet

    found: list[Step] = []
    for plain, group in groupby(steps, is_plain):
        run = list(group)
        found += map(partial(SparkStep, way=_Together(run)) if plain else on_spark, run)
    return found


class _Together:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._tables: Iterator[SparkTable] | None = None

    def __call__(self, _: Step, table: SparkTable, ledger: SparkLedger) -> SparkTable:
        self._tables = self._tables or ledger.apply_together(table, self._steps)
        return next(self._tables)


def on_spark(step: Step) -> Step:
    for part in (step, *(step.columns if isinstance(step, ColumnsStep) else ())):
        # Why it must run in the caller's process, and the way out.
        if reasons := getattr(part, "one_machine", None):
            raise refusal(step.__name__, *reasons)
    if not isinstance(step, ContextStep) and step.kind != "contract":
        _check_pickles(step)
    if isinstance(step, ColumnsStep):
        return as_kind(step, SparkColumns)
    if step.kind == "contract":
        # Contracts take a while to import, and most phases have none.
        from phaser.spark.steps.contract import contract_step

        return contract_step(step)
    return SparkStep(step, _way_of(step))


def as_kind(step: Step, ours: type[Step]) -> Step:
    """A copy of `step`, with `ours` in place of its base class. A subclass keeps what it adds."""
    other, kind = copy(step), type(step)
    other.__class__ = ours if issubclass(ours, kind) else type(kind.__name__, (kind, ours), {})
    return other


def _way_of(step: Step) -> Way:
    name = step.__name__
    if isinstance(step, ContextStep):
        return by_part.on_driver
    if isinstance(step, FunctionStep):
        _check_context(step)
    if isinstance(step, RowStep) or (isinstance(step, BuiltinStep) and step.by_row):
        return (isinstance(step, BuiltinStep) and _BY_ROW.get(name)) or by_part.each_part
    if isinstance(step, WholeTableStep) and step.partition_by:
        return groups.by_groups
    if isinstance(step, WholeTableStep) and step.kind != "transform":
        way_out = "Give it partition_by=, so that it gets whole groups, or make it a row step."
        raise refusal(name, "it needs the whole table on one machine", way_out)
    if isinstance(step, BuiltinStep):
        if step.options.get("aggregates") is False:
            return by_part.sql
        if name in _WHOLE_TABLE:
            return _WHOLE_TABLE[name]
        if name not in _BY_ROW:
            raise by_part.looks_at_other_rows(name)
        by_part.check_expressions(step)
        return _BY_ROW[name]
    raise refusal(
        name,
        "it needs the whole table on one machine",
        "Do this in Spark, before the run or to result.to_spark().",
    )


def _check_context(step: FunctionStep) -> None:
    code = getattr(step.function, "__code__", None)
    if code and step.wants_context and "add_variable" in _names_in(code):
        raise sets_variable(step.__name__)
    for name in set(step.extra_sources) & set(step.extra_outputs):
        what = f"it both reads and adds to {name!r}, of which each worker has a copy"
        raise refusal(step.__name__, what, "Add to another output, and join the two afterwards.")


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()


def _check_pickles(step: Step) -> None:
    try:
        shipped(step)
    except Exception as error:
        raise refusal(
            step.__name__,
            f"something that it uses cannot be sent to the executors ({error})",
            "Open connections and files in a function under @functools.cache, and call that.",
        ) from error

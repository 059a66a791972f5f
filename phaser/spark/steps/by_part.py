"""Steps that work on each part alone, once they know a little about the others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import getclosurevars
from typing import Any, cast

import polars as pl

from phaser.columns.by_dtype import column_for
from phaser.context import Context
from phaser.errors import PhaserError, TableError
from phaser.events import WARNING
from phaser.policy import ON_ERROR_WARN
from phaser.spark.ledger import SparkLedger, running
from phaser.spark.loans import loans_for, with_plain_types
from phaser.spark.part import Part, facts_of
from phaser.spark.sharing import refusal
from phaser.spark.survey import settle
from phaser.spark.table import SparkTable
from phaser.steps.base import BuiltinStep, Step
from phaser.steps.builtin import derive
from phaser.steps.builtin.lookup import side_table
from phaser.steps.builtin.shared import is_by_row
from phaser.steps.ledger import Ledger
from phaser.table import Origin, Table
from phaser.table.native import native
from phaser.table.values import missing_cells

# Where these put decimals together, all get the most places among them.
_WIDENING = ("unpivot", "defaults", "add")


def each_part(step: Step, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    widen = isinstance(step, BuiltinStep) and step.__name__ in _WIDENING
    return ledger.apply(table, running(step), step, widen=widen)


def _given_to(step: BuiltinStep) -> tuple[dict[str, Any], list[Any]]:
    """The columns of a `derive`; and their values, or the expression of a `filter_rows`."""
    given = getclosurevars(step.apply).nonlocals
    derived = given.get("expressions", {})
    return derived, list(derived.values()) or [given.get("condition")]


def looks_at_other_rows(step: str) -> PhaserError:
    way_out = "Use a dataframe step with partition_by=, or do this in Spark before the run."
    return refusal(step, "its expression looks at other rows than its own", way_out)


def check_expressions(step: BuiltinStep, schema: pl.Schema | None = None) -> None:
    for each in _given_to(step)[1]:
        if isinstance(each, pl.Series):
            raise looks_at_other_rows(step.__name__)
        # Of a selector, Polars can tell only with the schema. A wrong name is for the step to tell.
        with suppress(pl.exceptions.PolarsError):
            if isinstance(each, pl.Expr) and not is_by_row(each, schema):
                each.meta.is_row_separable(schema=schema)
                raise looks_at_other_rows(step.__name__)


def expressions(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    """`derive` and `filter_rows`. Polars sees mixed values in the type of their whole column."""
    derived, values = _given_to(step)
    is_polars = [isinstance(each, pl.Expr) for each in values]
    if len(values) > 1 and any(is_polars) and not (step.by_row and all(is_polars)):
        # Each needs to know the types that the one before it made.
        for name, each in derived.items():
            if not ledger.stopped:
                table = expressions(cast(BuiltinStep, derive(**{name: each})), table, ledger)
        return table
    typed = table.natively() if any(is_polars) else table
    check_expressions(step, pl.Schema(typed.schema))
    if typed is table:
        return each_part(step, table, ledger)
    retyped = typed.since(table)

    def work(part: Part, own: Table, ledger: Ledger) -> Table:
        result = step.run(retyped(part).table(), ledger)
        if not derived or ledger.stopped:
            return own.filter(own.has(result.numbers))
        return own.with_columns({name: own.split(result.column(name)) for name in derived})

    return ledger.apply(table, work)


def lookup(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    """Text keys are read as the other side's type, by the conventions of their whole column."""
    name, keys = step.options["source"], step.options["on"]
    readers = {}
    # The step itself says what is wrong.
    with suppress(TableError):
        side = side_table(name, ledger.context.get_source(name), keys)
        for key in keys:
            ours, theirs = table.blank().table().find(key), native(side.column(side.find(key)))
            if reader := column_for(ours, theirs.dtype.base_type()):
                readers[ours] = reader
    settled = settle(table, readers.items())
    return ledger.apply(table, settled.running(step), step)


def on_driver(step: Step, table: Any, ledger: SparkLedger) -> SparkTable:
    """A context step. It may still report rows by their numbers."""
    log = ledger.log
    mark, origin = log.mark(), log.origin
    log.origin = _AskingOrigin(table=ledger.entered)
    try:
        step.run(table, ledger)
        events = log.problems(mark)
    finally:
        log.origin = origin
    return ledger.replay(table, events)


@dataclass(frozen=True)
class _AskingOrigin(Origin):
    table: SparkTable | None = None

    def lines_of(self, numbers: pl.Series) -> pl.Series:
        if not (self.table and numbers.count() and self.table.origin.lines is not None):
            return super().lines_of(numbers)
        wanted = pl.col("row_num").is_in(numbers.implode())
        found = self.table.ask(lambda part: part.facts.filter(wanted))
        return facts_of(numbers, pl.concat(found.values()))["line"]


def sql(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    try:
        headers = {name: table.blank().table().find(name) for name in step.options["columns"]}
    except TableError:
        return each_part(step, table, ledger)  # It says so in its own words.
    typed = with_plain_types(table, list(headers.values()))
    loans = loans_for(typed, headers)
    added, retyped = step.options.get("name"), typed.since(table)

    def work(part: Part, own: Table, ledger: Ledger) -> Table:
        rows = loans.lent_to(retyped(part)).table()
        # What befalls the rows on loan is of no account.
        aside = Ledger(ledger.phase, rows, Context(), ON_ERROR_WARN)
        try:
            result = step.apply(rows, aside)
        except TableError as error:
            ledger.table_raised(error)
            return own
        found = aside.log.problems().filter(pl.col("row_num") > 0, type=WARNING)
        ledger.bad_rows(found.select("row_num", "column", "code", "message"), "arithmetic")
        if added is None:
            return own.filter(own.has(result.numbers))
        return own.with_columns({added: own.split(result.column(added).head(own.height))})

    return ledger.apply(table.occupied(), work, widen=True)


def flatten(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    result = ledger.apply(table, running(step), gap=None)
    if ledger.stopped or result.headers == table.headers:
        return result
    new = [name for name in result.headers if name not in table.schema]
    parents = [n for n in result.headers if any(child.startswith(f"{n}__") for child in new)]
    filled: set[str] = set()
    if parents:
        # A part with no dict in a column has kept that column.
        found = result.ask(lambda p: [n for n in parents if not missing_cells(p.frame[n]).all()])
        filled = filled.union(*found.values())
    names = [name for name in result.headers if name in filled or name not in parents]
    return result.select(_under_parents(names, table.headers))


def _under_parents(names: Sequence[str], old: Sequence[str]) -> list[str]:
    """Each column where its parent stood, and children in the order in which they came."""
    seen = {name: index for index, name in enumerate(old)}

    def path(name: str) -> list[int]:
        root = max((h for h in old if name == h or name.startswith(f"{h}__")), key=len)
        keys = name[len(root) :].split("__")
        prefixes = (root + "__".join(keys[: depth + 1]) for depth in range(len(keys)))
        return [seen.setdefault(prefix, len(seen)) for prefix in prefixes]

    return sorted(names, key=path)

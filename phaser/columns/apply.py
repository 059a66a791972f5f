"""A phase's columns applied to its table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from phaser.columns.base import Column
from phaser.columns.column_run import PROBLEMS, ColumnRun
from phaser.events import about_cell, event_type
from phaser.parallel import in_parallel
from phaser.policy import ON_ERROR_STOP_NOW, ON_ERROR_WARN, POLICIES
from phaser.table import Table

_WORTH_THREADS = 20_000


class Applied(NamedTuple):
    # Bad rows are still in it.
    table: Table
    # Event fields, in row order.
    problems: pl.DataFrame
    stopped: bool
    # Conventions that were inferred, by column.
    conventions: dict[str, dict[str, Any]]


def apply_columns(table: Table, columns: Sequence[Column], policy: str) -> Applied:
    """Cast, fix and check `columns`, which `table` has under their declared names."""
    runs = [ColumnRun(column, table, policy) for column in columns]
    plain = [run for run in runs if not run.has_hooks]
    list((in_parallel if table.height > _WORTH_THREADS else map)(ColumnRun.run, plain))
    for index, run in enumerate(runs):
        if run.has_hooks:
            run.run(_failed_rows(runs[:index], table.height))
    problems = _problems(runs)
    stops = (problems["policy"] == ON_ERROR_STOP_NOW).arg_true()
    if len(stops):
        problems = problems.head(stops[0] + 1)
    changed = {run.column.name: parts for run in runs if (parts := run.changed())}
    conventions = {run.column.name: run.survey.inferred for run in runs if run.survey.inferred}
    events = _as_events(problems, table) if problems.height else pl.DataFrame()
    return Applied(table.with_columns(changed), events, bool(len(stops)), conventions)


def _problems(runs: Sequence[ColumnRun]) -> pl.DataFrame:
    found = [
        pl.concat(run.problems).with_columns(column=pl.lit(run.column.name))
        for run in runs
        if run.problems
    ]
    return pl.concat(found).sort("at", maintain_order=True) if found else PROBLEMS.to_frame()


def _failed_rows(earlier: Sequence[ColumnRun], height: int) -> pl.Series | None:
    problems = _problems(earlier).filter(pl.col("policy") != ON_ERROR_WARN)
    if problems.is_empty():
        return None
    stops = problems.filter(pl.col("policy") == ON_ERROR_STOP_NOW)["at"]
    failed = pl.int_range(height, eager=True) >= (stops[0] if len(stops) else height)
    return failed.scatter(problems["at"], True)


def _as_events(problems: pl.DataFrame, table: Table) -> pl.DataFrame:
    return problems.select(
        "column",
        "value",
        "code",
        row_num=table.numbers.gather(problems["at"]),
        type=pl.col("policy").replace_strict({policy: event_type(policy) for policy in POLICIES}),
        message=about_cell(pl.col("column"), pl.col("value"), pl.col("remark")),
    )

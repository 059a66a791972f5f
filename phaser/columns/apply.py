"""A phase's columns applied to its table."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from phaser.columns.base import Column
from phaser.columns.column_run import PROBLEMS, ColumnRun
from phaser.events import about_cell, event_type
from phaser.parallel import in_parallel
from phaser.policy import ON_ERROR_STOP_NOW, ON_ERROR_WARN, POLICIES
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.cells import Loading
from phaser.table.chunk import Chunk
from phaser.table.table import counting
from phaser.table.values import filled_with

_WORTH_THREADS = 20_000

# The problems in one chunk, each set with the name of its column.
_Found = list[tuple[str, Chunk]]


class Applied(NamedTuple):
    # Bad rows are still in it.
    table: Table
    # Event fields in row order, loaded a chunk at a time.
    events: Sequence[pl.DataFrame]
    stopped: bool
    # Conventions that were inferred, by column.
    conventions: dict[str, dict[str, Any]]
    raised_at: list[tuple[Any, ...]]

    @property
    def problems(self) -> pl.DataFrame:
        return pl.concat(list(self.events)) if self.events else pl.DataFrame()


def apply_columns(table: Table, columns: Sequence[Column], policy: str) -> Applied:
    """Cast, fix and check `columns`, which `table` has under their declared names."""
    runs = [ColumnRun(column, table, policy) for column in columns]
    plain = [run for run in runs if not run.has_hooks]
    list((in_parallel if table.height > _WORTH_THREADS else map)(ColumnRun.run, plain))
    for index, run in enumerate(runs):
        if run.has_hooks:
            run.run(_failed_rows(runs[:index], table))
    chunks, stopped = [], False
    for index, found in enumerate(_by_chunk(runs)):
        if found and not stopped:
            chunks.append((index, found))
            stopped = any((c.column("policy") == ON_ERROR_STOP_NOW).any() for _, c in found)
    numbers = table.parts(PHASER_ROW_NUM)
    events = Loading(chunks, lambda chunk: _as_events(_problems(chunk[1]), numbers[chunk[0]]))
    conventions = {run.column.name: run.survey.inferred for run in runs if run.survey.inferred}
    changed = table.with_columns({run.column.name: run.cells for run in runs})
    return Applied(changed, events, stopped, conventions, [p for r in runs for p in r.raised_at])


def _by_chunk(runs: Sequence[ColumnRun]) -> Iterator[_Found]:
    for own in zip(*(run.problems for run in runs), strict=True):
        yield [(run.column.name, c) for run, found in zip(runs, own, strict=True) for c in found]


def _problems(found: _Found, fields: Sequence[str] = tuple(PROBLEMS)) -> pl.DataFrame:
    columns = {name: pl.concat([chunk.column(name) for _, chunk in found]) for name in fields}
    columns["column"] = pl.concat([filled_with(name, len(chunk)) for name, chunk in found])
    return pl.DataFrame(columns).sort("at", maintain_order=True)


def _first_stop(problems: pl.DataFrame) -> int | None:
    stops = problems["policy"] == ON_ERROR_STOP_NOW
    return stops.arg_max() if stops.any() else None


def _failed_rows(earlier: Sequence[ColumnRun], table: Table) -> pl.Series | None:
    masks, stopped = [], False
    for chunk, found in zip(table.held, _by_chunk(earlier), strict=False):
        failed = filled_with(stopped, len(chunk))
        if found and not stopped:
            problems = _problems(found, ["at", "policy"]).filter(pl.col("policy") != ON_ERROR_WARN)
            if (stop := _first_stop(problems)) is not None:
                failed, stopped = counting(len(chunk), 0) >= problems["at"][stop], True
            failed = failed.scatter(problems["at"], True)
        masks.append(failed)
    return pl.concat(masks) if masks else None


def _as_events(problems: pl.DataFrame, numbers: pl.Series) -> pl.DataFrame:
    if (stop := _first_stop(problems)) is not None:
        problems = problems.head(stop + 1)
    return problems.select(
        "column",
        "value",
        "code",
        row_num=numbers[problems["at"]],
        type=pl.col("policy").replace_strict({policy: event_type(policy) for policy in POLICIES}),
        message=about_cell(pl.col("column"), pl.col("value"), pl.col("remark")),
    )

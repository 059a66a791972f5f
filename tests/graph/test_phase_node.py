from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import pandas as pd
import polars as pl
import pytest

from phaser import (
    PHASER_ROW_NUM,
    Column,
    DataErrorException,
    ExtraMapping,
    IntColumn,
    Phase,
    filter_rows,
    row_step,
)
from phaser.graph import (
    Graph,
    GraphConnectionError,
    GraphExecutionError,
    GraphOverrideError,
    Project,
    ProjectCast,
    Strict,
    transform,
)


@dataclass
class Raw:
    n: str


@dataclass
class Count:
    n: int


@transform
def load() -> Annotated[pl.DataFrame, Strict(Raw)]:
    return pl.DataFrame({"n": ["1", "two", "3", "40"]})


@transform
def total(counts: Annotated[pl.DataFrame, Project(Count)]) -> int:
    return counts["n"].sum()


class Clean(Phase):
    columns = [IntColumn("n")]
    steps = [filter_rows(lambda row: row["n"] < 10)]
    error_policy = "drop_row"


def chain(*steps):
    graph = Graph()
    nodes = [graph.add_step(step) for step in steps]
    for upstream, downstream in pairwise(nodes):
        upstream >> downstream
    return graph


@pytest.mark.parametrize("phase", [Clean, Clean()])
def test_every_row_is_accounted_for_in_every_run(phase, caplog):
    graph = chain(load, phase, total)
    graph.run()

    result = graph.run()

    report = result.phase_reports["Clean"]
    counts = report.counts
    assert (result["total"], result["Clean"].to_dicts()) == (4, [{"n": 1}, {"n": 3}])
    assert (counts.rows_in, counts.rows_out, counts.rows_rejected, counts.rows_filtered) == (
        4,
        2,
        1,
        1,
    )
    assert report.events.select("row_num", "code").rows() == [(2, "cast"), (4, "filtered")]
    assert report.rejected.to_dicts() == [{"n": "two", PHASER_ROW_NUM: 2}]
    assert "rows rejected: 1" in repr(result)
    assert "Clean: 1 of 4 rows rejected" in caplog.text


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({}, "row 2: n: found 'two'; expected a whole number"),
        ({"error_policy": "stop_now"}, "row 2"),
        ({"error_policy": "drop_row", "max_rejected": 0}, "more than max_rejected=0"),
    ],
)
def test_a_failed_phase_fails_the_run(options, why):
    graph = chain(load, Phase("Check", columns=IntColumn("n"), **options), total)

    with pytest.raises(GraphExecutionError, match=f"(?s)'Check' failed.*{why}") as caught:
        graph.run()

    cause = caught.value.__cause__
    assert isinstance(cause, DataErrorException)
    assert cause.result.rejected["n"].to_list() == ["two"]
    assert list(caught.value.result) == ["load"]


def test_under_warn_a_bad_row_is_kept_and_reported():
    result = chain(
        load, Phase("Check", columns=Column("n", max_length=2), error_policy="warn")
    ).run()

    assert result["Check"].height == 4
    assert result.phase_reports["Check"].events.select("row_num", "type").rows() == [(2, "WARNING")]


def test_a_phase_takes_pandas_and_unmarked_frames():
    @transform
    def from_pandas() -> pd.DataFrame:
        return pd.DataFrame({"N": ["5"]})

    @transform
    def height(frame: pl.DataFrame) -> int:
        return frame.height

    assert chain(from_pandas, Clean, height).run()["height"] == 1


def giving(hint):
    def give() -> hint: ...

    return transform(give)


def taking(hint):
    def take(frame: hint) -> None: ...

    return transform(take)


NUMBERS = Phase("Numbers", columns=IntColumn("n"))


@pytest.mark.parametrize(
    ("upstream", "downstream", "why"),
    [
        (load, Phase(columns=Column("m")), r"(?s)table\[m\].*requires the columns 'm'"),
        (
            Phase("Only", columns=Column("n"), undeclared="drop"),
            Phase(columns=Column("m")),
            "requires the columns 'm'",
        ),
        (giving(pl.LazyFrame), NUMBERS, r"call \.collect\(\) first"),
        (giving(int), NUMBERS, "takes a Polars or pandas DataFrame"),
        (NUMBERS, taking(int), "must be int"),
        (NUMBERS, taking(Annotated[pl.LazyFrame, Strict(Count)]), r"call \.lazy\(\) first"),
        (
            NUMBERS,
            taking(Annotated[pl.DataFrame, Strict(Raw)]),
            "gives Int64, and Raw needs String",
        ),
        (Phase(columns=Column("m"), undeclared="error"), total, "Count needs 'n'. Declare"),
        (Clean(columns=IntColumn("n", save=False)), total, "which the phase drops"),
        (
            Phase(columns=[IntColumn("n"), Column("m")]),
            taking(Annotated[pl.DataFrame, Strict(Count)]),
            "Count has no 'm'",
        ),
    ],
)
def test_columns_are_the_schema(upstream, downstream, why):
    with pytest.raises(GraphConnectionError, match=why):
        chain(upstream, downstream)


@pytest.mark.parametrize(
    ("upstream", "downstream"),
    [
        (load, Phase(columns=[Column("m", rename="N"), Column("o", required=False)])),
        (NUMBERS, Clean),
        (NUMBERS, taking(Annotated[pl.DataFrame, ProjectCast(Raw)])),
        (Clean(columns=[]), total),
    ],
)
def test_connections_that_could_work_are_allowed(upstream, downstream):
    graph = chain(upstream, downstream)
    first, second = graph.get_steps_in_execution_order()

    assert graph.get_upstream_steps(second) == {first}


def test_undeclared_columns_pass_through_and_are_checked_in_the_run():
    @transform
    def counts() -> pl.DataFrame:
        return pl.DataFrame({"n": [1, 2], "m": ["a", "b"]})

    other = Phase("Other", columns=Column("m"))
    assert chain(counts, Phase("Through"), other, NUMBERS, Phase("Last"), total).run()["total"] == 3
    with pytest.raises(GraphExecutionError, match="total"):
        chain(
            counts, Phase("Less", columns=Column("m"), undeclared="drop"), Phase("Through"), total
        ).run()


def test_a_phases_side_effects_can_be_left_out():
    sent = []

    @row_step(side_effect=True)
    def send(row):
        sent.append(row["n"])
        return row

    graph = chain(load, Phase("Send", steps=[send]))

    assert graph.run(include_side_effects=False)["Send"].height == 4
    assert sent == []
    graph.run()
    assert len(sent) == 4


def test_extras_and_variables_reach_later_phases():
    @row_step(extra_outputs="sizes")
    def measure(row, sizes, context):
        sizes[row["n"]] = len(row["n"])
        context.add_variable("unit", "letters")
        return row

    @row_step(extra_sources="sizes")
    def label(row, sizes, context):
        return {"n": f"{sizes[row['n']]} {context.get('unit')}"}

    writer = Phase("Measure", steps=[measure], extra_outputs=[ExtraMapping("sizes")])
    reader = Phase("Label", steps=[label])

    result = chain(load, writer, reader).run()

    assert result["Label"]["n"][1] == "3 letters"
    assert result.phase_reports["Measure"].extras["sizes"]["two"] == 3
    with pytest.raises(GraphExecutionError, match="'sizes', which no earlier phase writes"):
        chain(load, reader).run()


def test_a_phase_can_be_overridden_by_one_with_the_same_columns():
    graph = chain(load, Clean, total)

    assert graph.run(transform_overrides={"Clean": Clean(steps=[])})["total"] == 44
    with pytest.raises(GraphOverrideError, match="must return exactly"):
        graph.run(transform_overrides={"Clean": Phase(columns=Column("n"))})


def test_a_phases_transform_can_be_called():
    node = Graph().add_step(Clean)

    assert node.transform(load()).rows() == [(1,), (3,)]
    with pytest.raises(TypeError, match=r"found polars LazyFrame.*collect"):
        node.transform(load().lazy())

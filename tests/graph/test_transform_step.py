from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import Context, IntColumn, Phase, Pipeline
from phaser.graph import Inject, Project, Strict, transform


@dataclass
class Sale:
    id: int
    shop: str
    paid: bool


SALES = [
    {"id": 10, "shop": "b", "paid": True},
    {"id": 20, "shop": "a", "paid": False},
    {"id": 30, "shop": "b", "paid": False},
]


def run(step, rows=SALES, **options):
    phase = Phase(steps=[step.as_step()], **options)
    phase.load_data(rows)
    return phase.run(), phase.context.log.frame()


def numbers(change, rows=SALES):
    @transform
    def step(frame: pl.DataFrame) -> pl.DataFrame:
        return change(frame)

    return [row.row_num for row in run(step, rows)[0]]


@pytest.mark.parametrize("frame_type", [pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_a_transform_sees_only_the_data_and_its_rows_keep_their_numbers(frame_type):
    sales = Annotated[frame_type, Strict(Sale)]

    @transform
    def unpaid(frame: sales) -> sales:
        return frame[~frame.paid] if frame_type is pd.DataFrame else frame.filter(paid=False)

    rows, events = run(unpaid)

    assert (rows, [row.row_num for row in rows]) == (SALES[1:], [2, 3])
    assert events.select("step", "row_num", "code").rows() == [("unpaid", 1, "filtered")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f: f.with_columns(new=1), [1, 2, 3]),
        (lambda f: f.with_columns(~pl.col("paid")), [1, 2, 3]),
        (lambda f: f.select("shop"), [1, 2, 3]),
        (lambda f: f.reverse(), [3, 2, 1]),
        (lambda f: f.reverse().with_columns(pl.col("shop").str.to_uppercase()), [3, 2, 1]),
        (lambda f: f.tail(2).with_columns(~pl.col("paid")), [2, 3]),
        (lambda f: pl.concat([f, f.head(1)]), [1, 2, 3, 4]),
        (lambda f: f.clear(), []),
        # Nothing shows where these came from, so they are new rows.
        (lambda f: f.group_by("shop").len(), [4, 5]),
        (lambda f: f.select(total=pl.col("id").sum()), [4]),
    ],
)
def test_row_numbers_survive_where_values_show_them(change, expected):
    assert numbers(change) == expected


@given(
    st.lists(st.tuples(st.integers(0, 3), st.none() | st.booleans()), min_size=1), st.integers(0, 3)
)
def test_after_a_filter_and_a_sort_each_row_has_its_own_number(cells, least):
    rows = [{"a": a, "b": b} for a, b in cells]
    kept = [n for n, row in enumerate(rows, 1) if row["a"] >= least]

    found = numbers(lambda f: f.filter(pl.col("a") >= least).sort("a", maintain_order=True), rows)

    assert found == sorted(kept, key=lambda n: rows[n - 1]["a"])


def test_columns_that_are_left_alone_come_back_as_they_were():
    @transform
    def backwards(frame: pl.DataFrame) -> pl.DataFrame:
        assert frame["at"].dtype == pl.Datetime("us", "UTC")
        return frame.reverse()

    moments = ["2024-01-02T03:00:00+01:00", "2024-01-02T03:00:00+05:30"]

    rows, _ = run(backwards, [{"at": datetime.fromisoformat(text)} for text in moments])

    assert [row["at"].isoformat() for row in rows] == moments[::-1]


@pytest.mark.parametrize("policy", ["collect", "drop_row", "warn"])
def test_a_schema_mismatch_fails_the_phase_and_a_bug_is_raised(policy):
    @transform
    def check(frame: Annotated[pl.DataFrame, Strict(Sale)]) -> pl.DataFrame: ...

    _, events = run(check, [{"id": 1}], error_policy=policy)

    assert events.select("type", "code").rows() == [("ERROR", "schema")]
    with pytest.raises(TypeError, match="return value: found None"):
        run(check, error_policy=policy)


def test_a_step_can_inject_the_context_and_return_nothing():
    @transform
    def note(
        context: Annotated[Context, Inject()],
        frame: Annotated[pl.DataFrame, Project(Sale)],
        key: str = "height",
    ) -> None:
        context.add_variable(key, frame.height)

    context = Context()

    assert run(note, context=context)[0] == SALES
    assert context.get("height") == 3


def test_in_a_pipeline_a_dry_run_skips_a_side_effect(tmp_path):
    sent = []

    @transform(side_effect=True)
    def send(frame: pl.DataFrame) -> None:
        sent.extend(frame["id"])

    phase = Phase(columns=IntColumn("id"), steps=[send.as_step()])
    pipeline = Pipeline(tmp_path, SALES, [phase])

    pipeline.run(dry_run=True)
    assert sent == []
    pipeline.run()
    assert sent == [10, 20, 30]


def test_with_no_rows_and_unknown_columns_there_is_nothing_to_check():
    @transform
    def check(frame: Annotated[pl.DataFrame, Strict(Sale)]) -> None: ...

    rows, events = run(check, [])

    assert (rows, events.height) == ([], 0)


def two(a: pl.DataFrame, b: pl.DataFrame) -> pl.DataFrame: ...
def source() -> pl.DataFrame: ...
def number(n: int) -> pl.DataFrame: ...
def count(frame: pl.DataFrame) -> int: ...
def injects(frame: pl.DataFrame, n: Annotated[int, Inject()]) -> None: ...


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (two, "takes a: polars DataFrame, b: polars DataFrame"),
        (source, "takes nothing"),
        (number, "takes n: int"),
        (count, "returns int"),
        (injects, "injects int"),
    ],
)
def test_transforms_that_cannot_be_steps(function, why):
    with pytest.raises(TypeError, match=f"cannot be a phase's step: it {why}"):
        transform(function).as_step()

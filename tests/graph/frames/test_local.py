"""What is particular to lazy Polars frames, and to pandas."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated

import pandas as pd
import polars as pl
import pytest

from phaser.graph import Graph, Project, ProjectCast, SchemaCoercionError, Strict, transform


@dataclass
class Point:
    x: int


def test_a_graph_of_lazy_frames_collects_nothing():
    computed = []

    def watched():
        computed.append(True)
        return pl.DataFrame({"x": ["1"], "y": [2]})

    @transform
    def load() -> Annotated[pl.LazyFrame, ProjectCast(Point)]:
        return pl.defer(watched, schema={"x": pl.String, "y": pl.Int64})

    @transform
    def double(
        points: Annotated[pl.LazyFrame, Strict(Point)],
    ) -> Annotated[pl.LazyFrame, Project(Point)]:
        return points.with_columns(x=pl.col("x") * 2, z=1)

    graph = Graph()
    graph.add_step(load) >> graph.add_step(double)
    result = graph.run()
    repr(result), graph.to_mermaid()

    assert computed == []
    assert result["double"].collect().rows() == [(2,)]
    assert computed == [True]


@pytest.mark.parametrize(
    ("annotated", "given", "advice"),
    [(pl.LazyFrame, pl.DataFrame, ".lazy()"), (pl.DataFrame, pl.LazyFrame, ".collect()")],
)
def test_eager_and_lazy_frames_never_interconvert(annotated, given, advice):
    @transform
    def take(points: Annotated[annotated, ProjectCast(Point)]) -> None: ...

    with pytest.raises(TypeError) as caught:
        take(given({"x": [1]}))

    assert advice in str(caught.value)


def through(marker, frame):
    @transform
    def passing(frame: Annotated[pd.DataFrame, marker]) -> pd.DataFrame:
        return frame

    return passing(frame)


@pytest.mark.parametrize(
    ("hint", "cells"),
    [
        (int, pd.Series([1])),
        (int, pd.Series([1, None], dtype="Int64")),
        (float, pd.Series([1.5, None])),
        (bool, pd.Series([True, None])),
        (str, pd.Series(["a", None])),
        (str, pd.Series(["a", None], dtype=object)),
        (bytes, pd.Series([b"a"])),
        (date, pd.Series([date(2024, 1, 2)])),
        (datetime, pd.Series([datetime(2024, 1, 2)])),
        (Decimal, pd.Series([Decimal("1.5"), Decimal("1.25")])),
        (list[int], pd.Series([[1], [], None])),
        (list[int], pd.Series([[]])),
        (Point, pd.Series([{"x": 1}, None])),
        (Annotated[str, pl.Categorical], pd.Series(["a"], dtype="category")),
        (Annotated[str, pl.Enum(["a"])], pd.Series(pd.Categorical(["a"], ordered=True))),
    ],
)
def test_pandas_columns_match_with_rows_or_without(model, hint, cells):
    for frame in (pd.DataFrame({"a": cells}), pd.DataFrame({"a": cells}).head(0)):
        pd.testing.assert_frame_equal(through(Strict(model(a=hint)), frame), frame)


@pytest.mark.parametrize(
    ("hint", "cells"),
    [
        (int, pd.Series([1], dtype="int32")),
        (int, pd.Series([1, None])),
        (int, pd.Series([1, "a"])),
        (str, pd.Series(["a"], dtype="category")),
        (str, pd.Series(pd.period_range("2024-01", periods=1, freq="M"))),
        (datetime, pd.Series(pd.to_datetime(["2024-01-02"], utc=True))),
        (Decimal, pd.Series([Decimal("1e-19")])),
    ],
)
def test_pandas_columns_that_do_not_match(model, hint, cells):
    with pytest.raises(SchemaCoercionError) as caught:
        through(Strict(model(a=hint)), pd.DataFrame({"a": cells}))

    assert [found.kind for found in caught.value.violations] == ["type_mismatch"]


def test_a_pandas_cast_keeps_the_index_and_leaves_the_original(model):
    columns = {0: "x", "a": [1.0, None], "b": pd.Categorical(["7", "8"]), "c": ["p", "q"]}
    frame = pd.DataFrame(columns, index=["same", "same"])
    before = frame.copy()
    wanted = model(a=int, b=int, c=Annotated[str, pl.Categorical])

    result = through(Strict(wanted), through(ProjectCast(wanted), frame))

    assert result.to_dict("list") == {"a": [1, None], "b": [7, 8], "c": ["p", "q"]}
    assert list(result.index) == ["same", "same"]
    pd.testing.assert_frame_equal(frame, before)


def test_a_repeated_pandas_column_is_refused_if_the_model_needs_it():
    assert list(through(Project(Point), pd.DataFrame([[1, 2, 3]], columns=[*"xyy"]))) == ["x"]
    with pytest.raises(SchemaCoercionError, match="the name is repeated"):
        through(Project(Point), pd.DataFrame([[1, 2]], columns=["x", "x"]))


def test_a_step_cannot_change_the_frame_that_its_siblings_get():
    frame = pd.DataFrame({"x": [1]})

    given = through(Strict(Point), frame)
    given.loc[0, "x"] = 2

    assert frame["x"].tolist() == [1]

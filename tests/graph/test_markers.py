"""The marker table, on every kind of frame."""

import pickle
from dataclasses import dataclass
from typing import Annotated

import polars as pl
import pytest

from phaser import Contract, Step
from phaser.graph import (
    FrameContractError,
    Project,
    ProjectCast,
    ProjectTopLevel,
    SchemaCoercionError,
    Strict,
    transform,
)

MARKERS = [Strict, ProjectTopLevel, Project, ProjectCast]
MODES = ["strict", "project_top_level", "project", "project_cast"]


@dataclass
class Point:
    x: int


@dataclass
class Route:
    id: int
    start: Point
    items: list[Point]


ROW = {"id": 1, "start": {"x": 2}, "items": [{"x": 3}]}
GOOD = pl.DataFrame([ROW])
DIFFERENCES = {
    "missing column": (GOOD.drop("id"), [("missing", "id")], []),
    "missing nested field": (
        pl.DataFrame([ROW | {"start": {"y": 2}}]),
        [("missing", "start.x")],
        [],
    ),
    "extra column": (GOOD.with_columns(note=pl.lit("a")), [("additional", "note")], MARKERS[1:]),
    "extra nested field": (
        pl.DataFrame([ROW | {"start": {"y": 0, "x": 2}, "items": [{"x": 3, "z": 0}]}]),
        [("additional", "start.y"), ("additional", "items[].z")],
        MARKERS[2:],
    ),
    "another type": (
        pl.DataFrame([ROW | {"items": [{"x": "3"}]}]).cast({"id": pl.Int32}),
        [("type_mismatch", "id"), ("type_mismatch", "items[].x")],
        MARKERS[3:],
    ),
}


def refusal(library, marker, frame):
    with pytest.raises(SchemaCoercionError) as caught:
        library.passing(marker)(library.make(frame))
    return caught.value


@pytest.mark.parametrize("marker", MARKERS)
@pytest.mark.parametrize("difference", DIFFERENCES)
def test_each_marker_mends_or_refuses_each_difference(library, marker, difference):
    frame, violations, menders = DIFFERENCES[difference]
    if marker in menders:
        result = library.through(marker(Route), frame)
        assert (result.schema, result.to_dicts()) == (GOOD.schema, [ROW])
    else:
        error = refusal(library, marker(Route), frame)
        assert set(violations) <= {(found.kind, found.path) for found in error.violations}
        assert error.mode == MODES[MARKERS.index(marker)]


@pytest.mark.parametrize("marker", MARKERS)
def test_only_projections_reorder_columns(library, marker):
    backwards = GOOD.select(reversed(GOOD.columns))

    result = library.passing(marker(Route))(library.make(backwards))

    names = result.collect_schema().names() if library.name == "lazy" else list(result.columns)
    assert names == (backwards if marker is Strict else GOOD).columns


def test_strict_ignores_the_order_of_nested_fields(library, model):
    frame = pl.DataFrame({"at": [{"y": 1, "x": 2}]})

    assert library.through(Strict(model(at=model(x=int, y=int))), frame).equals(frame)


@pytest.mark.parametrize("marker", [Project, ProjectCast])
def test_null_structs_and_lists_stay_null(library, marker):
    rows = [
        {"id": 1, "start": None, "items": [None, {"x": 5, "z": 1}]},
        {"id": 2, "start": {"x": None, "z": 1}, "items": None},
        {"id": 3, "start": {"x": 1, "z": 1}, "items": []},
    ]

    assert library.through(marker(Route), pl.DataFrame(rows)).rows() == [
        (1, None, [None, {"x": 5}]),
        (2, {"x": None}, None),
        (3, {"x": 1}, []),
    ]


def test_dots_and_patterns_in_column_names_are_literal(library):
    odd = dict.fromkeys(["start.x", "*", "^i.*$", "a`b", "ID"], "no")
    frame = pl.DataFrame([odd | ROW]).cast({"id": pl.Int32})

    assert library.through(ProjectCast(Route), frame).to_dicts() == [ROW]
    error = refusal(library, Strict(Route), frame)
    assert [found.path for found in error.violations if found.kind == "additional"] == list(odd)


def test_a_dotted_column_is_not_a_nested_field(library, model):
    error = refusal(library, Project(model(start=Point)), pl.DataFrame({"start.x": [1]}))

    assert [(found.kind, found.path) for found in error.violations] == [("missing", "start")]


def test_the_error_has_every_violation_and_says_what_to_do(eager, model):
    frame = pl.DataFrame({"a": ["1"], "c": [True]})

    error = refusal(eager, Strict(model(a=int, b=float)), frame)

    assert [(v.kind, v.path, v.given, v.expected) for v in error.violations] == [
        ("type_mismatch", "a", pl.String, pl.Int64),
        ("missing", "b", None, pl.Float64),
        ("additional", "c", pl.Boolean, None),
    ]
    assert error.location == "transform 'passing', parameter 'frame'"
    assert str(error).splitlines()[:4] == [
        "The frame at transform 'passing', parameter 'frame' does not fit its model (strict):",
        "  a: found String; expected Int64",
        "  b: missing; expected Float64",
        "  c: found Boolean; the model has no such field",
    ]
    assert "cast with ProjectCast" in str(error)
    assert pickle.loads(pickle.dumps(error)).violations == error.violations


def test_a_long_list_of_violations_is_cut_short_only_in_the_message(eager):
    error = refusal(eager, Strict(Point), pl.DataFrame({f"c{n}": [1] for n in range(99)}))

    assert len(error.violations) == 100
    assert "and 70 more" in str(error)


def test_a_result_is_checked_too():
    @transform
    def load() -> Annotated[pl.DataFrame, Strict(Point)]:
        return GOOD

    with pytest.raises(SchemaCoercionError) as caught:
        load()

    assert caught.value.location == "transform 'load', return value"


def test_markers_look_at_no_values(library):
    frame = pl.DataFrame({"x": [None, 1]})

    assert library.through(Strict(Point), frame).equals(frame)


POSITIVE = Contract("positive", steps=[Step("col_vals_gt", columns="x", value=0)])


def test_a_contract_checks_values(library):
    marker = Strict(Point, contract=POSITIVE)
    assert library.through(marker, pl.DataFrame({"x": [1]})).rows() == [(1,)]
    with pytest.raises(FrameContractError, match="breaks the contract 'positive'") as caught:
        library.through(marker, pl.DataFrame({"x": [1, -1]}))
    assert caught.value.validation.n_failed() == {1: 1}
    assert "parameter 'frame'" in caught.value.location


def test_a_contract_must_be_one():
    with pytest.raises(TypeError, match="Give it a Contract"):
        Strict(Point, contract="positive.yaml")

import pickle
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from phaser import Actions, Schema, Step, Thresholds, col
from phaser.contracts.methods import METHODS

X = {"columns": "x"}
GT = {"columns": "x", "value": 0}
RANGE = {"columns": "x", "left": 0, "right": 1}


def test_there_are_25_methods_and_the_manual_has_each():
    built_in = [
        name for name, method in METHODS.items() if "custom" not in method.compiler.__module__
    ]
    manual = (Path(__file__).parents[2] / "docs" / "contracts.md").read_text()
    assert len(built_in) == 25
    assert [name for name in built_in if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("col_vals_gtt", GT, "nearest is 'col_vals_gt'"),
        ("", {}, "method"),
        ("col_vals_gt", {"columns": [], "value": 0}, "nothing would be checked"),
        ("col_vals_gt", X | {"value": "soon"}, "a date such as"),
        ("col_vals_gt", X | {"value": "2031-02-30"}, "a date such as"),
        ("col_vals_eq", X | {"value": float("nan")}, "NaN"),
        ("col_vals_between", RANGE | {"inclusive": [True]}, "a pair"),
        ("col_vals_not_in_set", X | {"set": [None]}, "lists None"),
        ("col_vals_regex", X | {"pattern": "("}, "not a regular expression"),
        ("col_vals_within_spec", X | {"spec": "emial"}, "nearest is 'email'"),
        ("col_vals_increasing", X | {"decreasing_tol": -1}, "0 or more"),
        ("row_count_match", {"count": 1, "tol": (1, -1)}, "0 or more"),
        ("row_count_match", {"count": -1}, "0 or more"),
        ("col_pct_null", X | {"p": 40}, "from 0 to 1"),
        ("conjointly", {"exprs": []}, "nothing would be checked"),
        ("rows_distinct", {"columns_subset": []}, "nothing would be checked"),
        ("col_vals_gt", GT | {"thresholds": {"warn": 1}}, "nearest is 'warning'"),
        *(
            ("col_vals_gt", GT | {"segments": segments}, "segments has")
            for segments in (5, [], [["g", ["a"]]], ("g",), (1, 2), ("g", []), ("g", [{}]))
        ),
    ],
)
def test_bad_values(method, arguments, words):
    with pytest.raises(ValueError, match=words):
        Step(method, **arguments)


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("col_vals_gt", X, "col_vals_gt: the argument 'value' is missing"),
        ("col_vals_gt", GT | {"napass": True}, "nearest is 'na_pass'"),
        ("col_vals_gt", GT | {"na_pass": "false"}, "True or False"),
        ("col_vals_gt", GT | {"active": "no"}, "active"),
        ("col_vals_gt", GT | {"active": None}, "active"),
        ("col_vals_gt", GT | {"pre": "lambda t: t"}, "pre must be a function"),
        ("col_vals_gt", GT | {"actions": "print"}, "Actions"),
        ("col_vals_gt", GT | {"thresholds": "1"}, "thresholds"),
        ("col_vals_gt", GT | {"brief": 1}, "brief"),
        ("col_vals_gt", {"columns": 1, "value": 0}, "column name"),
        ("col_vals_gt", X | {"value": None}, "value must be"),
        ("col_vals_gt", X | {"value": True}, "Give a number"),
        ("col_vals_between", RANGE | {"inclusive": (1, "no")}, "True or False"),
        ("col_vals_in_set", X | {"set": "abc"}, "a list"),
        ("col_vals_in_set", X | {"set": [1], "na_pass": True}, "not an argument"),
        ("col_vals_regex", X | {"pattern": 1}, "text"),
        ("col_vals_expr", {"expr": "x > 1"}, "never run as code"),
        ("col_exists", X | {"pre": len}, "not an argument"),
        ("col_pct_null", X | {"p": 0, "pre": len}, "not an argument"),
        ("conjointly", {"exprs": [len], "segments": "g"}, "not an argument"),
        ("row_count_match", {"count": 1, "segments": "g"}, "not an argument"),
        ("row_count_match", {"count": "3"}, "whole number or a table"),
        ("col_schema_match", {"schema": "x"}, "a Schema or a mapping"),
    ],
)
def test_bad_types(method, arguments, words):
    with pytest.raises(TypeError, match=words):
        Step(method, **arguments)


def test_steps_compare_by_value():
    assert Step("col_vals_gt", **GT) == Step("col_vals_gt", value=0, columns="x")
    assert Step("col_vals_gt", **GT) != Step("col_vals_ge", **GT)
    assert Step("col_vals_gt", **GT) != Step("col_vals_gt", **X, value=col("y"))
    one, same, other = (Step("col_vals_expr", expr=pl.col("x") > n) for n in (1, 1, 2))
    assert one == same != other
    one, same, other = (Step("row_count_match", count=pl.DataFrame({"x": [n]})) for n in (1, 1, 2))
    assert one == same != other
    assert Step("rows_complete", segments=("a", "b")) != Step("rows_complete", segments=["a", "b"])


def test_a_step_keeps_its_own_copy_of_its_arguments():
    members = [1]
    step = Step("col_vals_in_set", columns="x", set=members)
    members.append(2)
    step.kwargs["set"].append(3)
    assert (step.method, step.kwargs) == ("col_vals_in_set", {"columns": "x", "set": [1]})
    assert pickle.loads(pickle.dumps(step)) == step


@pytest.mark.parametrize(
    ("method", "given", "written"),
    [
        ("col_vals_between", RANGE | {"inclusive": (True, False)}, {"inclusive": [True, False]}),
        ("row_count_match", {"count": 1, "tol": (1, 2)}, {"tol": [1, 2]}),
        ("rows_complete", {"thresholds": Thresholds(error=2)}, {"thresholds": {"error": 2}}),
        ("rows_complete", {"thresholds": (1, None, 3)}, {"thresholds": [1, None, 3]}),
        ("col_vals_in_set", X | {"set": {"b", "a"}}, {"set": ["a", "b"]}),
        ("col_vals_ge", X | {"value": date(2031, 1, 1)}, {}),
        ("col_schema_match", {"schema": Schema(["a"])}, {"schema": {"a": None}}),
    ],
)
def test_dict_round_trip(method, given, written):
    step = Step(method, **given)
    assert step.to_dict() == {method: given | written}
    assert Step.from_dict(step.to_dict()) == step


@pytest.mark.parametrize(
    "extra",
    [
        {"pre": len},
        {"active": len},
        {"value": col("y")},
        {"actions": Actions("!")},
        {"segments": ("g", ["a"])},
        {"segments": ["h", ("g", "a")]},
    ],
)
def test_what_is_not_plain_is_not_written(extra):
    with pytest.raises(ValueError, match=f"col_vals_gt, argument {next(iter(extra))}"):
        Step("col_vals_gt", **GT | extra).to_dict()


def test_reading_steps():
    assert Step.from_dict({"rows_distinct": None}) == Step("rows_distinct")
    for bad in ({}, {"rows_distinct": {}, "columns_subset": "x"}, "rows_distinct"):
        with pytest.raises(ValueError, match="exactly one key"):
            Step.from_dict(bad)
    with pytest.raises(TypeError, match="mapping"):
        Step.from_dict({"rows_distinct": ["x"]})

from datetime import date
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser.quality import evaluate_quality

NAN = float("nan")


def outcome(values, dtype=None, /, **rule):
    frame = pl.DataFrame([pl.Series("x", values, dtype=dtype)])
    return evaluate_quality([{"name": "r", "column": "x", **rule}], frame).outcomes[0]


@pytest.mark.parametrize(
    ("rule", "values", "observed"),
    [
        ({"rule": "null_rate"}, ["a", "", None, "b"], 0.5),
        ({"rule": "null_rate"}, [1.0, NAN], 0.5),
        ({"rule": "null_rate"}, [], 0),
        ({"rule": "null_rate", "unit": "percent"}, [None] * 7 + [1] * 93, 7),
        ({"rule": "null_rate", "unit": "rows"}, ["", None, "a"], 2),
        ({"rule": "null_count"}, ["a", "", None], 1),
        ({"rule": "null_count", "unit": "percent"}, ["a", "", None, "b"], 25),
        ({"rule": "value_count", "values": ["N/A", None]}, ["N/A", "", None, "a"], 2),
        ({"rule": "value_count", "values": [""]}, ["N/A", "", None], 1),
        ({"rule": "value_count", "values": [-1, "N/A"]}, [-1, 1, None], 1),
        ({"rule": "invalid_count", "values": ["a"]}, ["a", "b", "", None], 2),
        ({"rule": "invalid_count", "values": [2.0]}, [2, 3], 1),
        ({"rule": "invalid_count", "pattern": "b"}, ["abc", "x", "", None], 2),
        ({"rule": "invalid_count", "pattern": "^(?!x)"}, ["a", "x", ""], 1),
        ({"rule": "invalid_count", "pattern": "a", "values": ["a", "b"]}, ["a", "b", "aa"], 2),
        ({"rule": "unique_check"}, ["a", "a", "a", "b", None, None, "", ""], 2),
        ({"rule": "unique_check"}, [[1], [1], [2]], 1),
        ({"rule": "unique_check"}, [], 0),
        ({"rule": "min"}, [3, None, 2], 2),
        ({"rule": "max"}, [1.5, NAN], 1.5),
        ({"rule": "mean"}, [1, 2, None], 1.5),
        ({"rule": "mean"}, [1.0, 2.0, NAN], 1.5),
        ({"rule": "sum"}, [2**62] * 4, 2**64),
        ({"rule": "sum"}, [None], 0),
        ({"rule": "sum"}, [Decimal("0.1"), Decimal("0.2")], 0.3),
        ({"rule": "sum"}, ["0.1", " 0.2", "", None], 0.3),
        ({"rule": "max"}, ["9", "10"], 10),
        ({"rule": "max"}, ["1e300", "1"], 1e300),
    ],
)
def test_what_each_rule_observes(rule, values, observed):
    found = outcome(values, **rule, mustBe=observed)
    assert (found.observed, found.passed) == (observed, True)


@pytest.mark.parametrize(
    ("rule", "observed"),
    [("null_rate", 0.4), ("null_count", 1), ("unique_check", 1), ("sum", 4), ("min", 1)],
)
def test_a_column_of_mixed_types_is_measured(rule, observed):
    assert outcome([1, 1.0, "2", "", None], pl.Object, rule=rule).observed == observed


def test_narrow_types_do_not_wrap_or_blur():
    assert outcome([100, 100], pl.Int8, rule="sum").observed == 200
    assert outcome([0.1], pl.Float32, rule="max").observed == 0.1


@pytest.mark.parametrize("rule", ["min", "max", "mean", "sum"])
@pytest.mark.parametrize(
    "values", [["1", "many"], [date(2024, 1, 1)], [True], [[1]], [float("inf")]], ids=repr
)
def test_what_is_not_a_finite_number_fails(rule, values):
    found = outcome(values, rule=rule, mustNotBe=-1)
    assert (found.passed, found.observed) == (False, None)


@pytest.mark.parametrize("rule", ["min", "max", "mean"])
@pytest.mark.parametrize("values", [[], [None], [""]])
def test_no_values_have_no_extreme(rule, values):
    found = outcome(values, rule=rule, mustNotBe=1)
    assert found.passed is False
    assert "no values" in found.message


@pytest.mark.parametrize(
    "rule",
    [
        *({"rule": name} for name in ("null_rate", "null_count", "unique_check", "sum")),
        {"rule": "value_count", "values": ["a"]},
        {"rule": "invalid_count", "pattern": "a"},
    ],
)
def test_an_empty_list_of_records_lacks_no_column(rule):
    assert evaluate_quality([{"name": "r", "column": "x"} | rule], pl.DataFrame()).success


def test_duplicates_of_several_columns():
    frame = pl.DataFrame({"a": [1, 1, 1, None, None, 2, 2], "b": [1, 1, 2, None, None, None, None]})
    rule = {"name": "key", "rule": "unique_check", "columns": ["a", "b"]}
    assert evaluate_quality([rule], frame).outcomes[0].observed == 2


def test_a_column_named_like_a_pattern_is_only_itself():
    frame = pl.DataFrame({"*": [1, 1], "^a$": [1, 2], "a": [None, None]})
    rules = [{"name": n, "rule": "unique_check", "column": n} for n in ("*", "^a$")]
    assert [o.observed for o in evaluate_quality(rules, frame).outcomes] == [1, 0]


@given(st.lists(st.none() | st.integers(-5, 5)), st.sampled_from(["typed", "text", "objects"]))
def test_metrics_agree_with_plain_python_however_the_values_are_held(values, held):
    present = [value for value in values if value is not None]
    expected = {
        "null_rate": (len(values) - len(present)) / max(len(values), 1),
        "unique_check": len(present) - len(set(present)),
        "sum": sum(present),
        "min": min(present, default=None),
        "max": max(present, default=None),
        "mean": sum(present) / len(present) if present else None,
    }
    cells = ["" if v is None else str(v) for v in values] if held == "text" else values
    dtype = {"typed": pl.Int64, "text": pl.String, "objects": pl.Object}[held]
    assert {rule: outcome(cells, dtype, rule=rule).observed for rule in expected} == expected


@given(st.lists(st.integers(-(10**14), 10**14), min_size=1), st.integers(0, 20))
def test_amounts_add_up_to_their_control_total(units, places):
    amounts = [float(Decimal(unit).scaleb(-places)) for unit in units]
    total = float(Decimal(sum(units)).scaleb(-places))
    assert outcome(amounts, rule="sum", mustBe=total).observed == total

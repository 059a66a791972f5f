import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import Actions, Contract, Step

DATA = pl.DataFrame({"x": [3, -1, 2, 2], "g": ["b", "a", None, "b"]})
POSITIVE = {"columns": "x", "value": 0}
CONTRACT = Contract(
    "c",
    steps=[Step("col_vals_gt", **POSITIVE), Step("col_exists", columns="x")],
    thresholds=(1, 0.5),
    version="2.0",
)


def test_nothing_runs_until_interrogate(capsys):
    step = Step("col_vals_gt", **POSITIVE, thresholds=1, actions=Actions("fired"))
    validation = Contract("c", steps=[step]).to_validate(DATA)
    assert (validation.n(), validation.all_passed()) == ({1: None}, False)
    assert "NOT RUN" in repr(validation) and not capsys.readouterr().out
    assert validation.interrogate() is validation
    assert (validation.n(), capsys.readouterr().out) == ({1: 4}, "fired\n")


def test_names():
    validation = CONTRACT.validate(DATA)
    assert (validation.tbl_name, validation.label) == ("c", "Contract: c v2.0")
    empty = Contract("d").validate(DATA)
    assert (empty.label, empty.all_passed(), empty.n()) == ("Contract: d", True, {})


def test_picking_steps():
    validation = CONTRACT.validate(DATA)
    assert validation.n_passed() == {1: 3, 2: 1}
    assert validation.f_failed(1) == {1: 0.25}
    assert validation.f_passed(i=1, scalar=True) == 0.75
    assert validation.n([2], scalar=True) == {2: 1}
    for missing in (0, 3, [1, -1], "1"):
        with pytest.raises(ValueError, match="no step"):
            validation.n(missing)


def test_assertions():
    validation = CONTRACT.validate(DATA)
    assert validation.above_threshold() and not validation.above_threshold(i=2)
    assert not validation.above_threshold("error") and not validation.above_threshold("critical")
    validation.assert_below_threshold("error")
    CONTRACT.validate(DATA.head(1)).assert_passing()
    with pytest.raises(AssertionError, match=r"failed:\nStep 1 \(col_vals_gt\) failed for 1 of 4"):
        CONTRACT.to_validate(DATA).assert_passing()
    with pytest.raises(AssertionError, match="warning threshold:\nStep 1 "):
        validation.assert_below_threshold()
    with pytest.raises(AssertionError, match=r"^Too many$"):
        validation.assert_below_threshold(message="Too many")
    with pytest.raises(ValueError, match="nearest is 'warning'"):
        validation.above_threshold("warn")


def test_extracts():
    extracts = CONTRACT.validate(DATA).get_data_extracts()
    assert extracts[1].to_dicts() == [{"_row_num_": 2, "x": -1, "g": "a"}]
    assert extracts[2] is None


@given(st.lists(st.tuples(st.none() | st.integers(-1, 3), st.sampled_from(["a", "b", None]))))
def test_sundering_is_a_partition(rows):
    data = pl.DataFrame(rows, {"x": pl.Int64, "g": pl.String}, orient="row").with_row_index()
    steps = [
        Step("col_vals_in_set", columns="x", set=[-1, 0, 1, 2]),
        Step("col_vals_gt", **POSITIVE, segments=("g", "a")),
        Step("rows_distinct", columns_subset=["x", "g"]),
        Step("row_count_match", count=99),
    ]
    validation = Contract("c", steps=steps).validate(data)
    good = [
        index
        for index, (x, g) in enumerate(rows)
        if x in (-1, 0, 1, 2) and (g != "a" or x > 0) and rows.count((x, g)) == 1
    ]
    assert validation.get_sundered_data()["index"].to_list() == good
    assert validation.get_sundered_data("fail").equals(data.filter(~pl.col("index").is_in(good)))


def test_no_row_passes_a_check_that_was_not_evaluated(validate):
    validation = validate(DATA, "col_vals_not_null", columns="gone")
    assert validation.get_sundered_data().is_empty()
    with pytest.raises(ValueError, match="'pass', 'fail'"):
        validation.get_sundered_data("good")


@pytest.mark.parametrize(
    ("pre", "bad"),
    [
        (lambda t: t.sort("x"), [-1]),
        (lambda t: t.filter(pl.col("g") == "a"), [-1]),
        (lambda t: t.with_columns(pl.col("x") - 2), [-1, 2, 2]),
        (lambda t: t.select(x=3 - pl.col("x")), [3]),
        (lambda t: t.drop("g").select(pl.all() - 2), [-1, 2, 2]),
        (lambda t: t.select("x").sort("x"), [3, -1, 2, 2]),
        (lambda t: t.drop("g").min(), [3, -1, 2, 2]),
        (lambda t: t.drop("g").max(), []),
    ],
)
def test_rows_are_traced_through_pre_or_all_fail(validate, pre, bad):
    validation = validate(DATA, "col_vals_gt", **POSITIVE, pre=pre)
    assert validation.get_sundered_data("fail")["x"].to_list() == bad


@pytest.mark.parametrize("pre", [lambda t: t.sort_values("x"), lambda t: t[["x"]] * 2])
def test_rows_are_traced_on_pandas(validate, pre):
    validation = validate(DATA.to_pandas(), "col_vals_gt", **POSITIVE, pre=pre)
    assert validation.get_sundered_data("fail").index.tolist() == [1]


@pytest.mark.parametrize(("severity", "passes"), [("error", False), ("warning", True)])
def test_quality_rules(backend, severity, passes):
    rule = {"name": "named", "rule": "null_rate", "column": "g", "severity": severity}
    validation = Contract("c", quality=[rule]).validate(backend(DATA))
    assert validation.all_passed() is passes
    assert validation.quality_report.outcomes[0].observed == 0.25
    assert len(validation.get_sundered_data()) == 4


def test_a_quality_rule_on_a_missing_column_fails_even_without_rows():
    contract = Contract("c", quality=[{"name": "named", "rule": "null_rate", "column": "gone"}])
    with pytest.raises(AssertionError, match="Quality rule 'named' failed"):
        contract.validate(DATA.clear()).assert_passing()

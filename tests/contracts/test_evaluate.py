"""The arguments that steps share, and steps that cannot be evaluated."""

import polars as pl
import pytest

from phaser import Contract, Step, col

DATA = pl.DataFrame({"x": [3, -1, 2, 2], "g": ["b", "a", None, "b"], "h": [1, 1, 2, 2]})
POSITIVE = {"columns": "x", "value": 0}
ROW_CHECKS = [
    Step("col_vals_gt", **POSITIVE),
    Step("col_vals_between", columns="x", left=col("h"), right=9),
    Step("col_vals_in_set", columns="x", set=[1]),
    Step("col_vals_regex", columns="g", pattern="(?=z)"),
    Step("col_vals_within_spec", columns="g", spec="iban"),
    Step("col_vals_increasing", columns="x", order_by="h"),
    Step("col_vals_null", columns="x", segments="g"),
    Step("col_vals_expr", expr=pl.col("x") > 9),
    Step("rows_distinct", segments="h"),
    Step("rows_complete"),
]


def counts(validation):
    return [
        (step.segment and step.segment.value, step.n, step.n_failed) for step in validation.steps
    ]


def test_zero_rows_pass_row_checks(backend):
    validation = Contract("c", steps=ROW_CHECKS, thresholds=0).validate(backend(DATA.clear()))
    assert counts(validation) == [(None, 0, 0)] * len(ROW_CHECKS)
    assert validation.all_passed() and not validation.above_threshold()
    assert (validation.f_passed(1, True), validation.f_failed(1, True)) == (1, 0)


def test_zero_rows_do_not_hide_a_missing_column(validate):
    assert not validate(DATA.clear(), "col_vals_null", columns="gone", segments="g").all_passed()


def test_large_tables_give_the_counts_of_small_ones():
    steps = [step for step in ROW_CHECKS if step.checks[0].independent]
    small = Contract("c", steps=steps).validate(DATA)
    large = Contract("c", steps=steps).validate(DATA[[0, 1, 2, 3] * 15_000])
    assert large.n_failed() == {i: n * 15_000 for i, n in small.n_failed().items()}
    assert large.get_data_extracts(1, True)["_row_num_"].to_list() == list(range(2, 2000, 4))


@pytest.mark.parametrize("active", [False, lambda table: table.height > 9])
def test_a_skipped_step_does_not_fail(validate, active):
    validation = validate(DATA, "col_vals_null", columns="gone", active=active, thresholds=0)
    assert validation.all_passed()
    assert (validation.n(), validation.warning()) == ({1: None}, {1: None})


@pytest.mark.parametrize(
    "arguments",
    [{"active": lambda _: None}, {"active": lambda _: 1 / 0}, {"pre": lambda _: 1 / 0},
     {"pre": lambda _: None}, {"segments": "gone"}, {"segments": ("h", ["one"])}],
)  # fmt: skip
def test_broken_arguments_leave_a_step_unevaluated(arguments):
    steps = [Step("col_vals_not_null", columns="x", **arguments), Step("col_vals_gt", **POSITIVE)]
    validation = Contract("c", steps=steps).validate(DATA)
    assert counts(validation) == [(None, None, None), (None, 4, 1)]
    assert validation.steps[0].passed is False


def test_an_engine_error_costs_only_its_own_step():
    data = DATA.with_columns(
        naive=pl.datetime(2031, 1, 1), zoned=pl.datetime(2031, 1, 1, time_zone="UTC")
    )
    steps = [Step("col_vals_ge", columns="naive", value=col("zoned")), *ROW_CHECKS[:1]]
    validation = Contract("c", steps=steps).validate(data)
    assert counts(validation) == [(None, 4, None), (None, 4, 1)]


def test_pre_is_called_once_and_only_for_its_step():
    calls = []

    def pre(table):
        calls.append(table.columns)
        return table.head(1)

    steps = [
        Step("col_vals_gt", columns=["x", "h"], value=0, pre=pre),
        Step("row_count_match", count=4),
        Step("row_count_match", count=1, pre=lambda table: table.head(1)),
    ]
    validation = Contract("c", steps=steps).validate(DATA)
    assert validation.all_passed() and validation.n() == {1: 1, 2: 1, 3: 1, 4: 1}
    assert calls == [DATA.columns]


def test_pre_cannot_change_a_pandas_frame(validate):
    def pre(table):
        table["x"] = 1
        return table

    data = DATA.to_pandas()
    assert validate(data, "col_vals_gt", **POSITIVE, pre=pre).all_passed()
    assert data["x"].tolist() == [3, -1, 2, 2]


def test_segments(validate, backend):
    segments = ["g", ("h", [2, 7]), ("g", None)]
    validation = validate(backend(DATA), "col_vals_gt", **POSITIVE, segments=segments)
    assert counts(validation) == [
        *[("a", 1, 1), ("b", 2, 0), (None, 1, 0)],
        *[(2, 2, 0), (7, 0, 0), (None, 1, 0)],
    ]
    assert validation.get_data_extracts(1, frame=True)["_row_num_"].to_list() == [2]


def test_segments_are_judged_apart(validate):
    assert counts(validate(DATA, "rows_distinct", columns_subset="x", segments="g"))[1:] == [
        ("b", 2, 0),
        (None, 1, 0),
    ]
    falling = validate(DATA, "col_vals_decreasing", columns="x", segments="h")
    assert falling.get_sundered_data("fail").rows() == [(2, "b", 2)]
    highest = validate(DATA, "col_vals_expr", expr=pl.col("x") == pl.col("x").max(), segments="h")
    assert counts(highest) == [(1, 2, 1), (2, 2, 0)]


def test_segments_come_after_columns_and_pre(validate):
    validation = validate(
        DATA,
        "col_vals_gt",
        columns=["x", "gone"],
        value=0,
        segments="odd",
        pre=lambda table: table.with_columns(odd=pl.col("x") % 2 == 1),
    )
    assert counts(validation) == [(False, 2, 0), (True, 2, 1), (False, 2, None), (True, 2, None)]
    assert [step.i_o for step in validation.steps] == [1, 1, 2, 2]


def test_segments_of_mixed_values(validate):
    rows = [{"g": g} for g in ("a", None, 1, "a")]
    assert counts(validate(rows, "rows_distinct", segments="g")) == [
        (1, 1, 0),
        ("a", 2, 2),
        (None, 1, 0),
    ]
    assert counts(validate(rows, "rows_distinct", segments=("g", "a"))) == [("a", 2, 2)]


def test_repeats_and_other_steps_of_a_large_table():
    frame = pl.DataFrame({"id": [*range(60_000), 7, 7]})
    steps = [
        Step("rows_distinct"),
        Step("col_vals_lt", columns="id", value=59_990),
        Step("rows_distinct", columns_subset="gone"),
    ]
    assert Contract("c", steps=steps).validate(frame).n_failed() == {1: 3, 2: 10, 3: None}

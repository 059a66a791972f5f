from datetime import datetime, timedelta

import pytest

from phaser import (
    Actions,
    Boundary,
    Contract,
    ContractViolationError,
    FinalActions,
    Step,
    get_action_metadata,
    get_validation_summary,
)

ROWS = [{"x": 1}, {"x": -1}]
POSITIVE = {"columns": "x", "value": 0}


@pytest.fixture
def printed(validate, capsys):
    def printed(actions, thresholds=(1, 1, 1)):
        validate(ROWS, "col_vals_gt", **POSITIVE, thresholds=thresholds, actions=actions)
        return capsys.readouterr().out.splitlines()

    return printed


def test_which_levels_fire(printed):
    assert printed(Actions("w", "e", "c")) == ["c"]
    assert printed(Actions("w", "e")) == ["e"]
    assert printed(Actions("w", "e", "c"), (1, 2, 2)) == ["w"]
    assert printed(Actions("w", "e", "c"), 2) == []
    assert printed(Actions(["w", "w2"], default="{level}", highest_only=False)) == [
        "critical",
        "error",
        "w",
        "w2",
    ]


def test_placeholders(printed):
    text = "{step}{i} {col}{column} {val}{value} {type} {ASSERTION} {severity} {LEVEL} {COL} {x} {"
    assert printed(Actions(text)) == [
        "11 xx 00 col_vals_gt COL_VALS_GT warning WARNING {COL} {x} {"
    ]
    assert datetime.fromisoformat(*printed(Actions("{time}"))).utcoffset() == timedelta(0)


def test_metadata(printed):
    seen = []
    printed(Actions(error=lambda: seen.extend([get_action_metadata(), get_validation_summary()])))
    assert seen[0].pop("time")
    assert seen == [
        {
            "step": 1,
            "column": "x",
            "value": 0,
            "type": "col_vals_gt",
            "level": "error",
            "level_num": 40,
            "autobrief": "Expect more than 0 in `x`.",
            "failure_text": "Step 1 (col_vals_gt) failed for 1 of 2 rows. "
            "Expect more than 0 in `x`.",
        },
        None,
    ]


def test_exceptions_propagate_and_leave_no_metadata_behind(printed):
    with pytest.raises(ZeroDivisionError):
        printed(Actions(lambda: 1 / 0))
    assert get_action_metadata() is None


def test_a_steps_actions_replace_the_boundarys(capsys):
    steps = [
        Step("col_vals_gt", **POSITIVE),
        Step("col_vals_gt", **POSITIVE, actions=Actions(error="unreached")),
        Step("col_vals_null", columns="gone"),
        Step("col_vals_null", columns="x", active=False),
    ]
    contract = Contract("c", steps=steps, on_violation="log")
    Boundary(contract, thresholds=1, actions=Actions("step {i}")).validate_source(ROWS)
    assert capsys.readouterr().out == "step 1\nstep 3\n"


def test_final_actions_run_in_order_before_the_violation(capsys):
    seen = []
    steps = [
        Step("col_exists", columns="x"),
        Step("col_vals_gt", **POSITIVE),
        Step("rows_complete", active=False),
    ]
    contract = Contract("c", steps=steps, thresholds=(1, 1, 2), on_violation="raise")
    final = FinalActions("{step}", lambda: seen.append(get_validation_summary()), ["end"])
    with pytest.raises(ContractViolationError):
        Boundary(contract, final_actions=final).run(ROWS, list)
    assert capsys.readouterr().out == "{step}\nend\n"
    assert seen[0].pop("validation_duration") > 0
    assert seen[0] == {
        "n_steps": 3,
        "n_passing_steps": 1,
        "n_failing_steps": 1,
        "n_warning_steps": 1,
        "n_error_steps": 1,
        "n_critical_steps": 0,
        "list_passing_steps": [1],
        "list_failing_steps": [2],
        "dict_n": {1: 1, 2: 2, 3: None},
        "dict_n_passed": {1: 1, 2: 1, 3: None},
        "dict_n_failed": {1: 0, 2: 1, 3: None},
        "dict_f_passed": {1: 1.0, 2: 0.5, 3: None},
        "dict_f_failed": {1: 0.0, 2: 0.5, 3: None},
        "dict_warning": {1: False, 2: True, 3: None},
        "dict_error": {1: False, 2: True, 3: None},
        "dict_critical": {1: False, 2: False, 3: None},
        "all_passed": False,
        "highest_severity": "error",
        "tbl_name": "c",
        "tbl_row_count": 2,
        "tbl_column_count": 1,
    }


def test_final_actions_follow_each_side():
    seen = []
    contract = Contract("c", steps=[Step("col_vals_gt", **POSITIVE)], on_violation="log")
    final = FinalActions(lambda: seen.append(get_validation_summary()["highest_severity"]))
    Boundary(contract, contract, final_actions=final).run(ROWS[:1], lambda _: ROWS)
    assert seen == ["all passed", "some failing"]


def test_only_text_and_functions_are_actions():
    with pytest.raises(TypeError, match="warning action"):
        Actions(["ok", 5])
    with pytest.raises(TypeError, match="final action"):
        FinalActions(None)

import json
from decimal import Decimal

import polars as pl
import pytest

from phaser import CustomRuleResult, register_custom_rule
from phaser.quality import evaluate_quality

FRAME = pl.DataFrame({"x": [1, 2]})


def outcome(fn, frame=FRAME, **more):
    register_custom_rule("under_test", fn)
    rule = {"name": "r", "type": "custom", "rule": "under_test", **more}
    return evaluate_quality([rule], frame).outcomes[0]


def test_the_function_gets_records_and_params():
    calls = []
    found = outcome(lambda *given: calls.append(given) is None, params={"most": 2})
    assert calls == [([{"x": 1}, {"x": 2}], {"most": 2})]
    assert (found.passed, found.failure_count) == (True, 0)


def test_the_rules_name_is_the_functions_by_default():
    register_custom_rule("never", lambda records, params: False)
    [found] = evaluate_quality([{"name": "never", "type": "custom"}], FRAME).outcomes
    assert (found.passed, found.failure_count, found.message) == (False, 1, None)


def test_a_result_is_reported_but_for_its_message():
    found = outcome(lambda *_: CustomRuleResult(False, 2, Decimal("1.5"), "MARKER"))
    assert (found.passed, found.failure_count, found.observed) == (False, 2, 1.5)
    assert found.message == "MARKER"
    assert "MARKER" not in json.dumps(found.to_dict()) + repr(found)


@pytest.mark.parametrize(
    "result",
    [
        None, 1, "MARKER", (True,), CustomRuleResult(1), CustomRuleResult(True, -1),
        CustomRuleResult(True, True), CustomRuleResult(True, 1.0),
        CustomRuleResult(True, 0, "MARKER"), CustomRuleResult(True, 0, float("nan")),
        CustomRuleResult(True, 0, True), CustomRuleResult(True, 0, 1, 5),
    ],
    ids=repr,
)  # fmt: skip
def test_any_other_result_fails(result):
    found = outcome(lambda *_: result)
    assert (found.passed, found.observed) == (False, None)
    assert found.message == "the custom rule returned neither a bool nor a valid CustomRuleResult"


def test_an_exception_fails_with_fixed_wording():
    found = outcome(lambda *_: int("MARKER"))
    assert (found.passed, found.message) == (False, "the custom rule raised an exception")


def test_a_function_that_nobody_registered_fails():
    [found] = evaluate_quality([{"name": "os.getcwd", "type": "custom"}], FRAME).outcomes
    assert found.passed is False
    assert "register_custom_rule" in found.message


@pytest.mark.parametrize(("observed", "passed"), [(1, True), (5, False), (None, False)])
def test_assertions_hold_the_observed_number(observed, passed):
    assert outcome(lambda *_: CustomRuleResult(True, 0, observed), mustBe=1).passed is passed


def test_a_function_cannot_change_the_data_or_its_params():
    def meddle(records, params):
        records[0]["x"].append(2)
        params["seen"].append(1)
        return True

    frame, params = pl.DataFrame([pl.Series("x", [[1], "a"], pl.Object)]), {"seen": []}
    assert outcome(meddle, frame, params=params).passed
    assert (frame["x"].to_list(), params) == ([[1], "a"], {"seen": []})


def test_registration_is_checked():
    with pytest.raises(ValueError, match="name"):
        register_custom_rule("", print)
    with pytest.raises(TypeError, match="needs a function"):
        register_custom_rule("a", "module:function")

import pytest

from phaser import Column, Contract, IntColumn, Step
from phaser.rules import RULES, AllowedValues, MinValue, NotNull, Pattern


def test_each_rule_is_listed_under_its_kind():
    assert all(rule.kind == kind for kind, rule in RULES.items())
    assert {"min_value", "allowed_values", "pattern", "unique", "spec", "schema"} <= RULES.keys()


def test_parameters_make_a_rule_again():
    for rule in (MinValue(1, False), AllowedValues("ab"), Pattern("a"), NotNull(literal=True)):
        assert RULES[rule.kind](**rule.params) == rule


@pytest.mark.parametrize(
    ("rule", "column", "step"),
    [
        (MinValue, IntColumn("n", min_value=0), ("col_vals_between", {"left": 0, "right": 9})),
        (AllowedValues, IntColumn("n", allowed_values=[1]), ("col_vals_in_set", {"set": [1]})),
        (Pattern, Column("s", pattern="a"), ("col_vals_regex", {"pattern": "a"})),
    ],
)
def test_columns_and_steps_share_one_rule(rule, column, step, monkeypatch):
    monkeypatch.setattr(rule, "passes", lambda self, value, dtype: value.is_null())
    steps = [Step(step[0], columns=column.name, **step[1])]
    validation = Contract("c", columns=[column], steps=steps).validate([{"n": 1, "s": "a"}])
    assert validation.n_failed() == {1: 1, 2: 1}

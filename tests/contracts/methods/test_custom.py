import pytest

from phaser import Contract, Step, register_rule
from phaser.contracts.methods import METHODS
from phaser.rules import RULES


@pytest.fixture(autouse=True)
def packs():
    register_rule("in_packs", lambda column, size, spare=0: column % size == spare)
    yield
    del METHODS["in_packs"], RULES["in_packs"]


def test_a_rule_is_a_step_like_any_other(failing):
    data = {"x": [6, 7, None]}
    assert failing(data, "in_packs", columns="x", size=6) == [2, 3]
    assert failing(data, "in_packs", columns="x", size=6, spare=1, na_pass=True) == [1]
    assert RULES["in_packs"](size=6).params == {"size": 6}


def test_files_can_name_it(tmp_path):
    contract = Contract("c", steps=[Step("in_packs", columns=["x"], size=2, segments="x")])
    contract.to_yaml(tmp_path / "c.yaml")
    loaded = Contract.from_yaml(tmp_path / "c.yaml")
    assert loaded.validate([{"x": 3}, {"x": 2}]).n_failed() == {1: 0, 2: 1}


def test_its_arguments_are_checked():
    with pytest.raises(TypeError, match="'size' is missing"):
        Step("in_packs", columns="x")
    with pytest.raises(TypeError, match="nearest is 'spare'"):
        Step("in_packs", columns="x", size=1, spar=1)


@pytest.mark.parametrize("function", [lambda column: column + 1, lambda _: True, lambda _: 1 / 0])
def test_a_faulty_rule_never_passes(failing, function):
    register_rule("in_packs", function)
    assert failing({"x": [1]}, "in_packs", columns="x") is None


@pytest.mark.parametrize("name", ["col_vals_gt", "min_value", "two words", ""])
def test_built_in_and_odd_names_are_refused(name):
    with pytest.raises(ValueError, match="cannot name a rule"):
        register_rule(name, lambda column: column)


@pytest.mark.parametrize("function", [lambda: 1, lambda c, pre: 1, lambda c, **more: 1, 5])
def test_unusable_functions_are_refused(function):
    with pytest.raises(TypeError, match="must"):
        register_rule("other", function)

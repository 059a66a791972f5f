import pytest

from phaser import Thresholds

TEN = {"x": list(range(10))}


@pytest.mark.parametrize(
    ("threshold", "failed", "reached"),
    [(0, 0, False), (0, 1, True), (0.3, 3, True), (0.3, 2, False), (2.5, 2, True), (3.5, 3, False)],
)
def test_levels(validate, threshold, failed, reached):
    found = validate(TEN, "col_vals_ge", columns="x", value=failed, thresholds=threshold)
    assert (found.warning(), found.error()) == ({1: reached}, {1: None})


@pytest.mark.parametrize("given", [(None, 5, 1), [None, 5, 1], {"critical": 1, "error": 5}])
def test_levels_are_judged_independently(validate, given):
    found = validate(TEN, "col_vals_ge", columns="x", value=2, thresholds=given)
    assert (found.warning(1, True), found.error(1, True), found.critical(1, True)) == (
        None,
        False,
        True,
    )


def test_an_unevaluated_step_reaches_every_level_that_is_set(validate):
    found = validate(TEN, "col_vals_null", columns="gone", thresholds=(99, None, 0.99))
    assert found.steps[0].levels == {"warning": True, "error": None, "critical": True}


@pytest.mark.parametrize("value", [-1, -0.1, float("nan"), float("inf")])
def test_impossible_thresholds(value):
    with pytest.raises(ValueError, match="error threshold"):
        Thresholds(error=value)


def test_malformed_shorthands(validate):
    with pytest.raises(ValueError, match="4 items"):
        validate(TEN, "rows_complete", thresholds=(1, 2, 3, 4))
    with pytest.raises(TypeError, match="a number"):
        Thresholds("5%")

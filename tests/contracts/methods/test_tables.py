import polars as pl
import pytest

TEN = pl.DataFrame({"x": range(10), "y": [None] * 4 + [1] * 6})


@pytest.mark.parametrize(
    ("arguments", "passes"),
    [
        ({"count": 10}, True),
        ({"count": 11}, False),
        ({"count": 11, "inverse": True}, True),
        ({"count": 11, "tol": 1}, True),
        ({"count": 12, "tol": 1.9}, False),
        ({"count": 12, "tol": 0.16}, False),
        ({"count": 12, "tol": 0.17}, True),
        ({"count": 12, "tol": (2, 0)}, True),
        ({"count": 12, "tol": [0, 2]}, False),
        ({"count": 8, "tol": (0, 0.25)}, True),
        ({"count": 11, "tol": 1, "inverse": True}, False),
    ],
)
def test_row_count(validate, arguments, passes):
    assert validate(TEN, "row_count_match", **arguments).all_passed() is passes


def test_counts_come_from_any_table(validate, backend):
    assert validate(backend(TEN), "row_count_match", count=backend(TEN)).all_passed()
    assert validate(backend(TEN), "col_count_match", count=backend(TEN.head(1))).all_passed()
    assert not validate(TEN, "row_count_match", count=backend(TEN.head(1))).all_passed()


def test_a_miscount_says_what_was_found(validate):
    (step,) = validate(TEN, "col_pct_null", columns="y", p=0.1, tol=(0, 2)).steps
    assert step.reason == "The count of nulls in 'y' is 4; expected 1 to 3."


def test_an_absent_column_fails_col_exists_but_leaves_others_unevaluated(validate):
    assert validate(TEN, "col_exists", columns=["x", "z"]).n_failed() == {1: 0, 2: 1}
    validation = validate(TEN, "col_pct_null", columns="z", p=0)
    assert (validation.n(), validation.n_failed()) == ({1: 10}, {1: None})

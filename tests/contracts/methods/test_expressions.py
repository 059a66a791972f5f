import pandas as pd
import polars as pl
import pytest

DATA = {"a": [1, 5, None], "b": [2, 2, 2]}


@pytest.mark.parametrize(
    ("expr", "rows"),
    [
        (pl.col("a") < pl.col("b"), [2, 3]),
        (lambda _: pl.col("a") < 2, [2, 3]),
        (lambda table: table["a"] < 2, [2, 3]),
        (lambda table: table["b"].to_numpy() == 2, []),
        (lambda _: [True, False, None], [2, 3]),
        (pd.col("a") < 2, [2, 3]),
        (pl.col("a").max() > 9, [1, 2, 3]),
        (pl.lit(True), []),
        (pl.col("b") == pl.sum_horizontal(pl.all()), [1, 2]),
        (pl.col("b") > pl.nth(0), [2, 3]),
        (pl.all() > 1, [1, 3]),
        (pl.col("a") + 1, None),
        (pl.col("gone") > 1, None),
        (pl.col("^gone.*$") > 1, None),
        (pl.col("a").drop_nulls() > 0, None),
        (lambda _: None, None),
        (lambda table: table["gone"], None),
    ],
)
def test_expressions(failing, expr, rows):
    assert failing(DATA, "col_vals_expr", expr=expr) == rows


def test_polars_expressions_work_on_every_backend(failing, backend):
    data = backend(pl.DataFrame(DATA))
    assert failing(data, "col_vals_expr", expr=pl.col("a") < pl.col("b")) == [2, 3]
    assert failing(data, "col_vals_expr", expr=lambda t: t["a"] < t["b"]) == [2, 3]


def test_pandas_results_are_matched_to_rows_by_label(failing):
    data = pd.DataFrame({"a": [9, 1, 5]}, index=[7, 8, 9])
    assert failing(data, "col_vals_expr", expr=lambda t: t["a"].sort_values() > 1) == [2]


def test_conjointly_needs_all_and_fails_null(failing):
    exprs = [lambda _: pl.col("a") > 0, lambda table: table["a"] < table["b"]]
    assert failing(DATA, "conjointly", exprs=exprs) == [2, 3]
    assert failing(DATA, "conjointly", exprs=[*exprs, lambda _: pl.col("a")]) is None

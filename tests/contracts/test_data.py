from itertools import count

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from phaser import Contract, PhaserError, Step

DATA = pl.DataFrame({"x": [3, -1, 2], "g": ["b", "a", None]})
POSITIVE = Contract("c", steps=[Step("col_vals_gt", columns="x", value=0)])


def test_rows_come_back_with_every_column(backend):
    validation = POSITIVE.validate(backend(DATA))
    assert pl.DataFrame(validation.get_sundered_data()).rows() == [(3, "b"), (2, None)]
    assert pl.DataFrame(validation.get_data_extracts(1, frame=True)).rows() == [(2, -1, "a")]


def test_rows_come_back_as_their_own_kind():
    frame = pd.DataFrame({"x": [1, -1], 5: [0, 0]}, index=["one", "two"])
    pd.testing.assert_frame_equal(POSITIVE.validate(frame).get_sundered_data("fail"), frame[1:])
    assert POSITIVE.validate(pa.table({"x": [1, -1]})).get_sundered_data() == pa.table({"x": [1]})
    assert POSITIVE.validate([{"x": 1}, {"y": 1}]).get_sundered_data("fail") == [{"y": 1}]


def test_other_columns_are_not_computed():
    def never(_):
        raise AssertionError("This column was fetched.")

    lazy = DATA.lazy().with_columns(pl.col("g").map_batches(never, pl.String, is_elementwise=True))
    contract = Contract("c", schema={"x": "Int64", "g": "String"}, steps=POSITIVE.steps)
    assert contract.validate(lazy).n_failed() == {1: 0, 2: 1}


def test_other_columns_are_not_fetched_from_duckdb():
    relation = duckdb.sql('select range as x, error(range::text) as "b""c" from range(3)')
    assert POSITIVE.validate(relation).n_failed() == {1: 1}


def test_other_columns_are_not_converted():
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
    assert POSITIVE.validate(pa.table({"x": [1], "beyond polars": union})).all_passed()


def changing(*frames):
    runs = count()
    return DATA.lazy().map_batches(lambda _: frames[next(runs)], projection_pushdown=False)


def test_a_query_may_change_its_order_between_runs():
    validation = POSITIVE.validate(changing(DATA, DATA.sort("x")))
    assert validation.get_sundered_data("fail").rows() == [(-1, "a")]


@pytest.mark.parametrize("later", [DATA.head(2), DATA.with_columns(pl.col("x") + 1)])
def test_a_query_may_not_change_its_rows(later):
    validation = POSITIVE.validate(changing(DATA, later))
    with pytest.raises(PhaserError, match="other rows now"):
        validation.get_sundered_data()


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_pandas_text(failing, dtype):
    data = pd.DataFrame({"g": pd.Series(["a", None, "b"], dtype=dtype)})
    assert failing(data, "col_vals_in_set", columns="g", set=["a", None]) == [3]


def test_late_values_in_dicts_are_not_rounded(failing):
    rows = [{"x": 2}] * 200 + [{"x": 2.7}]
    assert failing(rows, "col_vals_le", columns="x", value=2) == [201]


def test_an_empty_list_lacks_no_column():
    steps = [*POSITIVE.steps, Step("col_vals_expr", expr=lambda table: table["y"] > 0)]
    contract = Contract("c", schema={"g": "String", "x": "Int64"}, steps=steps)
    assert contract.validate([]).all_passed()


def test_a_pandas_type_does_not_depend_on_the_first_cell():
    at = pd.to_datetime([None, "2031-01-01T00:00+05:30"])
    data = pd.DataFrame({"at": at, "size": pd.Categorical([None, 2])})
    assert Contract("c", schema={"at": "Datetime", "size": "Int64"}).validate(data).all_passed()


@pytest.mark.parametrize("data", [None, 5, {"x": [1]}, [1], iter([{"x": 1}]), DATA["x"]])
def test_what_is_not_a_table(data):
    with pytest.raises(TypeError, match="dict"):
        POSITIVE.to_validate(data)


def test_repeated_names_are_refused():
    with pytest.raises(ValueError, match="two columns named 'x'"):
        POSITIVE.validate(pd.DataFrame([[1, -1]], columns=["x", "x"]))

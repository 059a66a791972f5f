import polars as pl


def test_distinct_extracts_keep_the_subset_and_group_copies(validate):
    data = {"k": ["b", "a", "c", "b", "a"], "v": [1, 2, 3, 4, 5]}
    extract = validate(data, "rows_distinct", columns_subset="k").get_data_extracts(1, frame=True)
    assert extract.rows() == [(2, "a"), (5, "a"), (1, "b"), (4, "b")]


def test_distinct_judges_whole_rows_by_default(failing):
    assert failing({"a": [1, 1, 1], "b": [None, "", None]}, "rows_distinct") == [1, 3]
    assert failing({"a": [[1], [2], [1]], "b": [{"c": 1}] * 3}, "rows_distinct") == [1, 3]


def test_mixed_values_are_equal_as_in_python(failing):
    cells = [1, "1", 1.0, "", None, None, float("nan"), float("nan"), {"a": [1]}]
    rows = [{"x": cell} for cell in cells]
    assert failing(rows, "rows_distinct") == [1, 3, 5, 6, 7, 8]
    assert failing(rows, "rows_complete") == [5, 6]


def test_rows_without_columns(failing):
    assert failing([{}, {}], "rows_complete") == []
    assert failing(pl.DataFrame(), "rows_distinct") == []

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

from phaser import Contract, Schema

TABLE = pl.DataFrame({"a": [1], "B": ["x"], "c": [1.5]})


def matches(data, **dtypes):
    return Contract("c", schema=Schema(**dtypes)).validate(data).all_passed()


def test_ways_to_declare():
    schema = Schema(a="Int64", b="String")
    assert Schema({"a": "Int64", "b": "String"}) == schema
    assert Schema([("a", pl.Int64), ["b", pl.String()]]) == schema
    assert Schema(tbl=pl.DataFrame({"a": [1], "b": ["x"]})) == schema
    assert Schema(["a", ("b",)]).columns == [("a", None), ("b", None)]
    assert Schema("a").columns == [("a", None)]


@pytest.mark.parametrize(
    "arguments",
    [{}, {"columns": []}, {"tbl": TABLE, "a": "Int64"}, {"tbl": TABLE, "columns": ["a"]},
     {"columns": ["a", "a"]}, {"columns": [("a", "b", "c")]}, {"a": ""}],
)  # fmt: skip
def test_bad_declarations(arguments):
    with pytest.raises(ValueError, match=r"(?i)schema|type"):
        Schema(**arguments)


@pytest.mark.parametrize("arguments", [{"a": int}, {"a": []}, {"columns": [1]}, {"tbl": 5}])
def test_bad_types(arguments):
    with pytest.raises(TypeError, match=r"must be|Expected"):
        Schema(**arguments)


def test_polars_names_serve_every_backend(backend):
    cells = {
        "Int64": 1,
        "Float64": 1.5,
        "String": "a",
        "Boolean": True,
        "Date": date(2031, 1, 1),
        "Time": time(1),
        "Datetime": datetime(2031, 1, 1),
        "Datetime(time_unit='us', time_zone=None)": datetime(2031, 1, 1),
        "Decimal": Decimal("1.50"),
        "List": [1],
        "List(Int64)": [1],
    }
    data = backend(pl.DataFrame({f"c{n}": [cell] for n, cell in enumerate(cells.values())}))
    dtypes = {f"c{n}": name for n, name in enumerate(cells)}
    assert matches(data, **dtypes)
    assert not matches(data, **dtypes | {"c0": "Float64"})
    assert Contract("c", schema=Schema(tbl=data)).validate(data).all_passed()


def test_own_names():
    data = pd.DataFrame({"i": [1], "s": ["a"], "t": [datetime(2031, 1, 1)], "d": [timedelta(1)]})
    data["k"] = data["s"].astype("category")
    assert matches(data, i="int64", s="str", t="datetime64[us]", d=None, k="category")
    assert matches(data, i=None, s=None, t=None, d="Duration(time_unit='us')", k="Categorical")
    assert not matches(TABLE, a="int64", B=None, c=None)
    assert matches(TABLE.to_arrow(), a="int64", B=None, c="double")


def test_dicts_have_no_widths_but_frames_do():
    rows = [{"n": 200, "d": Decimal("1.5"), "gap": None}]
    assert matches(rows, n="UInt8", d="Decimal(precision=10, scale=2)", gap="Date")
    assert not matches(rows, n="Int8", d=None, gap=None)
    assert not matches(rows, n=None, d="Decimal(precision=10, scale=0)", gap=None)
    assert not matches(pl.DataFrame({"n": [200]}), n="UInt8")


def test_a_misspelt_type_never_matches():
    assert not matches([{"gap": None}], gap="Strng")


@pytest.mark.parametrize(
    ("schema", "flag"),
    [
        ({"a": "Int64", "c": ["String", "Float64"]}, "complete"),
        ({"B": None, "a": None, "c": None}, "in_order"),
        ({"A": None, "b": None, "c": None}, "case_sensitive_colnames"),
        ({"a": "int64", "B": "STRING", "c": None}, "case_sensitive_dtypes"),
        ({"a": "Int", "B": "Str", "c": "64"}, "full_match_dtypes"),
    ],
)
def test_flags(validate, schema, flag):
    assert not validate(TABLE, "col_schema_match", schema=schema).all_passed()
    assert validate(TABLE, "col_schema_match", schema=schema, **{flag: False}).all_passed()


def test_a_mismatch_lists_every_difference(validate):
    schema = {"c": "Int64", "a": None, "b": None}
    assert validate(TABLE, "col_schema_match", schema=schema).steps[0].reason == (
        "The column 'c' is Float64, not Int64. The column 'b' is missing. The nearest is 'B'. "
        "The schema does not list 'B'. The columns come in the order 'a', 'c', not 'c', 'a'."
    )

"""Model-written inputs, with the results that Pointblank 1.1.1 gives for them."""

import json
import warnings
from copy import deepcopy
from pathlib import Path

import polars as pl
import pytest

from phaser import Boundary

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())["cases"]
LEVELS = ("warning", "error", "critical")


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case["id"] for case in cases])


def frame_of(table):
    def column(name, values):
        dtype = getattr(pl, table["dtypes"][name])
        if dtype == pl.Float64:
            values = [value if value is None else float(value) for value in values]
        if dtype.is_temporal():
            return pl.Series(name, values, pl.String).str.strptime(dtype)
        return pl.Series(name, values, dtype)

    return pl.DataFrame([column(*pair) for pair in table["columns"].items()])


def numpy_pandas(frame):
    """As pandas users usually hold it, with nullable types only where NumPy has none."""
    table = frame.to_pandas()
    for column in frame:
        if column.dtype == pl.Date:
            table[column.name] = column.to_list()
        elif column.has_nulls() and column.dtype in (pl.Int64, pl.Boolean):
            table[column.name] = table[column.name].astype(
                "Int64" if column.dtype == pl.Int64 else "boolean"
            )
    return table


def recorded(validation):
    if validation is None:
        return None
    steps = []
    for step in json.loads(validation.get_json_report(segment_values=True)):
        found = {
            "i": step["i"],
            "method": step["assertion_type"],
            "column": step["column"],
            "evaluated": step["n_failed"] is not None,
            **{key: step[key] for key in ("n", "n_passed", "n_failed")},
            "levels": [level for level in LEVELS if step[level]],
        }
        extract = validation.get_data_extracts(step["i"], frame=True)
        if step["segments"]:
            found["segment"] = step["segments"]
        elif extract is not None:
            found["failing_rows"] = sorted(extract["_row_num_"].to_list())
        steps.append(found)
    return {"passed": validation.all_passed(), "steps": steps}


def check(case, convert, caplog):
    calls = []

    def transform(data):
        calls.append(data)
        return convert(frame_of(case["output"])) if "output" in case else data

    data = convert(frame_of(case["input"]))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = Boundary.from_dict(case["boundary"]).run(data, transform)
    found = {
        "passed": result.passed,
        "transform_called": bool(calls),
        "source": recorded(result.source_validation),
        "target": recorded(result.target_validation),
        "warnings": [str(warning.message) for warning in caught],
        "logs": caplog.messages,
        "report": result.get_report(),
    }
    assert {key: found[key] for key in case["expected"]} == case["expected"]


def tells_nan_from_null(case):
    return "nan" in case["id"] and not case["id"].startswith(("compare", "between"))


@each(CASES)
def test_on_polars(case, caplog):
    check(case, lambda frame: frame, caplog)


@each([case for case in CASES if not tells_nan_from_null(case) and case["id"] != "in_set_numbers"])
def test_on_pandas(case, caplog):
    check(case, numpy_pandas, caplog)


@each([case for case in CASES if case["id"].startswith(("run_", "schema_", "segments", "spec_e"))])
def test_on_every_backend(case, backend, caplog):
    check(case, backend, caplog)


@each(CASES)
def test_round_trips(case, tmp_path):
    given = deepcopy(case["boundary"])
    boundary = Boundary.from_dict(given)
    assert boundary.to_dict() == given == case["boundary"]
    boundary.to_yaml(tmp_path / "boundary.yaml")
    assert Boundary.from_yaml(tmp_path / "boundary.yaml") == boundary

import json
from functools import partial

import polars as pl
import pytest

from phaser import (
    Actions,
    Boundary,
    Column,
    Contract,
    DateColumn,
    FinalActions,
    IntColumn,
    Schema,
    Step,
    get_action_metadata,
    get_validation_summary,
)

MARKER = "s3cr3t"
DATA = pl.DataFrame({"x": [1, 5, None], "g": ["west", "east", None]})
BETWEEN = Step(
    "col_vals_between", columns="x", left=0, right=2, brief="{step} {col} {value}", thresholds=1
)


def test_json_fields():
    validation = Contract("c", steps=[BETWEEN]).validate(DATA)
    (step,) = json.loads(validation.get_json_report())
    assert step.pop("time_processed").endswith("+00:00") and step.pop("proc_duration_s") >= 0
    assert step == {
        "i": 1,
        "i_o": 1,
        "assertion_type": "col_vals_between",
        "column": "x",
        "values": [0, 2],
        "inclusive": [True, True],
        "na_pass": False,
        "pre": None,
        "segments": None,
        "label": "Contract: c",
        "brief": "1 x (0, 2)",
        "thresholds": {"warning": 1, "error": None, "critical": None},
        "dimension": "validity",
        "active": True,
        "all_passed": False,
        "n": 3,
        "n_passed": 1,
        "n_failed": 2,
        "f_passed": 1 / 3,
        "f_failed": 2 / 3,
        "warning": True,
        "error": None,
        "critical": None,
    }


def test_json_field_filters():
    report = Contract("c", steps=[BETWEEN]).validate(DATA).get_json_report
    assert json.loads(report(use_fields=["n", "i"])) == [{"n": 3, "i": 1}]
    assert json.loads(report())[0].keys() - json.loads(report(exclude_fields=["n"]))[0].keys() == {
        "n"
    }
    with pytest.raises(ValueError, match="not both"):
        report(["i"], ["n"])
    with pytest.raises(ValueError, match="nearest is 'n_failed'"):
        report(exclude_fields=["n_faild"])


def test_frame():
    steps = [BETWEEN, Step("rows_distinct", active=False), Step("col_vals_null", columns="z")]
    frame = Contract("c", steps=steps).validate(DATA).to_frame()
    assert frame.select(pl.exclude("segment", "brief", "reason", "critical")).rows() == [
        (1, "col_vals_between", "x", "[0, 2]", 3, 1, 2, True, None, "failed"),
        (2, "rows_distinct", None, None, None, None, None, None, None, "skipped"),
        (3, "col_vals_null", "z", None, 3, None, None, None, None, "unevaluated"),
    ]
    assert Contract("c").validate(DATA).to_frame().schema == frame.schema


def test_segments_found_in_the_data_are_shown_only_on_request(validate):
    validation = validate(DATA, "rows_complete", segments=["g", ("g", "west")])

    def segments(**options):
        return [step["segments"][1] for step in json.loads(validation.get_json_report(**options))]

    assert segments() == ["#1", "#2", None, "west"]
    assert segments(segment_values=True) == ["east", "west", None, "west"]
    assert validation.to_frame(segment_values=True)["segment"][0] == "g = east"
    assert "g = east" in validation.get_html_report(segment_values=True)


def test_html_escapes_users_text():
    tag = "<script>"
    step = Step("col_vals_eq", columns=[tag, f"{tag}2"], value=tag, brief=tag, segments=tag)
    contract = Contract(tag, steps=[step], quality=[{"name": tag, "rule": "row_count"}])
    validation = contract.validate([{tag: tag}])
    html = validation.get_html_report(segment_values=True)
    assert tag not in html and html.count("&lt;script&gt;") > 6
    assert "Quality rules" in html and validation._repr_html_() == validation.get_html_report()


def quoting(table, *_):
    raise ValueError(str(table))


class Quoting(Column):
    def check_values(self, values):
        quoting(values)


@pytest.mark.parametrize("as_file", [False, True])
def test_no_report_holds_a_cell_value(as_file, tmp_path, capsys, caplog):
    data = pl.DataFrame(dict.fromkeys("abcde", (MARKER, MARKER))).cast({"e": pl.Enum([MARKER])})
    steps = [
        Step("col_vals_in_set", columns="a", set=["ok"], segments="a", brief=True),
        Step("col_vals_gt", columns=["a", "e"], value=0, segments=["e"]),
        Step("col_vals_expr", expr=pl.col("d").cast(pl.Int64) > 0),
        Step("col_vals_expr", expr=pl.col("e")),
        Step("col_vals_expr", expr=partial(quoting, data)),
        Step("rows_distinct"),
        Step("rows_complete", pre=partial(quoting, data)),
        Step("rows_complete", pre=lambda table: table["d"][0]),
        Step("rows_complete", active=quoting),
        Step("rows_complete", active=lambda table: table["d"][0]),
        Step("row_count_match", count=data.head(1)),
        Step("col_schema_match", schema=Schema(tbl=data)),
    ]
    contract = Contract(
        "c",
        schema={"e": "Int64"},
        steps=steps,
        columns=[Quoting("c"), IntColumn("b"), DateColumn("day", required=False)],
        quality=[{"name": "top", "rule": "max", "column": "d"}],
        thresholds=1,
        on_violation="log",
    )
    if as_file:
        (tmp_path / "data.csv").write_text(data.write_csv() + f"{MARKER},short\n")
        data = tmp_path / "data.csv"
    boundary = Boundary(
        contract,
        actions=Actions(["{col} {value}", lambda: print(get_action_metadata())]),
        final_actions=FinalActions(lambda: print(get_validation_summary())),
    )
    result = boundary.run(data, list)
    validation = result.source_validation
    with pytest.raises(AssertionError) as raised:
        validation.assert_passing()
    texts = [
        validation.get_json_report(),
        validation.get_html_report(),
        validation.to_frame().write_json(),
        json.dumps(validation.quality_report.to_dict()),
        repr([result, validation, validation.steps]),
        result.get_report(),
        str(raised.value),
        capsys.readouterr().out,
        caplog.text,
    ]
    assert [text for text in texts if MARKER in text or not text] == []
    assert sum(MARKER in str(step.error) for step in validation.steps) >= 5

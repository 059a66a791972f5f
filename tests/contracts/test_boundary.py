import pickle
import runpy
from pathlib import Path

import pytest

from phaser import Actions, Boundary, Contract, ContractViolationError, FinalActions, Step

GOOD, BAD = [{"x": 1}], [{"x": 1}, {"x": -1}]


def contract(name="c", mode="raise", **options):
    steps = [Step("col_vals_gt", columns="x", value=0)]
    return Contract(name, steps=steps, on_violation=mode, **options)


def message(name, side):
    return f"Contract '{name}' ({side}) violated: validation has failing steps."


def test_a_passing_run_calls_the_transform_once_with_the_data_itself():
    calls = []
    boundary = Boundary(contract("in", direction="target"), contract("out"))
    result = boundary.run(GOOD, lambda rows: calls.append(rows) or rows * 2)
    assert result.passed and result.transform_output == GOOD * 2
    assert len(calls) == 1 and calls[0] is GOOD
    assert result.source_validation.label == "Pipeline: in [source]"
    assert Boundary(target=contract(), label="ETL").validate_target(GOOD).label == "ETL [target]"


def test_a_skipped_target_has_not_passed_but_an_absent_one_has():
    result = Boundary(contract(mode="log"), contract()).run(BAD, pytest.fail)
    assert (result.source_passed, result.target_passed, result.passed) == (False, False, False)
    assert (result.target_validation, result.transform_output) == (None, None)
    assert Boundary(contract(mode="log")).run(BAD, pytest.fail).target_passed


def test_without_short_circuit_every_row_is_transformed():
    boundary = Boundary(contract(mode="log"), contract(), short_circuit=False)
    result = boundary.run(BAD, lambda rows: [{"x": len(rows)}])
    assert (result.transform_output, result.target_passed, result.passed) == (
        [{"x": 2}],
        True,
        False,
    )


@pytest.mark.parametrize("call", [lambda b: b.validate_target(BAD), lambda b: b.run(BAD, list)])
def test_modes(call, caplog):
    with pytest.warns(UserWarning) as warned:
        call(Boundary(target=contract(mode="warn")))
    assert [(str(w.message), w.filename) for w in warned] == [(message("c", "target"), __file__)]
    call(Boundary(target=contract(mode="log")))
    assert caplog.record_tuples == [("phaser.contract", 30, message("c", "target"))]


def test_only_run_gives_the_error_a_result():
    boundary = Boundary(contract(), contract())
    with pytest.raises(ContractViolationError) as alone:
        boundary.validate_source(BAD)
    with pytest.raises(RuntimeError) as in_run:
        boundary.run(BAD, pytest.fail)
    assert (alone.value.contract, alone.value.result) == (boundary.source, None)
    assert in_run.value.result.source_validation is in_run.value.validation
    assert str(pickle.loads(pickle.dumps(in_run.value))) == message("c", "source")


@pytest.mark.parametrize("mode", ["raise", "log"])
def test_the_source_error_waits_and_takes_precedence(mode, caplog):
    boundary = Boundary(contract("in"), contract("out", mode), short_circuit=False)
    with pytest.raises(ContractViolationError) as raised:
        boundary.run(BAD, list)
    assert str(raised.value) == message("in", "source")
    assert raised.value.result.target_validation.n_failed() == {1: 1}
    assert len(caplog.records) == (mode == "log")


def test_a_transforms_faults_propagate():
    with pytest.raises(ZeroDivisionError):
        Boundary(contract()).run(GOOD, lambda _: 1 / 0)
    with pytest.raises(TypeError, match="returned None"):
        Boundary(target=contract()).run(GOOD, lambda _: None)


def test_a_boundary_keeps_nothing_between_runs():
    boundary = Boundary(contract(mode="log"), thresholds=1)
    first, second = boundary.run(BAD, list), boundary.run(GOOD, list)
    assert (first.passed, second.passed, boundary.source.thresholds) == (False, True, None)


def test_the_report_counts_unevaluated_steps_as_zero():
    report = Boundary(contract(mode="log")).run([{"y": 1}], list).get_report()
    assert report.endswith("units passed: 0\n  Test units failed: 0\n\nOverall: FAILED")


def test_bad_arguments():
    with pytest.raises(ValueError, match="no contract"):
        Boundary()
    with pytest.raises(ValueError, match="no target contract"):
        Boundary(contract()).validate_target(GOOD)
    for name in ("source", "actions", "final_actions", "label", "short_circuit"):
        with pytest.raises(TypeError, match=name):
            Boundary(target=contract(), **{name: {}})


def test_serialisation(tmp_path):
    options = {"thresholds": 0.5, "label": "ETL", "short_circuit": False}
    boundary = Boundary(
        Contract("a"), actions=Actions("!"), final_actions=FinalActions(), **options
    )
    assert boundary.to_dict() == {
        "pipeline": {"label": "ETL", "thresholds": {"warning": 0.5}, "short_circuit": False},
        "source": {"name": "a"},
    }
    boundary.to_yaml(tmp_path / "b.yaml")
    assert Boundary.from_yaml(tmp_path / "b.yaml") == Boundary(Contract("a"), **options)


def test_an_absent_direction_follows_position():
    assert Boundary.from_dict({"target": {"name": "b"}}).target.direction == "target"
    stated = {"pipeline": None, "target": {"name": "b", "direction": "source"}}
    assert Boundary.from_dict(stated).target.direction == "source"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{source: {name: a}, taget: {name: b}}", "'taget'"),
        ("{source: {name: a}, pipeline: {shortcircuit: false}}", "'shortcircuit'"),
        ("{source: {name: a, step: []}}", "source: .*'step'"),
        ("{pipeline: {}}", "no contract"),
    ],
)
def test_errors_name_the_file_and_the_key(tmp_path, text, words):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.yaml.*{words}"):
        Boundary.from_yaml(tmp_path / "bad.yaml")


def test_the_example_catches_its_bug(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "boundary.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert printed.startswith(message("orders in dollars", "target"))
    assert "(rows_distinct) failed for 2 of 4 rows" in printed
    assert printed.endswith("Overall: PASSED\n")

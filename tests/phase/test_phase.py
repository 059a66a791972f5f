from collections import defaultdict

import pandas as pd
import polars as pl
import pytest
from running import loaded, reported, rows_after, run

import phaser
from phaser import Column, ExtraMapping, ExtraRecords, IntColumn, Phase, row_step

ROWS = [{"n": "1", "z": "a"}, {"n": "x", "z": "b"}, {"n": "3", "z": "c"}]


@row_step
def double(row):
    row["n"] *= 2
    return row


OPTIONS = {
    "name": "Clean",
    "steps": [double],
    "columns": IntColumn("n"),
    "renumber": True,
    "error_policy": phaser.ON_ERROR_DROP_ROW,
    "max_rejected": 1,
    "undeclared": "drop",
}


@pytest.mark.parametrize("make", [lambda: Phase(**OPTIONS), type("Sub", (Phase,), OPTIONS)])
def test_options_work_as_arguments_or_class_attributes(make):
    phase = make()
    phase.load_data(ROWS)
    assert [(row.row_num, row) for row in phase.run()] == [(1, {"n": 2}), (2, {"n": 6})]
    assert not phase.context.phase_has_errors("Clean")
    assert list(phase.context.get_events(phase="Clean")) == [2]


def test_arguments_keep_their_positions_and_beat_class_attributes():
    context = phaser.Context(error_policy="drop_row")
    phase = type("Sub", (Phase,), OPTIONS)("Other", [], [Column("z")], context, False, [], [])
    phase.load_data(ROWS)
    assert (phase.name, phase.context, phase.run()[0]) == ("Other", context, {"z": "a"})


@pytest.mark.parametrize("load", [list, pl.DataFrame, pd.DataFrame])
def test_a_phase_runs_alone_and_never_raises_for_bad_data(load):
    phase = loaded(load(ROWS), double, columns=IntColumn("n"))
    assert phase.row_data == ROWS
    assert phase.run() == phase.row_data == [{"n": 2, "z": "a"}, {"n": 6, "z": "c"}]
    assert [row.row_num for row in phase.row_data] == [1, 3]
    assert phase.headers == ["n", "z"]
    assert phase.context.phase_has_errors("Phase")


def test_a_missing_header_goes_to_the_context_too():
    phase = loaded(ROWS, columns=Column("nope"))
    phase.run()
    assert "'nope' is missing" in phase.context.get_events(row_num="none")[0]["message"]


def test_run_steps_skips_the_columns():
    rows = loaded(ROWS, double, columns=IntColumn("n")).run_steps()
    assert [row["n"] for row in rows] == ["11", "xx", "33"]


def test_running_with_no_data_is_a_fault():
    with pytest.raises(phaser.PhaserError, match="load_data"):
        Phase().run()


def test_undeclared_columns_can_be_an_error():
    result = run(ROWS, columns=Column("n"), undeclared="error", policy="warn")
    assert reported(result, "type", "column", "code") == [("ERROR", "z", "undeclared_column")]


def test_undeclared_drop_keeps_what_steps_add():
    add = phaser.derive(k=1)
    assert rows_after(ROWS, add, columns=Column("n"), undeclared="drop")[0] == {"n": "1", "k": 1}


def test_renumbered_rows_keep_their_file_lines(tmp_path):
    (source := tmp_path / "in.csv").write_text("n,z\nx,b\n1,a\n")
    first = Phase("Sort", [phaser.sort_by("z")], renumber=True)
    pipeline = phaser.Pipeline(source=source, phases=[first, Phase(columns=IntColumn("n"))])
    assert reported(pipeline.run(check=False), "row_num", "line") == [(2, 2)]


@pytest.mark.parametrize(
    "options",
    [
        {"steps": [lambda row: row]},
        {"steps": [phaser.sort_by]},
        {"steps": [row_step(extra_outputs="notes")(lambda row, notes: row)]},
        {"columns": ["n"]},
        {"extra_outputs": ["notes"]},
        {"undeclared": "ignore"},
        {"error_policy": "ignore"},
        {"max_rejected": 1.5},
        {"max_rejected": -1},
    ],
)
def test_bad_declarations_are_refused_at_once(options):
    with pytest.raises(phaser.PhaserError):
        Phase(**options)


# Extras


@row_step(extra_outputs=["by_z", "seen"])
def note(row, by_z, seen):
    by_z[row["z"]].append(row["n"])
    seen.append({"n": row["n"], "tags": [row["z"]]})
    return row


class Note(Phase):
    steps = [note]
    extra_outputs = [ExtraMapping("by_z", defaultdict(list)), ExtraRecords("seen")]


def reading(name, source=None):
    step = row_step(extra_sources=[name])(lambda row, **given: {"found": given[name]})
    return Phase("Read", [step], extra_sources=[source or name])


@pytest.mark.parametrize("source", ["by_z", ExtraMapping("by_z")])
def test_an_output_is_read_two_phases_later_by_name_or_holder(source):
    result = phaser.Pipeline(source=ROWS[:1], phases=[Note, Phase, reading("by_z", source)]).run()
    assert result.to_records() == [{"found": {"a": ["1"]}}]


def test_extras_are_saved_with_nested_values_as_json(tmp_path):
    phaser.Pipeline(tmp_path, ROWS[:1], [Note]).run()
    assert phaser.read_csv(tmp_path / "by_z.csv") == [{"key": "a", "value": '["1"]'}]
    assert phaser.read_csv(tmp_path / "seen.csv") == [{"n": "1", "tags": '["a"]'}]


def from_file(path, text, holder):
    path.write_text(text)
    pipeline = phaser.Pipeline(source=ROWS[:1], phases=[reading("side", holder)])
    pipeline.init_source("side", path)
    return pipeline.run().to_records()[0]["found"]


@pytest.mark.parametrize(
    ("holder", "text", "expected"),
    [
        ("side", 'key,value\na,"[1]"\nb,[x\n', {"a": [1], "b": "[x"}),
        ("side", "a,b\n1,2\n", [{"a": "1", "b": "2"}]),
        (ExtraMapping("side", {"z": "0"}), "zip,city\n01,Oslo\n", {"z": "0", "01": "Oslo"}),
        (ExtraMapping("side"), "value,key\n1,a\n", {"a": "1"}),
        (ExtraMapping("side"), "a,b,c\n", {}),
        (ExtraRecords("side"), "key,value\na,1\n", [{"key": "a", "value": "1"}]),
    ],
)
def test_a_source_that_no_phase_produces_comes_from_a_file(tmp_path, holder, text, expected):
    assert from_file(tmp_path / "side.csv", text, holder) == expected


@pytest.mark.parametrize(
    ("text", "message"), [("a,b,c\n1,2,3\n", "needs two"), ("a,b\n1,2\n1,3\n", "second value")]
)
def test_a_file_that_is_no_mapping_fails_the_run(tmp_path, text, message):
    with pytest.raises(phaser.DataException, match=message):
        from_file(tmp_path / "side.csv", text, ExtraMapping("side"))


def test_wiring_mistakes_are_found_before_any_data_is_read():
    unread = (pytest.fail("read") for _ in range(1))
    with pytest.raises(phaser.PhaserError, match="by_z"):
        phaser.Pipeline(source=unread, phases=[reading("by_z"), Note]).run()


def test_no_state_leaks_between_runs_or_instances():
    pipeline = phaser.Pipeline(source=ROWS[:1], phases=[Note])
    assert [pipeline.run().extras["by_z"] for _ in range(2)] == [{"a": ["1"]}] * 2
    Note().steps.append(double)
    assert (Note.steps, Note.extra_outputs[0].data) == ([note], {})
    assert Note().context is not Note().context


@pytest.mark.parametrize(
    "declare",
    [lambda: ExtraMapping("a", []), lambda: ExtraRecords("a", {}), lambda: ExtraRecords("")],
)
def test_bad_holders_are_refused(declare):
    with pytest.raises(phaser.PhaserError):
        declare()

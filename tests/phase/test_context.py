from pathlib import Path

import pytest
from running import loaded

import phaser
from phaser import Context, row_step

ROWS = [{"n": 1}, {"n": 2}]


def test_arguments_and_variables():
    variables = {"a": 1}
    context = Context(variables, "work", phaser.ON_ERROR_WARN, True)
    context.add_variable("b", 2)
    assert [context.get(name) for name in "abc"] == [1, 2, None]
    assert (context.working_dir, context.verbose, variables) == (Path("work"), True, {"a": 1})


def test_a_phase_alone_takes_its_sources_from_the_context_and_leaves_its_outputs_there():
    @row_step(extra_sources=["rates"], extra_outputs=["used"])
    def convert(row, rates, used):
        used.append({"rate": rates["eur"]})
        return row

    context = Context()
    context.set_source("rates", {"eur": 2})
    loaded(ROWS, convert, context=context, extra_outputs=[phaser.ExtraRecords("used")]).run()
    assert context.get_source("used") == [{"rate": 2}] * 2
    with pytest.raises(phaser.PhaserError, match="The nearest is 'rates'"):
        context.get_source("rate")


@pytest.mark.parametrize("data", [{"a": 1}, phaser.ExtraMapping("totals", {"a": 1})])
def test_set_output_replaces_what_is_saved(tmp_path, data):
    step = phaser.context_step(lambda context: context.set_output("totals", data))
    phase = phaser.Phase(steps=[step], extra_outputs=[phaser.ExtraMapping("totals")])
    phaser.Pipeline(tmp_path, ROWS, [phase]).run()
    assert phaser.read_csv(tmp_path / "totals.csv") == [{"key": "a", "value": "1"}]


@pytest.mark.parametrize(
    ("method", "kind", "kept"),
    [
        ("add_warning", Context.WARNING, 2),
        ("add_error", Context.ERROR, 1),
        ("add_dropped_row", Context.DROPPED_ROW, 1),
    ],
)
def test_a_step_reports_a_row(method, kind, kept):
    @row_step
    def check(row, context):
        if row["n"] == 2:
            getattr(context, method)(check, row, "even")
        return row

    phase = loaded(ROWS, check, name="Only")
    assert len(phase.run()) == kept
    [event] = phase.context.get_events(phase="Only", row_num=2)
    expected = {
        "type": kind,
        "step_name": "check",
        "row_num": 2,
        "row": {"n": 2},
        "message": "even",
    }
    assert expected.items() <= event.items()
    assert phase.context.phase_has_errors("Only") == (kind == Context.ERROR)
    assert not phase.context.phase_has_errors("Other")


def test_a_row_step_can_report_a_row_that_it_saw_earlier():
    seen = []

    @row_step
    def drop_superseded(row, context):
        if seen:
            context.add_dropped_row("drop_superseded", seen[-1], "superseded")
        seen.append(row)
        return row

    phase = phaser.Phase(steps=[drop_superseded])
    for chunk_rows in (1, 9):
        seen.clear()
        result = phaser.Pipeline(
            source=[*ROWS, {"n": 3}], phases=[phase], chunk_rows=chunk_rows
        ).run()
        assert result.to_records() == [{"n": 3}]


def test_events_are_listed_by_row_number_and_phase():
    context = Context()
    warn = row_step(lambda row, context: context.add_warning("a", row, "hm") or row)
    general = phaser.context_step(lambda context: context.add_warning("b", None, "hm"))
    loaded(ROWS, warn, name="A", context=context).run()
    loaded(ROWS, warn, general, name="B", context=context).run()
    assert {key: len(found) for key, found in context.get_events().items()} == {
        1: 2,
        2: 2,
        "none": 1,
    }
    assert list(context.get_events(phase="A")) == [1, 2]
    assert context.get_events(phase="A", row_num="none") == context.get_events(row_num=9) == []


def test_a_message_that_is_not_utf8_is_kept():
    context = Context()
    context.add_error("step", None, "bad \ud800")
    assert context.get_events(row_num="none")[0]["message"] == "bad \\ud800"

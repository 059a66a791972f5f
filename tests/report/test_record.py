import json
from pathlib import Path

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from phaser import IntColumn, Phase, Pipeline
from phaser.pipeline.line_runs import lines_from, runs_of


@given(st.lists(st.none() | st.integers(1, 9) | st.integers(1, 2**32 - 1)))
def test_lines_come_back_from_their_runs(lines):
    assert lines_from(runs_of(pl.Series(lines, dtype=pl.UInt32))).to_list() == lines


def test_the_record_holds_no_cell_and_a_plain_file_needs_no_more_files(sales):
    sales().run()
    record = Path("work/run.json").read_text()
    assert not any(cell in record for cell in ("oslo", "Oslo", "free", "molde", "someday"))

    Path("plain.csv").write_text("n\n" + "1\n" * 500)
    Pipeline("work", "plain.csv").run()
    assert json.loads(Path("work/run.json").read_text())["routes"]["Convert"]["lines_in"] == [
        [1, 2],
        [499, 1],
    ]
    assert not list(Path("work/.phaser").glob("*.arrow"))


def outcomes(result):
    return {name: rows for name, rows in result.record_outcomes.items() if rows}


def test_a_row_that_two_branches_report_counts_once(branches):
    assert outcomes(branches.run()) == {"total": 4, "valid": 2, "quarantined": 2}


def test_a_row_that_two_phases_report_counts_once():
    phases = [
        Phase(name, columns=IntColumn("n", min_value=least, on_error=policy))
        for name, least, policy in (("A", 3, "warn"), ("B", 3, "warn"), ("C", 2, "drop_row"))
    ]

    result = Pipeline(source=[{"n": n} for n in (1, 2, 3, 4)], phases=phases).run()

    assert outcomes(result) == {"total": 4, "valid": 2, "warned": 1, "skipped": 1}


def test_problems_add_up_over_a_long_log():
    rows = pl.DataFrame({"n": pl.int_range(600_000, eager=True)})
    phase = Phase(columns=IntColumn("n", max_value=9, on_error="warn"))

    [problem] = Pipeline(source=rows, phases=[phase]).run().problems

    assert problem.count == 599_990
    assert [row for _, row, _ in problem.samples] == list(range(11, 5011))

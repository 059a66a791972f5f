from pathlib import Path

import pytest

from phaser.cli import main

STEPS = """\
import json
import polars as pl
from phaser import *

def broken(secret):
    return {body}

@row_step
def each(row):
    broken(row["n"])
    return row

@batch_step
def together(rows):
    broken(rows[0]["n"])
    return rows

@dataframe_step
def frame(rows: pl.DataFrame):
    broken(rows["n"][0])
    return rows

class Checked(Column):
    def check_values(self, values):
        broken(values[0])

class Mine(Pipeline):
    phases = [Phase("Only", {phase})]
"""


@pytest.fixture
def failed(command, report):
    def run(body, phase, code=1):
        Path("mine.py").write_text(STEPS.format(body=body, phase=phase))
        Path("in.csv").write_text("n,m\nclassified,1\n")
        command("run", "mine.py", "work", "in.csv", code=code)
        assert "classified" not in Path("work/run.json").read_text()
        return Path("work/errors_and_warnings.txt").read_text(), report()

    return run


@pytest.mark.parametrize(
    "phase",
    [
        "[each]",
        "[together]",
        "[frame]",
        "[filter_rows(lambda row: broken(row['n']))]",
        "[derive(x=lambda row: broken(row['n']))]",
        "columns=Column('n', fix_value_fn=broken)",
        "columns=Checked('n')",
    ],
)
def test_the_log_and_the_page_give_the_users_line(failed, phase):
    log, page = failed("{}[secret]", phase)

    assert f"KeyError raised at {Path('mine.py').resolve()}, line 6, in broken" in log
    assert "KeyError raised at mine.py, line 6, in broken." in page.text
    assert str(Path.cwd()) not in page.html


@pytest.mark.parametrize("body", ["json.loads(secret)", "pl.Series([secret]).cast(int)"])
def test_it_is_not_a_line_of_the_library_that_raised(failed, body):
    assert "raised at mine.py, line 6, in broken." in failed(body, "[each]")[1].text


def test_a_built_in_step_blames_no_line(failed):
    log, _ = failed("0", "[derive(x=pl.col('n').cast(int))]")

    assert "in step 'derive'" in log
    assert "raised at" not in log


def test_a_fault(report, capsys):
    Path("mine.py").write_text(STEPS.format(body="undefined", phase="[each]"))
    Path("in.csv").write_text("n,m\n1,1\n")

    assert main(["run", "mine.py", "work", "in.csv"]) == 2

    assert 'mine.py", line 6' in capsys.readouterr().err
    assert 'mine.py", line 6' in Path("work/errors_and_warnings.txt").read_text()
    assert "NameError raised at mine.py, line 6, in broken." in report().text

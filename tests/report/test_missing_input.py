import json
from pathlib import Path

import pytest

PIPELINE = """
from phaser import Phase, Pipeline

class Nightly(Pipeline):
    phases = [Phase("Only", extra_sources=["rates"])]
"""
RUN = ("run", "nightly.py", "work", "--rates", "rates.csv", "--keep-runs", 0)


@pytest.fixture(autouse=True)
def _files(_folder):
    Path("nightly.py").write_text(PIPELINE)
    Path("in").mkdir()
    for name in ("in/a.csv", "in/b.csv", "rates.csv"):
        Path(name).write_text("n,m\n1,2\n")


@pytest.mark.parametrize("gone", ["in/a.csv", "rates.csv"])
def test_the_last_success_does_not_pass_for_this_run(command, report, gone):
    command(*RUN, "in/a.csv", "-o", "out.csv")
    assert "Succeeded" in report().text
    Path(gone).unlink()

    for _ in range(2):
        assert gone in command(*RUN, "in/a.csv", "-o", "out.csv", code=2)

    assert not Path("work/report.html").exists()
    assert f"Failed while reading There is no file '{gone}'." in " ".join(report().text.split())
    assert json.loads(Path("work/run.json").read_text())["success"] is False
    assert f"There is no file '{gone}'" in Path("work/errors_and_warnings.txt").read_text()
    assert "read no rows" in command("trace", "work", 1, code=2)
    assert "nothing to compare" in command("diff", "work", code=2)
    assert Path("out.csv").read_text() == "n,m\n1,2\n"
    [checkpoint] = Path("work").glob("*/Only_output.csv")
    assert "Succeeded" in report(checkpoint.parent).text


@pytest.mark.parametrize("option", ["--dry-run", "--from=Only"])
def test_a_dry_run_or_a_resumption_leaves_the_last_run(command, report, option):
    command(*RUN, "in/a.csv")

    command(*RUN, "gone.csv", option, code=2)

    assert "Succeeded" in report().text


def test_a_pattern_that_matches_nothing(command, report):
    Path("p.yaml").write_text("steps: [{id: read, type: extract, source: 'in/a*.csv'}]")
    command("run", "p.yaml", "work")
    Path("in/a.csv").unlink()

    command("run", "p.yaml", "work", code=2)

    assert "There are no data files" in report().text


@pytest.mark.parametrize(
    ("sources", "verdict"),
    [(["in"], "2 of 3 files"), (["in/a.csv", "in/b.csv"], "1 of 2 files")],
)
def test_a_batch_until_its_files_come(command, report, sources, verdict):
    command(*RUN, *sources, "-o", "out/")
    Path("in").rename("away")
    Path("in").mkdir()

    command(*RUN, *sources, "-o", "out/", code=2)

    assert verdict in report().text
    assert "Failed while reading" in report().text
    Path("in").rmdir()
    Path("away").rename("in")
    command(*RUN, *sources, "-o", "out/")
    assert "2 of 2 files succeeded" in report().text

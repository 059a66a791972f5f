"""Working directories that earlier releases wrote still open. Never write these fixtures again."""

import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from phaser import DateColumn, DecimalColumn, IntColumn, Phase, Pipeline, sort_by
from phaser.cli import main
from phaser.report import phase_diffs

STORED = Path(__file__).with_name("stored")


def pipeline():
    columns = [IntColumn("id"), DecimalColumn("fee", places=2), DateColumn("day")]
    phases = [Phase("Clean", columns=columns), Phase("Sort", [sort_by("fee")])]
    return Pipeline("work", "in.csv", phases, error_policy="drop_row")


@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_run_can_be_resumed(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stored, tmp_path / "run"))
    Path("saved").rename("work")

    result = pipeline().run(from_phase="Sort")

    assert result.to_records() == [
        {"id": 3, "fee": Decimal("0.50"), "day": None},
        {"id": 1, "fee": Decimal("2.25"), "day": date(2024, 1, 31)},
    ]
    assert result.events.select("line", "value").rows() == [(3, "free")]


@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_run_can_be_reported_and_traced(stored, tmp_path, capsys):
    folder = shutil.copytree(stored / "saved", tmp_path / "work")

    assert main(["report", str(folder)]) == main(["trace", str(folder), "--line", "3"]) == 0

    assert "<mark>free</mark>" in (folder / "report.html").read_text(encoding="utf-8")
    assert "=> Rejected in Clean." in capsys.readouterr().out
    assert [(title, d.rows_removed, d.cells_changed) for title, d in phase_diffs(folder)] == [
        ("Clean", 1, 0),
        ("Sort", 0, 0),
        ("The whole run", 1, 0),
    ]

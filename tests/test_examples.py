import json
from pathlib import Path

from phaser import read_csv
from phaser.cli import main

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(example, source, folder):
    output = folder / "out.csv"
    assert main(["run", str(EXAMPLES / example), str(folder), str(source), "-o", str(output)]) == 0
    return [tuple(row.values()) for row in read_csv(output)]


def test_fees(tmp_path):
    assert run("fees.py", EXAMPLES / "fees.csv", tmp_path) == [
        ("00471", "North", "12.50", "2024-01-04", "true", "2"),
        ("00472", "North", "1204.00", "2024-01-15", "false", "2"),
        ("00518", "Harbour", "8.00", "2024-01-17", "false", "1"),
        ("00916", "Airport", "99.90", "2024-01-29", "true", "1"),
    ]
    assert len(read_csv(tmp_path / "Clean_rejected.csv")) == 5


def test_penguins(tmp_path):
    source = tmp_path / "invented.csv"
    source.write_text(
        "Species,Clutch Completion,Date Egg,Culmen Length (mm),Body Mass (g),Sex\n"
        "Gentoo penguin,Yes,2020-11-01,45.5,5000,MALE\n"
        "Adelie Penguin,No,2020-11-02,NA,NA,NA\n"
        "Adelie Penguin,Yes,2020-11-03,38.5,3500,FEMALE\n"
    )

    assert run("penguins.py", source, tmp_path) == [
        ("Adelie", "2", "1", "3500"),
        ("Gentoo", "1", "1", "5000"),
    ]


def test_loans(tmp_path):
    command = ["run", str(EXAMPLES / "loans" / "pipeline.yaml"), "--var", f"OUT={tmp_path}"]
    expected = [
        {"ref": 1, "reader": "R-104", "days": 14},
        {"ref": 2, "reader": "", "days": 7},
        {"ref": 5, "reader": "R-104", "days": 21},
    ]

    assert main(command) == 0
    assert json.loads((tmp_path / "loans.json").read_text()) == expected
    letters = map(json.loads, (tmp_path / "rejects.jsonl").read_text().splitlines())
    assert [letter["payload"]["ref"] for letter in letters] == ["0", "4"]

    (tmp_path / "loans.json").write_text("old")
    assert main([*command, "--var", "FEWEST=4"]) == 1
    assert (tmp_path / "loans.json").read_text() == "old"

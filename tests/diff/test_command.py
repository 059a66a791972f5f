import io
import json
from pathlib import Path

import pytest

from phaser.cli import main

OLD = "id,name,price\n1,Ada,5\n2,Bo,7\n3,Chen,9\n"
NEW = "id,Name,price\n4,Dara,1\n2,Bo,8\n1,Ada,5.0\n"
PIPELINE = """
from phaser import IntColumn, Phase, Pipeline, filter_rows, row_step

@row_step
def shout(row):
    row["name"] = row["name"].upper()
    return row

class Shop(Pipeline):
    phases = [
        Phase("Cheap", [filter_rows(lambda row: row["price"] < 9)], [IntColumn("price")]),
        Phase("Loud", [shout]),
    ]
"""


@pytest.fixture
def diff(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("old.csv").write_text(OLD)
    Path("new.csv").write_text(NEW)

    def run(*words):
        capfd.readouterr()
        return main(["diff", *words]), *capfd.readouterr()

    return run


def test_two_files(diff):
    status, text, _ = diff("old.csv", "--key", "id", "new.csv")

    assert status == 1
    assert text.splitlines() == [
        "1 row added, 1 row removed, 1 row changed, 1 column renamed.",
        "Rows: 3 before, 3 after, 1 unchanged.",
        "Column renamed: 'name' -> 'Name'",
        "Cells changed: price 1",
        "~ id = '2'",
        "    price: '7' -> '8'",
        "+ row 1: id = '4', Name = 'Dara', price = '1'",
        "- row 3: id = '3', name = 'Chen', price = '9'",
    ]


def test_equal_files_exit_0(diff, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(OLD.replace(",", ";").encode())))

    assert diff("old.csv", "-") == (0, "No changes in 3 rows.\n", "")


def test_options(diff):
    Path("a.csv").write_bytes(b"x,y,caf\xe9\n1,1,a\n1,2,b\n")
    Path("b.csv").write_bytes(b"x,y,tea\n1,2,c\n1,1,d\n")
    options = ["--key", "x", "--key", "y", "--renamed", "café=tea", "--encoding", "cp1252"]

    found = json.loads(diff("a.csv", "b.csv", *options, "--json", "--samples", "1")[1])

    assert found["changes_by_column"] == {"tea": 2}
    [sample] = found["samples"]["changed"]
    assert (sample["key"], sample["cells"]) == (
        {"x": "1", "y": "2"},
        {"tea": {"old": "b", "new": "c"}},
    )


def test_a_page(diff):
    Path("diff.html").write_text("an earlier page")

    status, text, _ = diff("old.csv", "new.csv", "--html", "diff.html")

    assert status == 1
    assert text.endswith("Page: diff.html\n")
    assert "<del>7</del></td><td><ins>8</ins>" in Path("diff.html").read_text()
    assert diff("old.csv", "new.csv", "--html", "-")[1] == Path("diff.html").read_text()


@pytest.mark.parametrize("page", ["old.csv", "./new.csv", "link.html", "hard.html", "other.csv"])
def test_a_page_never_replaces_data(diff, page):
    Path("link.html").symlink_to("old.csv")
    Path("hard.html").hardlink_to("new.csv")
    Path("other.csv").write_text(OLD)

    status, _, errors = diff("old.csv", "new.csv", "--html", page)

    assert status == 2
    assert "would overwrite data" in errors
    assert Path(page).read_text() in (OLD, NEW)


def test_cells_stay_text(diff):
    Path("new.csv").write_text("id,name,price,[red]\x1b[2J\n1,[/b]:smile:\x1b]0;x\x07,5,\n")

    text = diff("old.csv", "new.csv", "--key", "id")[1]

    assert "\x1b" not in text
    assert r"'[/b]:smile:\x1b]0;x\x07'" in text
    assert r"'[red]\x1b[2J'" in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("old.csv", "Give two files"),
        ("old.csv gone.csv", "gone.csv"),
        ("old.csv new.csv third.csv", "does not take 'third.csv'"),
        ("old.csv new.csv --key idd", "In old.csv: There is no column 'idd'"),
        ("old.csv ragged.csv", "ragged.csv, line 3"),
        ("old.csv latin.csv", "latin.csv"),
        ("old.csv new.csv --renamed name", "needs OLD=NEW"),
        ("old.csv new.csv --samples -1", "0 or more"),
        ("old.csv new.csv --html .", "is a folder"),
        ("old.csv new.csv --html - --json", "Use one"),
        ("- -", "Only one"),
        (". --key id", "are for two files"),
    ],
)
def test_trouble_exits_2(diff, words, message):
    Path("ragged.csv").write_text("id,name\n1,a\n2\n3,c\n")
    Path("latin.csv").write_bytes(b"caf\xe9\n1\n")

    status, text, errors = diff(*words.split())

    assert (status, text) == (2, "")
    assert message in errors
    assert "Traceback" not in errors


def test_read_options_can_be_for_one_file(diff):
    Path("old.csv").write_bytes(b"id,caf\xe9\n1,2\nTotal,2\n")
    Path("new.csv").write_text("id,café\n1,2\n", encoding="utf-8")
    options = ["--encoding", "cp1252", "--skip-footer", "1", "--options-for", "old"]

    assert diff("old.csv", "new.csv", *options)[:2] == (0, "No changes in 1 row.\n")


@pytest.fixture
def ran(diff):
    Path("shop.py").write_text(PIPELINE)
    assert main(["run", "shop.py", "work", "old.csv"]) == 0


def test_each_phase_and_the_whole_run(diff, ran):
    status, text, _ = diff("work")

    assert status == 0
    assert [part.splitlines()[:2] for part in text.split("\n\n")] == [
        ["Cheap", "1 row removed."],
        ["Loud", "2 rows changed."],
        ["The whole run", "1 row removed, 2 rows changed."],
    ]
    assert "~ row 2\n    name: 'Bo' -> 'BO'" in text
    assert [each["rows_removed"] for each in json.loads(diff("work", "--json")[1])] == [1, 0, 1]


def test_a_page_for_a_run(diff, ran):
    assert diff("work", "--html", "work/diff.html")[0] == 0
    assert Path("work/diff.html").read_text().count('class="phaser-diff"') == 3
    for kept in Path("work").iterdir():
        if kept.suffix != ".html":
            assert diff("work", "--html", str(kept))[0] == 2


def test_a_folder_with_no_run(diff):
    status, _, errors = diff(".")

    assert status == 2
    assert "run.json" in errors


def test_checkpoints_keep_their_row_numbers(diff):
    Path("old.csv").write_text("a,__phaser_row_num__\nx,1\ny,2\n")
    Path("new.csv").write_text("a,__phaser_row_num__\ny,2\n")

    assert diff("old.csv", "new.csv", "--key", "__phaser_row_num__")[1].startswith("1 row removed.")


@pytest.mark.parametrize("options", [[], ["--html", "diff.html"]])
def test_lines_that_were_skipped_are_named(diff, options):
    Path("new.csv").write_text("Prices in May\n" + OLD)

    status, text, _ = diff("old.csv", "new.csv", *options)

    assert status == 0
    assert "Not compared, as not part of the table: line 1 of new.csv." in text


def test_notes_are_printed_beside_a_page(diff):
    Path("new.csv").write_text(OLD + "1,Ada,6\n")

    assert "The key repeats" in diff("old.csv", "new.csv", "--key", "id", "--html", "d.html")[1]

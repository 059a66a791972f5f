"""Every kind of working directory gives a true report, or a clear message."""

import json
import shutil
from pathlib import Path

import pytest

from phaser import Pipeline
from phaser.report import phase_diffs


def test_the_next_run_takes_the_report_away_with_its_run(sales, report):
    sales().run()
    first = report().html

    sales(error_policy="collect").run(check=False)

    assert not Path("work/report.html").exists()
    [archived] = Path("work").glob("2*")
    assert (archived / "report.html").read_text(encoding="utf-8") == first
    assert report(archived).html == first


def test_a_moved_directory_needs_nothing_that_it_left_behind(sales, report):
    sales().run()
    before = report().html
    Path("sales.csv").unlink()
    Path("out.csv").unlink()

    assert report(Path("work").rename("moved [1]")).html == before


def test_a_copy_without_hidden_files_falls_back_on_the_log(sales, report, ends):
    sales().run()
    shutil.rmtree("work/.phaser")

    text = report().text

    assert "line 4: price: found 'free'; expected a number" in text
    assert "line 9: day: found 'someday'" in text
    assert ends("--line", 4) == ["Rejected in Clean. It is in Clean_rejected.csv."]
    assert ends(4) == ["Filtered out in Tax."]


def test_a_resumed_run(sales, report, command):
    sales().run()
    marked, traces = report().marked, [command("trace", "work", row) for row in range(1, 7)]

    sales().run(from_phase="Tax")

    assert "resumed from Tax" in report().text
    assert report().marked == marked
    assert [command("trace", "work", row) for row in range(1, 7)] == traces


def test_without_checkpoints(sales, report, ends):
    sales(checkpoints=False).run()

    text = report().text

    assert "9 5 someday 5 bodø 2,00" in text
    assert "Clean keeps no checkpoint." in text
    assert [ends(1), ends(4)] == [["Written to out.csv."], ["Filtered out in Tax."]]


def test_a_checkpoint_that_was_edited_is_not_compared(sales, report):
    sales().run()
    path = Path("work/Tax_output.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:2]))

    assert "Tax_output.csv has been changed: the run left 3 rows in it." in report().text


def test_a_save_that_writes_its_own_format(sales, report):
    class Own(Pipeline):
        def save(self, rows, destination):
            destination.write_text("\n".join(map(repr, rows)))

    sales(Own).run()

    assert "Clean_output.csv cannot be read as phaser writes it." in report().text


def test_folders_of_parts_and_no_copy_of_the_source(sales, report, ends):
    sales().run()
    Path("work/source_copy.csv").unlink()
    for name in ("Tax_output.csv", "Clean_rejected.csv"):
        path = Path("work", name)
        header, first, *others = path.read_text().splitlines(keepends=True)
        path.unlink()
        path.mkdir()
        for number, rows in enumerate([[first], [], others]):
            (path / f"part-{number:05}.csv").write_text("".join([header, *rows]))
        (path / "_SUCCESS").touch()

    text = report().text

    assert "4 2 free 2 bergen 30/01/2024" in text
    assert "The working directory has no copy of the source." in text
    assert [(title, d.rows_new, d.columns_added) for title, d in phase_diffs("work")] == [
        ("Tax", 3, ["tax"])
    ]
    assert ends("--line", 3) == ["Written to out.csv."]


def test_a_batch_gets_a_page_for_each_file_and_a_list(sales, report, command):
    Path("bad #1.csv").write_text("nothing,useful\n1,2\n")
    sales(output=None).run_many(["sales.csv", "bad #1.csv"], "out")

    page = report()

    assert "1 of 2 files succeeded" in page.text
    links = [given["href"] for tag, given in page.tags if tag == "a"]
    assert links == ["bad%20%231/report.html", "sales/report.html"]
    assert "required column" in Path("work/bad #1/report.html").read_text(encoding="utf-8")
    assert "holds a batch" in command("trace", "work", 1, code=2)


def test_only_a_report_is_ever_replaced(sales, command):
    sales().run()
    Path("work/report.html").write_text("mine")

    assert "is not a report" in command("report", "work", code=2)
    assert "is not a report" in command("report", "work", "-o", "sales.csv", code=2)
    for _ in range(2):
        assert command("report", "work", "-o", "to/send.html") == "Report: to/send.html\n"
    sales().run()
    assert Path("work/report.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("record", "complaint"),
    [
        (None, "it is still going or was killed"),
        ("{", "is damaged"),
        ("[]", "is damaged"),
        ('{"format_version": 1}', "is damaged"),
        (json.dumps({"format_version": 99}), "A later release"),
    ],
)
def test_a_record_that_cannot_be_used(sales, command, record, complaint):
    sales().run()
    path = Path("work/run.json")
    path.write_text(record) if record else path.unlink()

    assert complaint in command("report", "work", code=2)
    assert not Path("work/report.html").exists()


def test_folders_that_hold_no_run(command):
    assert "There is no folder 'nowhere'" in command("report", "nowhere", code=2)
    assert "has no run.json" in command("report", ".", code=2)


def test_a_run_that_spilled_to_disk(sales, report, read):
    sales().run()
    marked = report().marked

    for working_dir in ("work", None):
        result = sales(working_dir=working_dir, memory_limit=0, chunk_rows=2).run()
        assert read(result.to_html()).marked == marked


def test_a_run_of_corrected_rejects(sales, command):
    sales().run()
    text = Path("work/Clean_rejected.csv").read_text(encoding="utf-8")
    Path("fixed.csv").write_text(text.replace(",free,", ',"7,50",'), encoding="utf-8")

    sales(source="fixed.csv").run()

    assert "read price '7,50' as 7.5" in command("trace", "work", 1)
    assert phase_diffs("work")[0][1].changes_by_column == {"town": 1}

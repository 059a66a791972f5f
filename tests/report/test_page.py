import shutil
from pathlib import Path

import polars as pl
import pytest

from phaser import (
    Boundary,
    Contract,
    IntColumn,
    Phase,
    Pipeline,
    Step,
    batch_step,
    row_step,
    save_csv,
)


def test_the_page_tells_the_run_in_order(sales, report):
    sales().run()

    page = report()

    assert page.sections == [
        "Where the rows went",
        "Problems",
        "What each phase changed",
        "How the file was read",
        "Timings",
    ]
    for fact in (
        "Succeeded, with 2 rows rejected",
        "Rows read 6 Written 3 Rejected 2 33.3% Filtered 1 Warnings 1",
        "Price: expected a number",
        "4 2 free 2 bergen 30/01/2024",
        "9 5 someday 5 bodø 2,00",
        "Separator semicolon Header line 2 Lines skipped 1",
        "day has the day first",
    ):
        assert fact in page.text
    assert page.marked == ["6;molde", "free", "someday"]


def test_the_page_needs_no_other_file_and_names_no_folder(sales, report, tmp_path):
    sales(source=tmp_path / "sales.csv", output=tmp_path / "out.csv").run()

    page = report()

    assert not [tag for tag, given in page.tags if tag in ("script", "link") or "src" in given]
    assert all(given.get("href", "#").startswith("#") for _, given in page.tags)
    assert str(tmp_path) not in page.html


def test_a_failed_run_opens_with_its_first_error(sales, report):
    sales(error_policy="collect").run(check=False)

    text = report().text

    assert "Failed in Clean Line 10: Found 2 cells" in text
    assert "There is 1 more error. No output was written." in text
    assert "Stopped 4 held back" in text


def test_a_file_that_cannot_be_read(sales, report):
    Path("sales.csv").write_bytes(b"town\nbod\xf8\n")
    sales().run(check=False)

    assert "Failed while reading Line 2: The file is not utf-8 text" in report().text


def test_a_fault_is_named_but_its_text_stays_in_the_log(sales, report):
    @batch_step
    def send(rows):
        raise ConnectionError("password=secret")

    with pytest.raises(ConnectionError):
        sales(phases=[Phase("Send", [send])]).run()

    page = report()

    assert "Failed in Send The run was stopped by ConnectionError." in page.text
    assert "secret" not in page.html


def test_contracts_quality_branches_and_files(branches, report):
    branches.run()

    page = report()

    assert page.sections[2] == "Contracts and quality"
    for fact in ("loans Rows rejected strict", "plenty Failed 2 warning", "From tidy 4 taken"):
        assert fact in page.text
    assert "a.csv 3 2 0 bo b.csv 4 4 -4 dee" in page.text


def test_a_contract_at_an_end(sales, report):
    counted = Contract("counted", steps=[Step("row_count_match", count=1)])
    sales(target_contract=counted).run(check=False)

    text = report().text

    assert "Failed its target contract" in text
    assert "counted Failed target_contract" in text


def test_repeated_bad_values_are_counted(report):
    rows = [{"n": n} for n in ["x"] * 7 + ["y"] * 2 + ["z", "1"]]
    Pipeline("work", rows, [Phase(columns=IntColumn("n"))], error_policy="drop_row").run()

    text = report().text

    assert "10 rows" in text
    assert "Found most often: x × 7 y × 2" in text


def test_a_heading_speaks_only_for_all_of_its_rows(report):
    @row_step
    def judge(row, context):
        for _ in range(2):
            context.add_warning("judge", row, "too low" if row["n"] < 7 else "too high")
        return row

    Pipeline("work", [{"n": n} for n in range(9)], [Phase(steps=[judge])]).run()

    assert "Step judge Warning 18 times" in report().text


@pytest.mark.parametrize("working_dir", ["work", None])
@pytest.mark.parametrize("dry_run", [False, True])
def test_to_html_has_the_sample_rows(sales, read, working_dir, dry_run):
    page = read(sales(working_dir=working_dir).run(dry_run=dry_run).to_html())

    assert "4 2 free 2 bergen 30/01/2024" in page.text
    assert "9 5 someday 5 bodø 2,00" in page.text
    assert ("3 would be written" in page.text) == dry_run


def test_to_html_is_the_page_of_its_own_run(sales, report, read):
    first = sales().run()
    written = report().html
    assert first.to_html() == written

    sales(error_policy="collect").run(check=False)
    assert first.to_html() == written

    shutil.rmtree("work")
    assert read(first.to_html()).marked == read(written).marked


def test_users_text_stays_text(report, read):
    odd = "<img src=x onerror=alert(1)>\"'</table>{{7*7}}\x1b[2J\u202e"

    @row_step
    def change(row):
        if row["^a.*$"] == "raise":
            raise ValueError(odd)
        return {**row, "*": odd + "!", odd + "new": odd}

    rows = [{odd: n, "^a.*$": a, "*": odd} for n, a in ((odd, ""), ("1", "raise"), ("2", odd))]
    save_csv("<b>.csv", rows)
    phases = [Phase("<u>", [change], IntColumn(odd))]
    result = Pipeline("work", "<b>.csv", phases, error_policy="drop_row", name=odd).run()

    for page in (report(), read(result._repr_html_())):
        assert {"img", "u"}.isdisjoint(tag for tag, _ in page.tags)
        assert page.marked == [odd.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e")]
        assert {"\x1b", "\u202e"}.isdisjoint(page.html)
    assert "1 row changed" in report().text


def test_the_page_is_small_whatever_the_data(report):
    names = [f"{number} {'<' * 100}" for number in range(500)]
    cells = ["x" + '"\x01' * 300] * 6 + ["", "-1", "9", "1"]
    save_csv("wide.csv", pl.DataFrame(dict.fromkeys(names, cells)))
    rules = {"null": False, "min_value": 0, "max_value": 5, "on_error": "warn"}
    phases = [Phase("Type", columns=[IntColumn(name, **rules) for name in names])]
    result = Pipeline("work", "wide.csv", phases).run()

    page = report()

    assert len(result.problems) == 2000
    assert len(page.html.encode()) < 2_000_000
    assert "more problems, which the log lists" in page.text


def test_notebook_styles_stay_in_their_own_box(sales, read):
    contract = Contract("c", steps=[Step("col_vals_ge", columns="n", value=0)])
    shown = {
        "Succeeded, with 2 rows rejected": sales().run(),
        "Contract: c: FAILED": contract.validate([{"n": -1}]),
    }
    with pytest.warns(UserWarning, match="violated"):
        shown["The target was not checked"] = Boundary(contract, contract).run([{"n": -1}], list)

    for words, thing in shown.items():
        page = read(thing._repr_html_())
        assert words in page.text
        assert {"html", "body"}.isdisjoint(tag for tag, _ in page.tags)
        css = page.html.partition("<style>")[2].partition("</style>")[0].rpartition("*/")[2]
        selectors = [part.rpartition("}")[2].strip() for part in css.split("{")[:-1]]
        assert selectors
        assert all(selector.startswith((".phaser-r", "@media")) for selector in selectors)

import re
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phaser import (
    IntColumn,
    Phase,
    Pipeline,
    batch_step,
    filter_rows,
    read_csv,
    row_step,
    save_csv,
    sort_by,
)


@batch_step
def total(rows):
    return [{"total": len(rows)}]


def test_a_row_from_its_text_to_the_output(sales, command):
    sales().run()

    assert command("trace", "work", 3).splitlines() == [
        "Row 3, line 6 of sales.csv",
        '  3;"tromsø',
        '  north";5,00;02/01/2024',
        "",
        "Its cells",
        "  Sale No  '3'",
        r"  Town     'tromsø\nnorth'",
        "  Price    '5,00'",
        "  Day      '02/01/2024'",
        "",
        "Clean",
        r"  town: 'tromsø\nnorth' -> 'Tromsø\nNorth'",
        "  renamed Sale No -> id, Town -> town, Price -> price, Day -> day",
        "  read price '5,00' as 5.0, day '02/01/2024' as 2024-01-02",
        "",
        "Tax",
        "  tax: added, '1.25'",
        "=> Written to out.csv.",
    ]


@pytest.mark.parametrize(
    ("row", "line", "event", "end"),
    [
        (2, 4, "rejected: price: found 'free'", "=> Rejected in Clean."),
        (3, 7, "Row 3, line 6", "=> Written"),
        (4, 8, "filtered by filter_rows", "=> Filtered out in Tax."),
        (5, 9, "warning: day: found 'someday'", "=> Written"),
        (6, 10, "\n  6;molde\n", "=> Malformed, so rejected in Clean."),
    ],
)
def test_each_end_by_row_and_by_line(sales, command, row, line, event, end):
    sales().run()

    text = command("trace", "work", row)

    assert event in text
    assert end in text
    assert command("trace", "work", "--line", line) == text


@pytest.mark.parametrize("checkpoints", [True, False])
def test_rows_that_grouping_replaced_and_added(sales, ends, command, checkpoints):
    sales(phases=[Phase("Group", [total]), Phase("After")], checkpoints=checkpoints).run()

    assert ends(1) == ["Replaced in Group, by a step that made new rows, as grouping does."]
    assert command("trace", "work", 7).startswith("Row 7, added by a step of Group")
    assert ends(7) == ["Written to out.csv."]


def test_a_good_row_of_a_failed_run_was_not_written(sales, ends):
    sales(error_policy="collect").run(check=False)

    assert ends(1) == ["Not written: the run failed in Clean, though not for this row."]


def test_each_branch_and_each_file(branches, ends, command):
    branches.run()

    strict, lax = (f"Written to {Path(name).resolve()}." for name in ("strict.csv", "lax.csv"))
    assert "b.csv\n  dee,-4\n" in command("trace", "work", 4)
    assert ends(4) == ["Rejected in strict. It is in strict_rejected.csv.", lax]
    assert len(ends("--line", 3)) == 4
    assert ends("--line", 3, "--file", "b.csv") == [strict, lax]


def test_a_renumbered_row_goes_by_either_number(command):
    Path("in.csv").write_text("n,m\n3,a\n1,b\n2,c\n")
    phases = [Phase("Sort", [sort_by("n")], renumber=True), Phase("After")]
    Pipeline("work", "in.csv", phases).run()

    hint, _, text = command("trace", "work", 1).partition("\n")

    assert hint == "Sort renumbered the rows. For a number from then on, add --phase."
    assert "renumbered as row 3\n\nAfter, where it is row 3\n" in text
    assert command("trace", "work", 3, "--phase", "After") == f"Row 3 as it enters After:\n{text}"
    both = command("trace", "work", 3, "--phase", "Sort")
    assert both.startswith("Row 3 as it enters Sort:\n\nRow 3, line 4")
    assert both.endswith(f"Row 3 as it leaves Sort, renumbered:\n{text}")


@pytest.mark.parametrize("name", ["in.csv", "in.json", "in.parquet"])
def test_rows_are_followed_through_renumberings_with_or_without_lines(command, ends, report, name):
    frame = pl.DataFrame({"n": [3, 1, 2], "m": list("abc")})
    getattr(frame, f"write_{name[3:]}")(name)
    more = batch_step(lambda rows: [*rows, {"n": 0, "m": "new"}])
    phases = [
        Phase("A", [more, sort_by("n")], IntColumn("n"), renumber=True),
        Phase("B", [filter_rows(pl.col("n") != 1)], renumber=True),
        Phase("C", columns=IntColumn("n", max_value=2)),
    ]
    Pipeline("work", name, phases, error_policy="drop_row").run()

    found = [ends(row)[0].split()[0] for row in (1, 2, 3, 4)]

    assert found == ["Rejected", "Filtered", "It", "It"]
    assert "Row 4, added by a step of A" in command("trace", "work", 1, "--phase", "C")
    text = command("trace", "work", 1)
    assert re.findall(r"(\w), where it is row (\d)", text) == [("B", "4"), ("C", "3")]
    assert "rows as B renumbered them" in report().text
    assert "Rows have the numbers that B gave them." in command("diff", "work")


def test_a_resumed_run_follows_renumbered_rows_by_their_lines(command):
    Path("in.csv").write_text("n,m\n3,a\n1,b\n2,c\n")
    phases = [Phase("Sort", [sort_by("n")], renumber=True), Phase("After")]
    Pipeline("work", "in.csv", phases).run()
    whole = command("trace", "work", 1)

    Pipeline("work", "in.csv", phases).run(from_phase="After")

    assert command("trace", "work", 1) == whole


def test_a_column_that_a_step_renamed_is_known_by_all_its_cells(command):
    @row_step
    def reshape(row):
        return {"k": row["k"], "name": row["who"], "new": "x"}

    Path("in.csv").write_text("k,who,old\n1,,x\n2,ada,y\n3,x,z\n")
    Pipeline("work", "in.csv", [Phase("Only", [reshape])]).run()

    for row in (1, 2, 3):
        lines = command("trace", "work", row).partition("Only\n")[2].splitlines()
        assert lines[:-1] == ["  new: added, 'x'", "  old: removed", "  renamed who -> name"]


def test_a_declared_rename_of_a_column_that_is_always_empty(command):
    Path("in.csv").write_text("k,who\n1,\n")
    Path("p.yaml").write_text(
        "steps:\n- {id: read, type: extract, source: in.csv}\n"
        "- {id: tidy, type: transform, input: read, operations: [{rename: {WHO: name}}]}\n"
    )
    command("run", "p.yaml", "work")

    assert "tidy\n  renamed who -> name\n=>" in command("trace", "work", 1)


def test_rows_from_memory(command, ends):
    phases = [Phase("Type", columns=IntColumn("n"), renumber=True), Phase("After")]
    Pipeline("work", [{"n": "x"}, {"n": "2"}], phases, error_policy="drop_row").run()

    assert "n  'x'" in command("trace", "work", 1)
    assert "renumbered as row 1" in command("trace", "work", 2)
    assert ends(1, "--phase", "After") == ["It passed every phase."]
    assert "no file lines" in command("trace", "work", "--line", 2, code=2)


def test_terminal_escapes_stay_text(command):
    odd = "\x1b]0;title\x07[red]\x9b"
    save_csv("in.csv", [{odd: odd, "n": odd}])
    Pipeline("work", "in.csv", [Phase(odd, columns=IntColumn("n", on_error="warn"))]).run()

    text = command("trace", "work", 1)

    assert {"\x1b", "\x07", "\x9b"}.isdisjoint(text)
    assert r"\x1b]0;title\x07[red]\x9b" in text


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([7], "There is no row 7. Rows go from 1 to 6."),
        ([0], "There is no row 0."),
        (["--line", 5], "No row is known on line 5,"),
        (["--line", 2], "rows start on lines 3 to 10"),
        (["--line", 10**30], "No row is known on line"),
        (["--line", -1], "No row is known on line"),
        (["--line", 3, "--file", "x"], "It read 'sales.csv'."),
        ([1, "--phase", "Clen"], "The nearest is 'Clean'."),
        ([], "Give either"),
        ([1, "--line", 3], "Give either"),
    ],
)
def test_rows_that_are_not_there(sales, command, words, complaint):
    sales().run()

    assert complaint in command("trace", "work", *words, code=2)


@settings(max_examples=12)
@given(
    cells=st.lists(st.sampled_from(["1", "2", "3", "x", "1,2,3"]), max_size=5),
    renumber=st.booleans(),
    checkpoints=st.booleans(),
)
def test_the_traces_of_all_rows_add_up_to_the_run(ends, cells, renumber, checkpoints):
    folder = tempfile.mkdtemp(dir=".")
    Path("in.csv").write_text("n,k\n1,\n" + "".join(f"{cell},k\n" for cell in cells))
    phases = [
        Phase("A", [sort_by("n")], IntColumn("n"), renumber=renumber),
        Phase("B", [filter_rows(pl.col("n") != 2)]),
    ]
    options = {"error_policy": "drop_row", "output": "out.csv", "checkpoints": checkpoints}
    result = Pipeline(folder, "in.csv", phases, **options).run()

    found = [end for row in range(len(cells) + 1) for end in ends(row + 1, folder=folder)]

    words = {"1": "Written", "3": "Written", "2": "Filtered", "x": "Rejected"}
    assert [end.split()[0] for end in found] == [words.get(c, "Malformed,") for c in ["1", *cells]]
    assert Counter(found)["Written to out.csv."] == result.rows_written == len(read_csv("out.csv"))

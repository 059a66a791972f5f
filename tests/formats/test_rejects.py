"""The rejects file holds rows as they came, is safe to open, and can be fed back."""

import csv
import re
from datetime import date

import pytest
from formats.reading import file_of, refusal, rows, run, workbook
from hypothesis import given
from hypothesis import strategies as st

import phaser
from phaser import ON_ERROR_DROP_ROW, DateColumn, FloatColumn, IntColumn, Phase, Pipeline

N = [IntColumn("n")]


def rejects(folder, source, columns=N, name="in.csv"):
    source = file_of(source, name) if isinstance(source, str) else source
    phases = [Phase(name="Check", columns=columns)]
    Pipeline(folder, source, phases, error_policy=ON_ERROR_DROP_ROW, keep_runs=0).run(check=False)
    return (folder / "Check_rejected.csv").read_bytes().decode()


def cells(text):
    return list(csv.reader(re.findall(r"[^\n]*\n", text)))


def test_each_row_is_as_it_came_in(tmp_path):
    columns = [IntColumn("n"), FloatColumn("cost")]
    header, row = cells(rejects(tmp_path, 'N,cost\n1,2\nfew," 1,234.50"\n', columns))
    assert header[:4] == ["N", "cost", phaser.PHASER_ROW_NUM, "__phaser_reasons__"]
    assert row[:3] == ["few", " 1,234.50", "2"]
    assert row[3].startswith("line 3: ")


FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "-1+2"]


@pytest.mark.parametrize("formula", FORMULAS)
def test_no_cell_would_run_as_a_formula(formula, tmp_path):
    text = rejects(tmp_path, [{"n": formula, "=key": formula, "cost": "-1.5"}])
    header, row = cells(text)
    assert (header[1], row[:3]) == ("'=key", ["'" + formula, "'" + formula, "-1.5"])
    assert rows(text) == [{"n": formula, "=key": formula, "cost": "-1.5"}]


def test_the_text_of_a_malformed_row_is_safe_too(tmp_path):
    assert "'=1+1" in cells(rejects(tmp_path, "n,b\n1,2\n=1+1\n3,4\n"))[1]


@given(st.lists(st.text("'=+-@ \t\r\n1.,a\"~", max_size=4), min_size=1, max_size=4))
def test_reading_it_back_restores_every_cell(tmp_path_factory, texts):
    records = [{"n": "bad", "'=text": text} for text in texts]
    assert rows(rejects(tmp_path_factory.getbasetemp() / "rejects", records)) == records


def test_an_apostrophe_in_any_other_file_stays():
    assert rows("a\n'=1\n") == [{"a": "'=1"}]


def test_conventions_that_only_the_good_rows_proved_are_kept(tmp_path):
    columns = [IntColumn("n"), FloatColumn("cost"), DateColumn("day")]
    source = "n;cost;day\n1;2,5;25/07/2022\nfew;1,234;04/07/2022\n"
    corrected = rejects(tmp_path, source, columns).replace("few", "2")
    expected = [{"n": 2, "cost": 1.234, "day": date(2022, 7, 4)}]
    assert rows(corrected, columns=columns) == expected
    assert rows(workbook(cells(corrected)), "in.xlsx", columns=columns) == expected


def test_a_number_from_a_semicolon_file_stays_ambiguous(tmp_path):
    columns = [IntColumn("n"), FloatColumn("cost")]
    corrected = rejects(tmp_path, "n;cost\n1;2\n2;lots\n", columns).replace("lots,", '"1,234",', 1)
    assert "decimal=" in refusal(corrected, columns=columns)["message"]


@pytest.mark.parametrize(
    ("source", "name", "wrong", "right", "text"),
    [
        ("n,text\n1,a\n2,b,c\n", "in.csv", "2,b,c", "2,b;c", "b;c"),
        ("n,text\n1,a\n2,b,c\n", "in.csv", "2,b,c", '2,""b,c""', "b,c"),
        ("n;text\n1;a\n2;1,5;c\n", "in.csv", "2;1,5;c", "2;1,5", "1,5"),
        ("n\ttext\n1\ta\n2\tb\tc\n", "in.tsv", "2\tb\tc", "2\tb|c|d", "b|c|d"),
        ("n, text\n1, a\n2, b, c\n", "in.csv", "2, b, c", "2, b", "b"),
        ("n,text,\n1,a,\n2,b,c,\n3,d,\n", "in.csv", "2,b,c,", "2,b,", "b"),
        ('{"n": 1}\n{"n": 2, text: 7}\n', "in.jsonl", " text:", ' ""text"":', 7),
    ],
    ids=repr,
)
def test_a_malformed_row_can_be_corrected_in_its_text(tmp_path, source, name, wrong, right, text):
    written = rejects(tmp_path, source, name=name)
    assert refusal(written, columns=N)["code"] == "malformed_row"
    assert rows(written.replace(wrong, right), columns=N) == [{"n": 2, "text": text}]


def test_a_malformed_row_can_be_corrected_in_its_cells(tmp_path):
    written = rejects(tmp_path, "n,text\n1,a\n2\nfew,c\n")
    corrected = written.replace("\n,,2,", "\n2,b,2,").replace("few", "3")
    assert rows(corrected, columns=N) == [{"n": 2, "text": "b"}, {"n": 3, "text": "c"}]


@pytest.mark.parametrize(
    "source", ["n,text\n1,a\n2,b;c,d\n", "n,text\n1,a,\n2,\n3,c,\n", "n;text\n1;a\n2,5\n"], ids=repr
)
def test_an_uncorrected_row_is_rejected_again_and_again(tmp_path, source):
    again = rejects(tmp_path, rejects(tmp_path, source))
    result = run(again, columns=N)
    assert result.events.select("code", "value").rows()[0] == (
        "malformed_row",
        source.split("\n")[2],
    )


def test_number_cells_of_a_rejects_workbook_stay_numbers(tmp_path):
    columns = [IntColumn("n"), FloatColumn("cost")]
    header, row = cells(rejects(tmp_path, "n;cost\n1;2,5\nfew;1,125\n", columns))
    book = workbook([header, [2, 1.125, *row[2:]]])
    assert rows(book, "in.xlsx", columns=columns, skip_footer=1) == [{"n": 2, "cost": 1.125}]


def test_values_of_a_typed_source_come_back_as_they_were(tmp_path):
    columns = [IntColumn("n"), FloatColumn("cost", decimal=",")]
    records = [
        {"n": "few", "cost": 1.125, "tags": ["a"], "note": None},
        {"n": "few", "cost": "1.125", "tags": 7, "note": ""},
    ]
    corrected = rejects(tmp_path, records, columns).replace("few", "2")
    assert rows(corrected, columns=columns) == [
        {"n": 2, "cost": 1.125, "tags": ["a"], "note": None},
        {"n": 2, "cost": 1125, "tags": 7, "note": ""},
    ]


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "cp1252"])
def test_rejects_of_a_source_in_another_encoding(tmp_path, saved_as):
    source = file_of("n,text\n1,a\nfew,café\n".encode("cp1252"))
    phases = [Phase("Check", columns=N)]
    Pipeline(tmp_path, source, phases, read_options={"encoding": "cp1252"}).run(check=False)
    corrected = (tmp_path / "Check_rejected.csv").read_text("utf-8").replace("few", "2")

    fed = rows(corrected.encode(saved_as), columns=N, encoding="cp1252")
    assert fed == [{"n": 2, "text": "café"}]


def test_rejects_with_no_note_of_an_encoding_are_utf_8(tmp_path):
    corrected = rejects(tmp_path, "n,text\nfew,café\n").replace("few", "2")
    assert rows(corrected, columns=N, encoding="cp1252") == [{"n": 2, "text": "café"}]
    assert "CSV UTF-8" in refusal(corrected.encode("cp1252"), encoding="cp1252")["message"]

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pytest
from formats.reading import grid, refusal, rows, run, workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from phaser import Column, DataException, DateColumn, FloatColumn, IntColumn, Pipeline


def column(*values, edit=None):
    return workbook([["key", "value"], *(["k", value] for value in values)], edit=edit)


def read(content, **options):
    return [row["value"] for row in rows(content, "in.xlsx", **options)]


@pytest.mark.parametrize(
    "cells",
    [
        {"007": "007", "NA": "NA", "null": "null", " x ": " x ", "1e5": "1e5", "nan": "nan"},
        {
            "2024-01-05 00:00:00": "2024-01-05 00:00:00",
            "12345678901234567890": "12345678901234567890",
        },
        {1e-12: "1e-12", 1234567.123456789: "1234567.123456789", 2**53: "9007199254740992"},
        {4.0: "4", True: "true", None: "", "text": "text"},
        {"#DIV/0!": "#DIV/0!", "#N/A": "#N/A", "#REF!": "#REF!", "#NAME?": "#NAME?", 3: "3"},
        {date(2024, 1, 31): "2024-01-31", date(9999, 12, 31): "9999-12-31", 45000: "45000"},
        {
            datetime(2024, 1, 31, 10, 5, 3, 250_000): "2024-01-31 10:05:03.250",
            datetime(2024, 2, 1): "2024-02-01 00:00:00",
        },
        {time(10, 5): "10:05:00", time(0): "00:00:00", date(2024, 1, 1): "2024-01-01"},
        {timedelta(hours=36): "36:00:00", timedelta(days=70, seconds=1): "1680:00:01"},
        {timedelta(hours=-2): "-02:00:00", date(1900, 1, 2): "1900-01-02"},
    ],
    ids=lambda cells: next(iter(cells.values())),
)
def test_cells_are_read_as_they_are_shown(cells):
    assert read(column(*cells)) == list(cells.values())


def test_the_1904_calendar():
    def edit(book):
        book.epoch = CALENDAR_MAC_1904

    assert read(column(date(2024, 1, 31), time(10, 5), edit=edit)) == ["2024-01-31", "10:05:00"]


def test_a_date_cell_needs_no_order_of_day_and_month():
    assert read(column(date(2024, 2, 3)), columns=[DateColumn("value")]) == [date(2024, 2, 3)]


def test_a_table_away_from_the_corner_keeps_its_cells_and_rows():
    cells = [["took", "n"], [timedelta(hours=30), 1], [], [timedelta(hours=1), "#DIV/0!"]]
    book = workbook([[], [None, None, "Time sheet"], [], *([None, None, *row] for row in cells)])
    assert grid(book, "in.xlsx")[1:] == [["30:00:00", "1"], ["01:00:00", "#DIV/0!"]]
    result = run(book, "in.xlsx", columns=[FloatColumn("n")])
    assert result.events.select("line", "value").rows() == [(7, "#DIV/0!")]
    assert (result.read_as["header_line"], result.read_as["skipped_lines"]) == (4, [2])


@pytest.mark.parametrize("last", [["Total", "=SUM(B2:B3)"], ["=A2", "=B2"]])
def test_a_formula_with_no_result_is_not_an_empty_cell(last):
    book = workbook([["key", "value"], ["a", 1], ["b", 2], last])
    event = refusal(book, "in.xlsx")
    assert event["line"] == 4
    assert "without its result" in event["message"]
    assert read(book, skip_footer=1) == ["1", "2"]


def test_options_for_the_header():
    book = workbook([["Stock"], ["name", "city", "land"], ["Ann", "Paris", "FR"]])
    assert "header_row=" in refusal(book, "in.xlsx")["message"]
    assert rows(book, "in.xlsx", header_row=2) == [{"name": "Ann", "city": "Paris", "land": "FR"}]
    assert grid(book, "in.xlsx", header_row=2, names=["a", "b", "c"])[0] == ["a", "b", "c"]
    assert len(rows(book, "in.xlsx", names=["a", "b", "c"])) == 3
    assert "Give a name for each" in refusal(book, "in.xlsx", names=["a"])["message"]
    assert refusal(book, "in.xlsx", header_row=9)["code"] == "no_header"
    assert refusal(workbook([[], ["a"], [1]]), "in.xlsx", header_row=1)["code"] == "no_header"


SHEETS = {"Parts": [["bin", "part"], [1, "nut"]], "2024": [["name"], ["Ann"]]}


def test_several_sheets():
    book = workbook(**SHEETS)
    assert "'Parts', '2024'. Say which with sheet=" in refusal(book, "in.xlsx")["message"]
    assert rows(book, "in.xlsx", columns=[Column("name")]) == [{"name": "Ann"}]
    for sheet in ("2024", 2, "2"):
        assert run(book, "in.xlsx", sheet=sheet).read_as["sheet"] == "2024"
    assert "The nearest is 'Parts'" in refusal(book, "in.xlsx", sheet="parts")["message"]


def test_a_hidden_sheet_is_not_a_candidate():
    def hide(book):
        book["Parts"].sheet_state = "hidden"

    assert rows(workbook(**SHEETS, edit=hide), "in.xlsx") == [{"name": "Ann"}]


@pytest.mark.parametrize("content", [b"", workbook([]), workbook([], []), workbook([[" "]])])
def test_an_empty_workbook(content):
    assert refusal(content, "in.xlsx")["code"] == "empty_file"


def written(tmp_path, values):
    path = tmp_path / "out.xlsx"
    Pipeline(source=[{"=key": 1, "value": value} for value in values], output=path).run()
    header, *body = openpyxl.load_workbook(path).active.iter_rows()
    assert (header[0].value, header[0].data_type) == ("=key", "s")
    return [(row[1].value, row[1].data_type) for row in body]


def test_text_is_never_written_as_a_formula(tmp_path):
    texts = ["=1+1", "{=A1}", "+1", "@SUM(A1)", "http://example.org", "007", "#N/A", "<r>x</r>"]
    assert written(tmp_path, texts) == [(text, "s") for text in texts]


def test_a_value_that_a_cell_would_change_is_written_as_text(tmp_path):
    values = [10**16 + 1, Decimal("0.1234567890123456789"), date(1850, 1, 1), float("inf")]
    values += [datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, 0, 0, 0, 1)]
    assert written(tmp_path, values) == [(str(value), "s") for value in values]


def test_other_values_keep_their_types(tmp_path):
    assert written(tmp_path, [7, 0.1 + 0.2, True, datetime(2024, 1, 31, 10, 5)]) == [
        (7, "n"),
        (0.1 + 0.2, "n"),
        (True, "b"),
        (datetime(2024, 1, 31, 10, 5), "d"),
    ]


def test_text_that_does_not_fit_is_not_cut(tmp_path):
    with pytest.raises(DataException, match="32,767 characters"):
        written(tmp_path, ["x" * 40_000])
    assert list(tmp_path.iterdir()) == []


def test_a_row_of_empty_cells_reads_back(tmp_path):
    path = tmp_path / "out.xlsx"
    records = [{"n": 1}, {"n": None}, {"n": 3}, {"n": None}]
    Pipeline(source=records, output=path).run()
    assert rows(path.read_bytes(), "in.xlsx", columns=[IntColumn("n")]) == records

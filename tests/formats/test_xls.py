"""Older workbooks. The files were written with xlwt."""

import gzip
from datetime import date
from pathlib import Path

import pytest
from formats.reading import grid, refusal, rows

from phaser import DateColumn, FloatColumn


def book(name):
    return gzip.decompress(Path(__file__).with_name("xls").joinpath(f"{name}.xls.gz").read_bytes())


def test_cells_are_read_as_in_any_workbook():
    assert grid(book("stock"), "in.xls") == [
        ["bin", "cost", "day", "sealed"],
        ["007", "1.125", "2024-02-03", "true"],
        ["café €", "12,5", "04/02/2024", "false"],
    ]
    columns = [FloatColumn("cost"), DateColumn("day", date_format="%d/%m/%Y")]
    assert [(r["cost"], r["day"]) for r in rows(book("stock"), "in.xls", columns=columns)] == [
        (1.125, date(2024, 2, 3)),
        (12.5, date(2024, 2, 4)),
    ]


def test_two_cells_in_opposite_corners():
    assert "65,536 rows and 256 columns" in refusal(book("sparse"), "in.xls")["message"]


def test_shared_text_counts_each_time_it_is_used():
    assert refusal(book("shared"), "in.xls", max_unpacked_mb=2)["code"] == "limit"
    assert len(rows(book("shared"), "in.xls", max_unpacked_mb=3)) == 101


@pytest.mark.parametrize("size", [8, 100, 512, 2000, 5000])
def test_a_file_that_is_cut_short(size):
    assert refusal(book("stock")[:size], "in.xls")["code"] == "unreadable"

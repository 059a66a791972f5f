"""Spaces around quoted cells are dropped alike by the quick path and the careful one."""

from unittest.mock import patch

from formats.reading import grid, run
from hypothesis import given
from hypothesis import strategies as st

CELLS = [
    "x",
    " x",
    "x ",
    "",
    " ",
    '"a"',
    ' "a"',
    '"a" ',
    ' " a, ""b"" " ',
    ' "\n "',
    '"a" "b"',
    '3"',
]


def outcome(text):
    result = run(text, delimiter=",", header_row=1, policy="drop_row")
    return result.success and result.to_records(), result.events.rows()


@given(
    st.sampled_from(["a,b", "a, b"]),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=2), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_both_paths_agree(header, rows, end):
    # The quick path is tried only after some dozens of rows.
    text = end.join([header, *map(",".join, rows * 70), ""])
    with patch("phaser.formats.csv.block.without_padding", return_value=None):
        careful = outcome(text)
    assert outcome(text) == careful


def test_spaces_inside_the_quotes_stay():
    assert grid('a, b, c\n1, " x, y ", z\n') == [["a", "b", "c"], ["1", " x, y ", "z"]]

"""The Polars path and the `csv` module agree, whatever the text and the size of a block."""

import csv
import io
from itertools import product
from unittest import mock

import pytest
from formats.reading import run
from hypothesis import given
from hypothesis import strategies as st

from phaser import ON_ERROR_DROP_ROW
from phaser.formats.base import Request
from phaser.formats.csv import block
from phaser.formats.csv.layout import find_layout
from phaser.formats.csv.shapes import split_if_sound

NOISE = ['"', '""', ",", "\n", "\r", "\r\n", " ", "x", "é", "\0", "\\", "\xa0", "\x1a", "\ufeff"]
noise = st.lists(st.sampled_from(NOISE), max_size=25).map("".join)


@st.composite
def nearly_valid(draw, width):
    cell = st.lists(st.sampled_from(NOISE), max_size=3).map("".join)
    buffer = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    end = draw(st.sampled_from(["\n", "\r\n"]))
    csv.writer(buffer, quoting=quoting, lineterminator=end).writerows(
        draw(st.lists(st.lists(cell, min_size=width, max_size=width), max_size=8))
    )
    text = buffer.getvalue()
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(["", *NOISE])) + text[at + draw(st.booleans()) :]
    return text


bodies = st.integers(1, 3).flatmap(lambda n: st.tuples(st.just(n), noise | nearly_valid(n)))


def layout_of(width):
    header = ",".join("abc"[:width]) + "\n"
    return find_layout(io.BytesIO(header.encode()), Request(), None)


def check_proof(text, layout):
    """Whether the proof accepted `text`, which the csv module must then read the same."""
    if (split := split_if_sound(text.encode(), layout)) is None:
        return False
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=layout.delimiter, strict=True)
    assert [[cell or "" for cell in row] for row in split.cells.rows()] == [
        row or [""] for row in reader
    ], repr(text)
    assert split.line_count == reader.line_num, repr(text)
    return True


@given(bodies)
def test_what_the_proof_accepts_the_csv_module_reads_the_same(body):
    width, text = body
    check_proof(text + "\n", layout_of(width))


@pytest.mark.parametrize("width", [1, 2])
def test_the_proof_on_every_short_text(width):
    layout = layout_of(width)
    texts = ("".join(signs) + "\n" for n in range(5) for signs in product('",\n\ra', repeat=n))
    assert sum(check_proof(text, layout) for text in texts) > 20


def test_bytes_that_polars_drops_do_not_make_up_for_short_rows():
    assert not check_proof("\ufeff1,2\n3\n4\n5\n", layout_of(2))


@given(st.lists(st.sampled_from([*NOISE, ";", "\t", "# ", "1", "a b", "sep="]), max_size=30))
def test_any_text_is_read_or_refused_with_a_line(pieces):
    result = run("".join(pieces))
    assert result.success or result.events["line"][0] >= 1


def outcome(text, **options):
    result = run(text, policy=ON_ERROR_DROP_ROW, header_row=1, **options)
    events = result.events.select("row_num", "line", "code", "value", "message").rows()
    return result.success and (result.to_records(), result.table.numbers.to_list()), events


@given(bodies, st.integers(1, 4), st.sampled_from([",", ", "]), st.sampled_from(["error", "pad"]))
def test_both_paths_agree_at_any_block_size(body, chunk_rows, gap, short_rows):
    width, text = body
    text = gap.join("abc"[:width]) + "\n" + text.replace(",", gap)
    with mock.patch.object(block, "split_if_sound", return_value=None):
        careful = outcome(text, short_rows=short_rows)
    assert outcome(text, short_rows=short_rows) == careful
    # Real files have stretches long enough for Polars between their bad rows.
    with mock.patch.object(block, "_WORTH_POLARS", 1):
        assert outcome(text, short_rows=short_rows) == careful
        assert outcome(text, short_rows=short_rows, chunk_rows=chunk_rows) == careful
    with mock.patch.object(block, "_WORTH_SORTING", 0):
        assert outcome(text, short_rows=short_rows) == careful


@given(
    st.sampled_from(["a,b", "a,b,", "a,b,c", "a,,"]),
    st.lists(st.lists(st.sampled_from(["", " ", "1", '""', '"x,y"']), max_size=4), max_size=8),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["error", "pad"]),
)
def test_both_paths_agree_on_ragged_rows(header, rows, end, short_rows):
    text = end.join([header, *map(",".join, rows)])
    with mock.patch.object(block, "split_if_sound", return_value=None):
        careful = outcome(text, short_rows=short_rows)
    with mock.patch.object(block, "_WORTH_SORTING", 0):
        assert outcome(text, short_rows=short_rows) == careful


@pytest.mark.parametrize("chunk_rows", [None, 3000])
def test_bad_rows_among_long_good_stretches(chunk_rows):
    lines, good, bad = ["n,text"], [], []
    for n in range(12_000):
        if n % 2500 == 7:
            lines.append(str(n))
            bad.append(len(lines))
        else:
            text = "two\nlines" if n % 1000 == 0 else '5" pipe' if n % 3100 == 9 else "plain"
            lines += (f'{n},"{text}"' if "\n" in text else f"{n},{text}").split("\n")
            good.append({"n": str(n), "text": text})
    result = run("\r\n".join(lines), policy=ON_ERROR_DROP_ROW, chunk_rows=chunk_rows)
    assert result.events["line"].to_list() == bad
    assert result.to_records() == [
        row | {"text": row["text"].replace("\n", "\r\n")} for row in good
    ]

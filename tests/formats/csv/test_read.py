"""Messy CSV gives the right rows, or a message with the right line."""

import io

import pytest
from formats.reading import grid, refusal, rows, run

import phaser
from phaser import ON_ERROR_COLLECT, ON_ERROR_DROP_ROW, ON_ERROR_WARN, IntColumn

AB = ["a", "b"]
ABC = ["a", "b", "c"]
# One block for the whole file, and one for each line or so.
any_block = pytest.mark.parametrize("chunk_rows", [None, 1])


@any_block
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a,b\n1,5" pipe\n2,x\n3,6" pipe\n', [AB, ["1", '5" pipe'], ["2", "x"], ["3", '6" pipe']]),
        ('a,b\n1,""\n2,\n', [AB, ["1", ""], ["2", ""]]),
        ('a,b\n"",\n,\n"",""\n', [AB, ["", ""], ["", ""]]),
        ('a,b\n1,"x\r\n\r\ny\rz"\r\n', [AB, ["1", "x\r\n\r\ny\rz"]]),
        ("a,b\n1,x\0y\n", [AB, ["1", "x\0y"]]),
        ("a,b\n1,x\u2028y\x85z\x0cw\n", [AB, ["1", "x\u2028y\x85z\x0cw"]]),
        ("a,b\n#1,x\n", [AB, ["#1", "x"]]),
        ("a,b\nNA,null\n", [AB, ["NA", "null"]]),
        ("a,b\nx^,1\n(,2\n\ufeff,3\n", [AB, ["x^", "1"], ["(", "2"], ["\ufeff", "3"]]),
        ("a,b\n'hello',~5~\n", [AB, ["'hello'", "~5~"]]),
        ("a,b\n 1, x\n", [AB, [" 1", " x"]]),
        ("a,b,c\n1, x, y\n", [ABC, ["1", " x", " y"]]),
        ('a, b\n1, " x"\n2," y"\n', [AB, ["1", " x"], ["2", " y"]]),
        ('a,b\n1, "x, y"\n"2" ,z\n', [AB, ["1", "x, y"], ["2", "z"]]),
        (
            'a,b\n1, "a long first line\nand a second"\n',
            [AB, ["1", "a long first line\nand a second"]],
        ),
        ('a,b\n1, "Big" Joe\n', [AB, ["1", ' "Big" Joe']]),
        ('a,b\n 1," ""x"" "\n', [AB, [" 1", ' "x" ']]),
        ('a,b\n"say \\"hi\\"",C:\\temp\n', [AB, ['say "hi"', "C:\\temp"]]),
        ('a,b\n"C:\\",x\n', [AB, ["C:\\", "x"]]),
        ("a,b,c\n1,2\n3,4\n", [ABC, ["1", "2", ""], ["3", "4", ""]]),
        ("a,b\n1,2,\n3,4,\n5,6\n", [AB, ["1", "2"], ["3", "4"], ["5", "6"]]),
        ("a,b,\n1,2,\n3,4,x\n", [[*AB, "column_3"], ["1", "2", ""], ["3", "4", "x"]]),
        ("a;b\n1,5;O'Brien\n2,5;x\n", [AB, ["1,5", "O'Brien"], ["2,5", "x"]]),
        ("a;b, eur\nx;1,5\ny;2,5\n", [["a", "b, eur"], ["x", "1,5"], ["y", "2,5"]]),
        ("a;b, eur\nx\0;1,5\n", [["a", "b, eur"], ["x\0", "1,5"]]),
        ("a,b\n1,x|y|z\n2,u|v|w\n", [AB, ["1", "x|y|z"], ["2", "u|v|w"]]),
        ("a\tb\n1,2\t3,4\n", [AB, ["1,2", "3,4"]]),
    ],
    ids=lambda value: repr(value) if isinstance(value, str) else "",
)
def test_cells(text, expected, chunk_rows):
    assert grid(text, chunk_rows=chunk_rows) == expected


@pytest.mark.parametrize(
    "values",
    [["Ann Lee", "Bob Roy"], ["a@b.org", "c@d.org"], ["08:05:09", "17:45:30"], ["1,5", "2,25"]],
)
def test_one_column_is_not_split(values):
    result = run("\n".join(["value", *values]))
    assert result.to_records() == [{"value": value} for value in values]
    assert result.read_as["delimiter"] is None


def test_a_quote_beyond_the_sample():
    assert rows("a,b\n" + "1,x\n" * 20_000 + '2,"y, z"\n')[-1] == {"a": "2", "b": "y, z"}


@pytest.mark.parametrize("tail", ["", '2,5" pipe\n'])
def test_a_cell_longer_than_the_csv_module_allows(tail):
    assert rows(f'a,b\n1,"{"x" * 200_000}"\n{tail}')[0]["b"] == "x" * 200_000


def test_a_first_row_that_is_longer_than_the_sample():
    cell = "line, of, text\n" * 5000
    assert grid(f'a,b,c\n1,"{cell}",x\n2,y,z\n') == [ABC, ["1", cell, "x"], ["2", "y", "z"]]


@any_block
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (
            "3,rivet",
            'Found 2 cells, expected 3. If the missing cells are the last ones, short_rows="pad"',
        ),
        ("3,big,red,4", "Found 4 cells, expected 3"),
        ("3,rivet,4,", "Found 4 cells, expected 3"),
        ('3,"say "hi" ok",4', "Text follows a closing quote"),
        ('3, "big,red"', "Found 2 cells, expected 3"),
    ],
)
def test_a_malformed_row_is_rejected_with_its_line_and_text(bad, words, end, chunk_rows):
    text = f'Stock list\n"bin\nnumber",part,n\n1,"two\nlines",2\n\n2,nut,3\n{bad}\n4,pin,x\n'
    result = run(
        text.replace("\n", end),
        columns=[IntColumn("n")],
        policy=ON_ERROR_DROP_ROW,
        chunk_rows=chunk_rows,
    )
    assert result.events.select("row_num", "line").rows() == [(3, 8), (4, 9)]
    assert words in result.events["message"][0]
    assert result.events["value"][0] == bad
    assert [row["n"] for row in result.to_records()] == [2, 3]


@pytest.mark.parametrize("policy", [ON_ERROR_COLLECT, ON_ERROR_DROP_ROW, ON_ERROR_WARN])
def test_a_malformed_row_is_rejected_under_every_policy(policy):
    result = run("a,b\n1,2\n3\n4,5\n", policy=policy)
    assert (result.rows_read, result.rows_rejected) == (3, 1)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a,b,c\n1,2\n3,4\n5,6,7\n", [2, 3]),
        ("a,b,c\n" + "1,2\n" * 9000 + "5,6,7\n", list(range(2, 9002))),
        ("a,b,\n1,2\n3,4\n5,big,red\n", [4]),
        ("a,b\n1,2,\n3,4,\n5,\n9,0,\n", [4]),
        ("a,,\n1,2,3\n4,5,6\n7,8\n", [4]),
        ("id,tags\nx;y,1\nx;y,2,3\nx;z,4\n", [3]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_rows_that_might_be_shifted_are_never_accepted(text, lines):
    assert run(text).events["line"].to_list() == lines


def test_when_no_row_fits_the_message_suggests_a_title():
    assert "header_row=" in refusal("By,Ann\nname,city,land\nAnn,Paris,FR\n")["message"]


def test_short_rows_can_be_padded_but_long_ones_cannot():
    result = run("a,b,c\n1\n2,3,4\n5,6,7,8\n", short_rows="pad", policy=ON_ERROR_DROP_ROW)
    assert [list(row.values()) for row in result.to_records()] == [["1", "", ""], ["2", "3", "4"]]
    assert result.events["line"].to_list() == [4]


@any_block
def test_a_footer(chunk_rows):
    text = "a,b\n1,2\n3,4\n\nTwo rows\nEnd\n\n"
    assert "skip_footer=2" in refusal(text, skip_footer=1, chunk_rows=chunk_rows)["message"]
    result = run(text, skip_footer=2, chunk_rows=chunk_rows)
    assert (result.rows_read, result.read_as["footer_rows"]) == (2, 2)
    assert rows(text, skip_footer=4) == []
    assert "only 4 rows" in refusal(text, skip_footer=9)["message"]


@any_block
@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        ('a,b\n1,x\n2,"open\n3,y\n4,z\n', "unclosed_quote", 3),
        ('a,b\n1,x\n2, "open\n3,y\n4,z\n', "unclosed_quote", 3),
        ('a,b\n1,x\n2,"open\n3,"y"\n4,z\n', "unclosed_quote", 3),
        ('a,b\n1,"open', "unclosed_quote", 2),
        ('a,"b\n1,x\n', "unclosed_quote", 1),
        ('"Staff list\nname,city\nAnn,"Paris"\nBob,Rome\nCy,Oslo\n', "unclosed_quote", 1),
        ("", "empty_file", 1),
        ("\ufeff\r\n \n,,\n", "empty_file", 1),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "encoding", 1),
        (b"%PDF-1.7\n", "binary_file", 1),
        (bytes(100), "binary_file", 1),
        ("a,b\n1,2\n".encode("utf-16"), "encoding", 1),
        ("a,b\n1,2\n".encode("utf-16-le"), "binary_file", 1),
        (b"caf\xe9,b\n1,2\n", "encoding", 1),
        (b'a,b\r1,"x\ry"\r2,caf\xe9\r', "encoding", 4),
    ],
    ids=repr,
)
def test_a_file_that_cannot_be_read_stops_under_any_policy(content, code, line, chunk_rows):
    event = refusal(content, policy=ON_ERROR_WARN, chunk_rows=chunk_rows)
    assert (event["code"], event["line"]) == (code, line)
    assert f"line {line}" in event["message"]


def test_a_bad_byte_far_down():
    content = b"a,b\n" + b"1,x\n" * 30_000 + b"2,caf\xe9\n"
    assert refusal(content, chunk_rows=1000)["line"] == 30_002


def test_an_encoding_that_the_mark_contradicts():
    assert "Leave out encoding=" in refusal("\ufeffa\né\n", encoding="cp1252")["message"]


def test_a_header_alone_gives_no_rows():
    assert run("a,b").to_polars().columns == AB


def test_names_and_header_row():
    assert grid("1,2\n3,4\n", names=AB) == [AB, ["1", "2"], ["3", "4"]]
    assert grid("Title\nx,y\n3,4\n", names=AB, header_row=2) == [AB, ["3", "4"]]
    assert refusal("1,2,3\n", names=AB)["code"] == "malformed_row"
    assert refusal("a,b\n\n1,2\n", header_row=2)["code"] == "no_header"
    assert refusal("a,b\n1,2\n", header_row=9)["code"] == "no_header"


@pytest.mark.parametrize(("given", "used"), [("tab", "\t"), (":", ":"), (" ", " "), ("]", "]")])
def test_a_given_delimiter(given, used):
    text = 'a_b\n1_"x"\n2_5" y"\n'.replace("_", used).replace('" y"', '"')
    assert grid(text, delimiter=given) == [AB, ["1", "x"], ["2", '5"']]


def test_what_was_inferred_is_recorded():
    assert run('Stock list\na;b\n1;"\\"x\\" y"\n').read_as == {
        "format": "csv",
        "encoding": "utf-8",
        "delimiter": ";",
        "header_line": 2,
        "skipped_lines": [1],
        "escape": "\\",
    }


def test_read_csv_takes_a_path_literally(tmp_path):
    (tmp_path / "d1.csv").write_text("a\nwrong\n")
    (tmp_path / "d[1].csv").write_text("a\nright\n")
    assert phaser.read_csv(tmp_path / "d[1].csv") == [{"a": "right"}]


def test_read_csv_raises_for_a_malformed_row():
    with pytest.raises(phaser.DataErrorException, match="line 3: Found 1 cell"):
        phaser.read_csv(io.StringIO("a,b\n1,2\n3\n4,5\n"))


@pytest.mark.parametrize(
    "options",
    [
        {"delimeter": ";"},
        {"delimiter": ";;"},
        {"delimiter": '"'},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"header_row": 0},
        {"header_row": True},
        {"skip_footer": -1},
        {"short_rows": "fill"},
        {"names": "a,b"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(phaser.PhaserError, match=next(iter(options))):
        phaser.read_csv(io.StringIO("a\n1\n"), **options)


@pytest.mark.parametrize(
    "text",
    [
        "Name, first;Amount, EUR\nSmith, Jo;1,5\nLee, Al;2,5\n",
        "Name, first\tAmount, EUR\n" + "Smith, Jo\t1,5\n" * 40,
        "Name,first;Amount\nSmith,Jo;15\n",
    ],
    ids=range(3),
)
def test_two_separators_that_both_fit(text):
    assert "delimiter=" in refusal(text)["message"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
@pytest.mark.parametrize("given", [None, "cp1252"])
def test_a_mark_names_its_encoding(encoding, given):
    content = "a\né\n".encode(encoding)
    assert f'Give encoding="{encoding}".' in refusal(content, encoding=given)["message"]
    assert rows(content, encoding=encoding) == [{"a": "é"}]


@pytest.mark.parametrize(("encoding", "bad"), [("cp1252", b"\x81"), ("utf-16", b"\0\xdcx\0")])
def test_a_large_file_in_another_encoding(encoding, bad):
    content = ("a,b\r\n" + "1,é€\r\n" * 200_000).encode(encoding)
    assert run(content, encoding=encoding).to_polars()["b"].to_list() == ["é€"] * 200_000
    assert refusal(content + bad, encoding=encoding)["line"] == 200_002

"""Which line is the header, and what its columns are called."""

import pytest
from formats.reading import grid, refusal, run

from phaser import Column, DataErrorException, IntColumn, read_csv


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Staff list\nname,city\nAnn,Paris\nBob,Rome\n", 2),
        ("Staff\nname,city\nAnn,Paris\nBob,Rome\n", 2),
        ("Orders, March 2024\n\nid;price\n1;12,50\n2;8,00\n3;3,20\n", 3),
        ("Orders, March 2024\nid;price\n1;12,50\n2;8,00\n3;3,20\n", 2),
        ("Orders, March 2024\nid\tprice\n1\t12,50\n2\t8,00\n3\t3,20\n", 2),
        ("Staff list,,\n,,\nname,city,land\nAnn,Paris,FR\n", 3),
        ("Staff list,,\nname,city,land\nAnn,Paris,FR\n", 2),
        ("Staff list\nname,city\n", 2),
        (",Stock list,\nname,qty,bin\nbolt,1,2\n", 2),
        ("Sales by year\nregion,2023,2024\nNorth,1,2\n", 2),
        ("Sales by month\n\nregion,1,2,3\nNorth,4,5,6\n", 3),
        ("Exported:,yesterday\nname,city,land\nAnn,Paris,FR\n", 2),
        ("Exported,2024-05-01\n\nname,qty\nbolt,1\n", 3),
        ("Stock\nExported,2024-05-01\nBy,Ann\n\nname,qty\nbolt,1\nnut,2\n", 5),
        ("Stock\nBy,Ann\nname,qty,bin\nbolt,1,2\n", 3),
        ("Stock\nBy,Ann\nAt,Paris\n\nname,city,land\nAnn,Paris,FR\n", 5),
        ('"Stock, as\ncounted"\nname,qty\nbolt,1\n', 3),
        ("# exported\n# by Ann, Bob\nname,city\nAnn,Paris\n", 3),
        ("#exported\nname,city\nAnn,Paris\n", 2),
        ("# exported\n# id,qty\n1,2\n3,4\n", 2),
        ("# exported\n#id,name\nA,bolt\nB,nut\n", 2),
        ("# exported\nqty\n1\n2\n", 2),
        ("# exported: today\nname\nAnn\nBob\n", 2),
        ("# remark\n" * 150 + "name,qty\nbolt,1\n", 151),
        ("\n" * 20_000 + "name,qty\nbolt,1\n", 20_001),
    ],
    ids=lambda value: repr(value)[:60],
)
def test_lines_above_the_header_are_skipped_and_recorded(text, line):
    result = run(text)
    assert result.success
    assert result.read_as["header_line"] == line
    above = enumerate(text.splitlines()[: line - 1], 1)
    assert result.read_as["skipped_lines"] == [n for n, words in above if words.strip(",")]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("#,name\n1,bolt\n2,nut\n", 2),
        ("# id,name\n1,bolt\n2,nut\n", 2),
        ("#id,name\n#1,bolt\n#2,nut\n", 2),
        ("# of items\n1\n2\n", 2),
        (",score\nAnn,NA\nBob,1\nCy,2\n", 3),
        (",low,high\nAnn,few,many\nBob,1,2\nCy,3,4\n", 3),
        ("name,qty\nAnn,few\nBob,1\nCy,2\n", 3),
        ("name,qty\nAnn,few,\nBob,1,\nCy,2,\n", 3),
        ("name,qty,note\nAnn,n/a\nBob,1\nCy,2\n", 3),
        ("name,,\nAnn,1,2\nBob,3,4\n", 2),
        ("name,\nAnn,Paris\nBob,Rome\n", 2),
        ("name,\nAnn,\nBob,away\nCy,\n", 3),
        ("q1,q2\r\r\nfew,many\r\r\n1,2\r\r\n3,4\r\r\n", 3),
        ("name\nSmith, John\nDoe, Jane\n", 2),
        ("Full name\nAnn\nBob\nSmith, John\n", 3),
        ("Full name\nAnn\nSmith,John\nBob\nCy\n", 4),
        ("amount\n1,234,567\n2,000,000.5\n", 2),
        ("price in euros\n1,5\n2,5\n", 2),
        ("tags\nred;big\nblue\ngreen\n", 3),
        ("id,tags\nx;y,1\nx;z,2\n", 2),
    ],
    ids=repr,
)
def test_a_header_is_never_taken_for_a_title(text, count):
    result = run(text)
    assert (result.read_as["header_line"], result.rows_written) == (1, count)


@pytest.mark.parametrize(
    "text",
    [
        "Full name\nSmith, John\nDoe, Jane\n",
        "Stock,,\nname,city,land\nAnn,Paris,FR\n",
        "name,qty,note\nAnn,few\nBob,1\nCy,2\n",
        "name,qty,\nAnn,few,away\nBob,1,\nCy,2,\n",
        "Exported,2024-05-01\nname,qty\nbolt,1\n",
        "Stock, May\nname,qty\nbolt,1\n",
        "# of items\nfew\nmany\n",
        "Readings\n1,2,3\n4,5,6\n",
        "Sales by month\nregion,1,2,3\nNorth,4,5,6\n",
    ],
    ids=repr,
)
def test_a_line_that_could_be_either_stops_the_run(text):
    event = refusal(text)
    assert (event["code"], event["line"]) == ("ambiguous", 1)
    assert "header_row=1 or header_row=2" in event["message"]
    assert run(text, header_row=2).read_as["header_line"] == 2


@pytest.mark.parametrize(
    ("text", "declared", "line"),
    [
        ("Exported,today\nname,city\nAnn,Paris\n", ["name", "city"], 2),
        ("Stock,,\nname,city,land\nAnn,Paris,FR\n", ["city"], 2),
        ("name,qty,note\nAnn,few\nBob,1\n", ["name"], 1),
        ("Full name\nSmith, John\nDoe, Jane\n", ["full_name"], 1),
        ("Staff\nname\nAnn\n", ["name"], 2),
    ],
    ids=repr,
)
def test_declared_columns_identify_the_header(text, declared, line):
    assert run(text, columns=map(Column, declared)).read_as["header_line"] == line


@pytest.mark.parametrize(
    "text", ["name,qty\n\nAnn,few\nBob,1\nCy,2\n", "name\n\nSmith, John\nDoe, Jane\n"], ids=repr
)
def test_a_blank_line_does_not_make_a_header_a_title(text):
    assert "header_row=1 or header_row=3" in refusal(text)["message"]


def test_a_label_that_matches_as_well_as_the_header():
    text = "Name,Ann,\nname,city,land\nBob,Paris,FR\n"
    assert refusal(text, columns=[Column("name")])["code"] == "ambiguous"


@pytest.mark.parametrize("last", ["Total,", "Total,3"])
def test_a_value_that_is_a_columns_name_is_not_the_header(last):
    result = run(f"item,qty\nbolt,1\nnut,2\n{last}\n", columns=[Column("total", required=False)])
    assert (result.read_as["header_line"], result.rows_written) == (1, 3)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("a,,b", ["a", "column_2", "b"]),
        ("a,a,a", ["a", "a_2", "a_3"]),
        ("a,a,a_2", ["a", "a_3", "a_2"]),
        (",column_1,b", ["column_1_2", "column_1", "b"]),
        ('"x ""y""",size 5",*', ['x "y"', 'size 5"', "*"]),
        (" a ,\xa0b,^c$", ["a", "b", "^c$"]),
        ('"two\nlines",b,c', ["two\nlines", "b", "c"]),
    ],
)
def test_names_are_distinct(header, names):
    assert grid(f"{header}\n1,2,3\n") == [names, ["1", "2", "3"]]


def test_a_repeat_is_an_error_only_for_a_declared_column():
    assert grid("a,a,b\n1,2,3\n", columns=[IntColumn("b")])[1] == ["1", "2", 3]
    assert refusal("a,a,b\n1,2,3\n", columns=[IntColumn("a")])["code"] == "duplicate_column"


def test_rows_above_a_blank_line_are_not_taken_for_titles(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("name,score\nAnn,5\nEd,4\nFlo,3\n\nBob,absent\nCy,6\nDi,7\n")

    with pytest.raises(DataErrorException, match="header_row=1"):
        read_csv(path)
    assert len(read_csv(path, header_row=1)) == 6

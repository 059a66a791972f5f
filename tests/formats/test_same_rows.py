"""One sample, saved in each way that people save files, gives the same rows."""

import csv
import gzip
import io
import json
from datetime import date

import polars as pl
import pytest
from formats.reading import refusal, rows, workbook

from phaser import Column, DateColumn, FloatColumn, IntColumn

HEADER = ["id", "name", "price", "sold", "note"]
VALUES = [
    [1, "Café crème", 1234.5, date(2024, 1, 31), "big, red; tall"],
    [2, "O'Brien", 0.25, date(2024, 2, 3), 'say "hi"'],
    [3, "Bolt", 17.5, date(2024, 3, 15), "two\n\nparagraphs"],
    [4, "Nut", 8.75, date(2024, 4, 20), "plain"],
]
TYPED = [dict(zip(HEADER, row, strict=True)) for row in VALUES]
TEXT = [{key: str(value) for key, value in row.items()} for row in TYPED]
COLUMNS = [IntColumn("id"), Column("name"), FloatColumn("price"), DateColumn("sold")]


def saved(table=(HEADER, *VALUES), end="\n", **dialect):
    def line(row):
        buffer = io.StringIO()
        csv.writer(buffer, **dialect).writerow(row)
        return buffer.getvalue().removesuffix("\r\n") + end

    return "".join(map(line, table))


def spaced(delimiter):
    return (
        saved(delimiter="\0")
        .replace("big, red; tall", '"big, red; tall"')
        .replace("\0", delimiter + " ")
    )


PLAIN = saved()
LINES = "".join(json.dumps(row, default=str) + "\n" for row in TYPED)
LIST = json.dumps(TYPED, default=str, ensure_ascii=False)
PARQUET = pl.DataFrame(TYPED).write_parquet(_buffer := io.BytesIO()) or _buffer.getvalue()
BOOK = workbook([HEADER, *VALUES])
TITLES = [["Stock report"], ["Exported", "2024-05-01"], []]

WAYS = {
    "plain.csv": PLAIN,
    "CAPITALS.CSV": PLAIN,
    "no extension": PLAIN,
    "mark.csv": "\ufeff" + PLAIN,
    "crlf.csv": saved(end="\r\n"),
    "cr.csv": saved(end="\r"),
    "crcrlf.csv": saved(end="\r\r\n"),
    "mixed ends.csv": saved([HEADER, *VALUES[:2]], "\r\n") + saved(VALUES[2:]),
    "no last end.csv": PLAIN.rstrip(),
    "ctrl-z.csv": PLAIN + "\x1a",
    "semicolons.csv": saved(delimiter=";"),
    "tabs.csv": saved(delimiter="\t"),
    "tabs.tsv": saved(delimiter="\t"),
    "commas.tsv": PLAIN,
    "pipes.txt": saved(delimiter="|"),
    "sep line.csv": "sep=;\r\n" + saved(delimiter=";"),
    "odd sep line.csv": "sep=^\n" + saved(delimiter="^"),
    "all quoted.csv": saved(quoting=csv.QUOTE_ALL),
    "all quoted titles.csv": saved(
        [*(row + [""] * (5 - len(row)) for row in TITLES), HEADER, *VALUES], quoting=csv.QUOTE_ALL
    ),
    "backslashes.csv": saved(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "spaced.csv": spaced(","),
    "spaced semicolons.csv": spaced(";"),
    "spaced but for quotes.csv": spaced(",").replace(', "', ',"'),
    "blank lines.csv": "\n\n" + saved(end="\n\n") + "  \n\xa0\n",
    "bare separators.csv": ",,,,\n" + saved(end="\n,,,,\n") + ",,\n",
    "spare separator.csv": saved(end=",\n"),
    "spare in header.csv": saved([HEADER], ",\n") + saved(VALUES),
    "spare in rows.csv": saved([HEADER]) + saved(VALUES, ",\n"),
    "title.csv": "Stock report\n" + PLAIN,
    "one-word title.csv": "Stock\n" + PLAIN,
    "title with commas.csv": "Stock, as counted in May\n" + PLAIN,
    "title with other separator.csv": "Stock, May\n" + saved(delimiter=";"),
    "padded titles.csv": saved([row + [""] * (5 - len(row)) for row in TITLES]) + PLAIN,
    "titles.csv": saved(TITLES) + PLAIN,
    "comments.csv": "# Exported: 2024-05-01\n# By: Ann, Bob\n" + PLAIN,
    "group names.csv": "Details,,Values,,\n" + PLAIN,
    "header spaces.csv": saved([[f" {name} " for name in HEADER], *VALUES]),
    "plain.csv.gz": gzip.compress(PLAIN.encode()),
    "two members.CSV.GZ": gzip.compress(PLAIN.encode()[:40]) + gzip.compress(PLAIN.encode()[40:]),
    "list.json": LIST,
    "list with no extension": LIST,
    "mark.json": "\ufeff" + LIST,
    "indented.json": json.dumps(TYPED, default=str, indent=2).replace("\n", "\r\n"),
    "lines.json": LINES,
    "lines.jsonl": LINES,
    "cr.ndjson": LINES.replace("\n", "\r"),
    "blank lines.jsonl": LINES.replace("\n", "\r\n\r\n"),
    "list.jsonl": LIST,
    "indented.jsonl": "\n".join(json.dumps(row, default=str, indent=8) for row in TYPED),
    "list.json.gz": gzip.compress(LIST.encode()),
    "lines.jsonl.gz": gzip.compress(LINES.encode()),
    "plain.parquet": PARQUET,
    "parquet with no extension": PARQUET,
    "plain.xlsx": BOOK,
    "workbook with no extension": BOOK,
    "text cells.xlsx": workbook([HEADER, *(list(row.values()) for row in TEXT)]),
    "titles.xlsx": workbook([*TITLES, HEADER, *VALUES]),
    "at B3.xlsx": workbook([[], [], *([None, *row] for row in (HEADER, *VALUES))]),
    "blank rows.xlsx": workbook([HEADER, [], *VALUES[:2], [], *VALUES[2:]]),
    "empty sheet.xlsx": workbook([], [HEADER, *VALUES]),
    "read me.xlsx": workbook([["Read me"], ["This was counted in May."]], [HEADER, *VALUES]),
}


@pytest.mark.parametrize("name", WAYS)
def test_with_declared_columns(name):
    assert rows(WAYS[name], name, columns=COLUMNS) == TYPED


@pytest.mark.parametrize("name", WAYS)
def test_with_no_columns(name):
    found = rows(WAYS[name], name)
    assert [{key: str(value) for key, value in row.items()} for row in found] == TEXT


@pytest.mark.parametrize("columns", [COLUMNS, []], ids=["declared", "none"])
@pytest.mark.parametrize(
    ("content", "name", "words", "options"),
    [
        (PLAIN.encode("cp1252"), "in.csv", 'encoding="cp1252"', {"encoding": "cp1252"}),
        (PLAIN.encode("utf-16"), "in.csv", 'encoding="utf-16"', {"encoding": "utf-16"}),
        (LIST.encode("cp1252"), "in.json", 'encoding="cp1252"', {"encoding": "cp1252"}),
        (LIST.encode("utf-16"), "in.json", 'encoding="utf-16"', {"encoding": "utf-16"}),
        (PLAIN + "4 rows\nEnd\n", "in.csv", "skip_footer=2", {"skip_footer": 2}),
        (f"```csv\n{PLAIN}```\n", "in.csv", "skip_footer=1", {"skip_footer": 1}),
        (BOOK, "in.csv", "Excel", {"source_format": "xlsx"}),
        (PARQUET, "in.csv", "Parquet", {"source_format": "parquet"}),
        (PLAIN, "in.xlsx", ".csv", {"source_format": "csv"}),
        (PLAIN, "in.parquet", "not a whole Parquet", {"source_format": "csv"}),
        (workbook([HEADER, *VALUES], [HEADER]), "in.xlsx", "sheet=", {"sheet": "Sheet1"}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_message_names_the_cause_and_an_option_settles_it(content, name, words, options, columns):
    assert words in refusal(content, name, columns=columns)["message"]
    assert [row["name"] for row in rows(content, name, columns=columns, **options)] == [
        row["name"] for row in TYPED
    ]


@pytest.mark.parametrize("name", ["plain.csv.gz", "list.json", "plain.parquet", "plain.xlsx"])
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.95])
def test_a_file_cut_short_is_refused(name, share):
    content = WAYS[name]
    event = refusal(content[: int(len(content) * share)], name)
    assert event["code"] in ("empty_file", "unreadable", "invalid_json")

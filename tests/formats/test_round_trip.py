"""What phaser writes, it reads back equal."""

import csv
import gzip
import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import phaser
from phaser import Phase, Pipeline

EXTENSIONS = ["csv", "tsv", "csv.gz", "json", "jsonl", "parquet", "xlsx"]
AWKWARD = [
    *"\",;\t|\n\r \\#='x1\0\xa0\x1a\x1f\ufeffé😀",
    "\r\n",
    "_x000D_",
    "NA",
    "2024-01-31",
    "<r>",
]
texts = st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join) | st.text(max_size=5)
names = texts.map(lambda text: text.strip().strip("\ufeff").replace("\0", "")).filter(
    lambda name: name and name == name.strip().strip("\ufeff")
)


def tables(names):
    return st.lists(names, min_size=1, max_size=4, unique=True).flatmap(
        lambda keys: st.lists(
            st.fixed_dictionaries(dict.fromkeys(keys, texts)).map(
                lambda row: {key: row[key] for key in keys}
            ),
            min_size=1,
            max_size=5,
        )
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trip")


def back(records, path, columns=(), **options):
    Pipeline(source=records, output=path).run()
    phases = [Phase(columns=columns)]
    return Pipeline(source=path, phases=phases, read_options=options).run().to_records()


def back_or_asked(records, path):
    """With no columns declared, an odd first row may look as much like a header as the header."""
    try:
        return back(records, path)
    except phaser.DataException as doubt:
        assert "header_row=1" in doubt.message
        return back(records, path, header_row=1)


@pytest.mark.parametrize("extension", ["tsv", "csv.gz", "jsonl", "xlsx"])
@given(records=tables(st.sampled_from(["id", "first name", "a,b", "größe", "*"])))
def test_text(extension, folder, records):
    assert back_or_asked(records, folder / f"out.{extension}") == records


@pytest.mark.parametrize("extension", ["csv", "json", "parquet", "xlsx"])
@given(records=tables(names))
def test_any_header(extension, folder, records):
    assert back_or_asked(records, folder / f"out.{extension}") == records


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "records",
    [
        [{"#": "few"}, {"#": "1"}, {"#": "2"}],
        [{"\x1a": "x"}],
        [{"a\x1fb": "x"}],
        [{"a": "<r>\x1f&\n]]></r>"}],
        [{"a": "1", "b": " x", "c": " y"}],
    ],
    ids=ascii,
)
def test_awkward_tables(extension, records, tmp_path):
    assert back(records, tmp_path / f"out.{extension}") == records


def test_a_header_that_looks_like_a_comment(tmp_path):
    records = [{"# of items": text} for text in ("few", "1", "2")]
    assert back(records, tmp_path / "out.csv") == records


TYPED = {
    phaser.IntColumn("int"): st.integers(-(2**63), 2**63 - 1),
    phaser.FloatColumn("float"): st.floats(allow_nan=False, allow_infinity=False),
    phaser.DecimalColumn("decimal"): st.decimals(-(10**20), 10**20, places=4),
    phaser.BooleanColumn("boolean"): st.booleans(),
    phaser.DateColumn("date"): st.dates(date(1000, 1, 1)),
    phaser.DateTimeColumn("moment"): st.datetimes(datetime(1000, 1, 1))
    | st.datetimes(datetime(1900, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
}
typed_rows = st.fixed_dictionaries({c.name: st.none() | values for c, values in TYPED.items()})


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "xlsx"])
@given(records=st.lists(typed_rows, min_size=1, max_size=4))
def test_typed_values(extension, folder, records):
    assert back(records, folder / f"out.{extension}", list(TYPED)) == records


@given(records=tables(st.sampled_from(["a", "b", "c"])), chunk_rows=st.integers(1, 3))
def test_the_csv_module_reads_the_output_and_its_checkpoint(folder, records, chunk_rows):
    output, work = folder / "both.csv", folder / "work"
    Pipeline(work, records, output=output, chunk_rows=chunk_rows, keep_runs=0).run()
    numbered = [row | {phaser.PHASER_ROW_NUM: str(n)} for n, row in enumerate(records, 1)]
    for path, expected in ((output, records), (work / "Convert_output.csv", numbered)):
        with path.open(newline="", encoding="utf-8") as file:
            assert list(csv.DictReader(file, strict=True)) == expected


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_no_rows(extension, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / f"out.{extension}"
    source.write_text("a,b\n")
    assert back(source, output, [phaser.IntColumn("a")]) == []


@pytest.mark.parametrize("extension", ["json", "jsonl", "parquet"])
def test_nested_values(extension, tmp_path):
    records = [{"tags": ["a"], "size": {"w": 1}}, {"tags": [], "size": None}]
    assert back(records, tmp_path / f"out.{extension}") == records


def test_save_json_writes_strict_json(tmp_path):
    row = {
        "day": date(2024, 1, 31),
        "cost": Decimal("1.10"),
        "far": float("inf"),
        "no": float("nan"),
    }
    phaser.save_json(tmp_path / "out.json", [row])
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {"day": "2024-01-31", "cost": "1.10", "far": "inf", "no": None}
    ]


def test_save_csv_follows_the_extension(tmp_path):
    phaser.save_csv(tmp_path / "new" / "out.TSV.gz", [{"a": 1}, {"b": "x"}])
    assert gzip.decompress((tmp_path / "new" / "out.TSV.gz").read_bytes()) == b"a\tb\n1\t\n\tx\n"


def test_a_failed_save_leaves_the_old_file(tmp_path):
    class Unspeakable:
        def __str__(self):
            raise RuntimeError("no words")

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(RuntimeError, match="no words"):
        phaser.save_csv(path, [{"a": Unspeakable()}])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["out.xls", "out.parquet.gz", "out.pdf"])
def test_an_extension_that_cannot_be_written(name, tmp_path):
    with pytest.raises(phaser.PhaserError, match="Use one of the extensions"):
        Pipeline(source=[{"a": 1}], output=tmp_path / name).run()


def test_a_large_number_in_a_workbook_gains_no_digits(tmp_path):
    path = tmp_path / "out.xlsx"
    phaser.Pipeline(source=[{"n": 9573668.7076}, {"n": "9573668.70760"}], output=path).run()

    rows = phaser.Pipeline(source=path).run().to_records()

    assert [row["n"] for row in rows] == ["9573668.7076", "9573668.70760"]

"""Sources are read on the executors as they are read on one machine."""

import gzip
import random
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from engines import assert_same, outcome, rows_in, same_everywhere

from phaser import DateColumn, IntColumn, Phase, PhaserError, Pipeline, row_step


def messy(seed, ending="\n"):
    """Rows whose quoted cells look like rows, so that a range that starts inside one goes wrong."""
    rng = random.Random(seed)
    cells = ["x", "", '"a;b"', '"1;2;3\n4;5;6\n""7"";8;9"', '5" pipe', '"\n\n"', "é"]
    rows = [";".join(rng.choices(cells, k=rng.choice([3] * 8 + [2, 4]))) for _ in range(40)]
    return ("\ufeffa;b;c\nx;y;z\nx;y;z\n" + "\n".join(rows)).replace("\n", ending).encode()


FILES = {
    "quoted newlines": (messy(1), {}),
    "CRLF and a footer": (
        messy(2, "\r\n") + b"\r\nx;y;z\r\nshort\r\nx;y;z\r\nTotal",
        {"skip_footer": 2},
    ),
    "spare separators": (
        b"Title\n\na,b,,,\n" + b"1,2,,,\n" * 30 + b"1,2,3,,\nTotal,,,4,\n",
        {"skip_footer": 1},
    ),
    "unclosed quote": (b"a,b\n" + b"1,2\n" * 130 + b'3,"4\n' + b"5,6\n" * 200, {}),
    "not UTF-8": (b"a,b\n" + b"1,2\n" * 6000 + b"3,\xe9\n", {}),
    "gzip": (gzip.compress(messy(3)), {}),
    "no rows": (b"a,b\n", {}),
}


@pytest.mark.parametrize("name", FILES)
def test_csv(spark, name):
    data, options = FILES[name]
    Path("in.csv").write_bytes(data)
    size = {"chunk_rows": 200} if len(data) > 10_000 else {}

    result = same_everywhere(
        spark, [], "in.csv", read_options=options, error_policy="drop_row", **size
    )

    assert result.success == (name not in ("unclosed quote", "not UTF-8"))


TYPED = pl.DataFrame(
    {
        "n": pl.Series(range(7), dtype=pl.Int32),
        "a.b": [Decimal("1.50")] * 6 + [None],
        "day": [date(2024, 1, 1)] * 7,
        "at": [datetime(2024, 1, 1, 12, tzinfo=UTC)] * 7,
        "tags": [["x"], [], None] * 2 + [["y", "z"]],
    }
)


@row_step
def last_is_large(row):
    return {**row, "n": 2**40} if row["n"] == 6 else row


def test_parquet_and_frames(spark):
    TYPED.write_parquet("in.parquet", row_group_size=2)
    phases = [Phase("P", [last_is_large])]
    expected = Pipeline(source="in.parquet", phases=phases).run().to_polars()

    Pipeline(None, "in.parquet", phases, output="out.parquet", chunk_rows=3).run(spark=spark)
    frame = spark.read.parquet(str(Path("in.parquet").resolve()))
    result = Pipeline(source=frame, phases=phases, chunk_rows=3).run(spark=spark)

    assert pl.read_parquet("out.parquet/*").rows() == expected.rows()
    assert pl.DataFrame(result.to_spark().toArrow()).rows() == expected.rows()
    assert result.to_spark().columns == TYPED.columns


def test_types_that_polars_lacks_are_read_as_text(spark):
    frame = spark.sql("""SELECT parse_json('{"a": 1}') AS v, array(INTERVAL 2 MONTH) AS i""")

    rows = Pipeline(source=frame).run(spark=spark).to_records()

    assert rows == [{"v": '{"a":1}', "i": "[INTERVAL '2' MONTH]"}]


def test_a_stream_is_refused(spark):
    with pytest.raises(PhaserError, match="foreachBatch"):
        Pipeline(source=spark.readStream.format("rate").load()).run(spark=spark)


def test_an_empty_frame_keeps_its_columns(spark):
    result = Pipeline(source=spark.range(0), output="out.csv").run(spark=spark)

    assert (result.rows_read, rows_in(Path("out.csv"))) == (0, [("id",)])


def test_a_folder_is_one_table(spark):
    Path("in").mkdir()
    Path("in/1.csv").write_text("n,name\n1,a\n20,b\n")
    Path("in/2.csv").write_text("Name,N\nc,3\nd,40\n")
    small = Phase(columns=[IntColumn("n", max_value=10, on_error="drop_row")])

    result = Pipeline(None, "in", [small]).run(spark=spark)

    assert result.events["row_num", "line"].rows() == [(2, 3), (4, 3)]
    assert result.to_records() == [{"n": 1, "name": "a"}, {"n": 3, "name": "c"}]


YAML = """\
id: loans
on_error: skip
steps:
  - {id: loans, type: extract, source: loans.csv}
  - {id: branches, type: extract, source: branches.csv}
  - id: tidy
    type: transform
    input: loans
    operations:
      - add: {daily: fee / days}
      - filter: days < 100
      - lookup: {input: branches, on: branch}
      - sort: {by: fee, descending: true}
    contract:
      ref: contract.yaml
      on_error: quarantine
      dlq: {target: "${engine}/dead.jsonl"}
  - id: out
    type: load
    input: tidy
    target: "${engine}.csv"
    quality_checks: [{type: row_count, min: 2}]
"""


def test_yaml(spark):
    fees = "a,1,1\nb,10,2\na,9,0\nb,2,4\nc,3,9\na,2.5,100\nb,0.25,10\na,,3\n"
    Path("loans.csv").write_text("branch,fee,days\n" + fees * 2)
    Path("branches.csv").write_text("branch,town\na,Ayr\nb,Bath\n")
    Path("contract.yaml").write_text(
        "name: known\nsteps:\n  - col_vals_not_null: {columns: town}\n"
    )
    Path("loans.yaml").write_text(YAML)

    def run(engine, session):
        options = {"working_dir": engine, "chunk_rows": 1 if session else None}
        return Pipeline.from_file("loans.yaml", {"engine": engine}, **options).run(spark=session)

    result = run("spark", spark)

    assert_same(outcome(result), outcome(run("memory", None)))
    assert result.record_outcomes["quarantined"] == 4


def test_one_file_does_not_settle_the_dates_of_another(spark):
    Path("1.csv").write_text("day\n" + "01/02/2024\n" * 12 + "13/02/2024\n")
    Path("2.csv").write_text("day\n01/02/2024\n")

    pipeline = Pipeline(None, "*.csv", [Phase(columns=[DateColumn("day")])], chunk_rows=3)
    result = pipeline.run(check=False, spark=spark)

    assert result.events["message"][0].startswith("In file 2, day: '01/02/2024' on line 2")

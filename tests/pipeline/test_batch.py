import gzip
from pathlib import Path

import polars as pl
import pytest
from orders import BAD, GOOD, OUTPUT, Orders

from phaser import Phase, PhaserError, Pipeline, read_csv, row_step

pytestmark = pytest.mark.usefixtures("order_files")


@pytest.fixture
def inbox():
    folder = Path("inbox")
    folder.mkdir()
    (folder / "a.csv").write_text(GOOD)
    (folder / "b.csv").write_text(BAD)
    (folder / "c.CSV").write_bytes(b"\xff\xfe")
    (folder / "d[1].csv.gz").write_bytes(gzip.compress(GOOD.encode()))
    for junk in (".DS_Store", "~$a.xlsx", "README.md"):
        (folder / junk).write_text("junk")
    return folder


def test_each_file_is_converted_alone_and_bad_ones_stop_nothing(inbox):
    results = Orders("work").run_many(inbox, "out")

    assert [(Path(r.source).name, r.success) for r in results] == [
        ("a.csv", True),
        ("b.csv", False),
        ("c.CSV", False),
        ("d[1].csv.gz", True),
    ]
    assert {p.name: p.read_text() for p in Path("out").iterdir()} == dict.fromkeys(
        ["a.csv", "d[1].csv"], OUTPUT
    )
    assert len(read_csv("work/b/Clean_rejected.csv")) == 2
    assert results[0].events.is_empty()
    assert len(results[0].to_records()) == 3


def test_patterns_and_formats(inbox):
    Orders().run_many(["inbox/a*", "inbox/d[1].csv.gz", "inbox/a.csv"], "out", format="parquet")

    assert sorted(path.name for path in Path("out").iterdir()) == ["a.parquet", "d[1].parquet"]
    assert pl.read_parquet("out/a.parquet")["orders"].to_list() == [2, 1, 2]


def test_steps_can_tell_the_current_file():
    @row_step
    def stamp(row, context):
        return {"file": context.get("source")}

    results = Pipeline(phases=[Phase(steps=[stamp])]).run_many(["good.csv", "bad.csv"], "out")

    assert [result.to_records()[0]["file"] for result in results] == ["good.csv", "bad.csv"]


def test_an_extra_source_serves_every_file():
    Path("shops.csv").write_text("key,value\nnorth,N\nsouth,S\n")

    @row_step(extra_sources=["shops"])
    def take(row, shops):
        return {"code": shops.pop(row["shop"], "")}

    pipeline = Pipeline(phases=[Phase(steps=[take])])
    with Path("shops.csv").open() as stream:
        pipeline.init_source("shops", stream)
        results = pipeline.run_many(["good.csv", "bad.csv"], None)

    assert [result.to_records()[0]["code"] for result in results] == ["N", "N"]


@pytest.mark.parametrize(
    ("sources", "output", "words"),
    [
        (["good.csv", "good.json"], "out", "would both be converted"),
        (["good.csv"], ".", "overwrite a source"),
        (["*.tsv"], "out", "no data files"),
    ],
)
def test_a_batch_that_would_lose_data_is_refused_whole(sources, output, words):
    Path("good.json").write_text("[]")

    with pytest.raises(PhaserError, match=words):
        Orders("work").run_many(sources, output)

    assert not Path("work").exists()

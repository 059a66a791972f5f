"""A folder of parts is treated as the file that it stands for."""

from pathlib import Path

import pytest
from engines import rows_in

from phaser import FloatColumn, IntColumn, Phase, PhaserError, Pipeline, row_step

PHASES = [
    Phase("Double", [row_step(lambda row: {**row, "n": row["n"] * 2})], [IntColumn("n")]),
    Phase("Small", columns=[IntColumn("n", max_value=10, on_error="drop_row")]),
]
REJECTS = Path("work/Small_rejected.csv")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


@pytest.fixture
def parts(spark):
    """The three parts of a later phase's rejects, with a row in each."""
    rows = [{"n": n, "name": name} for n, name in zip([1, 20, 3, 30, 40], "abcde", strict=True)]
    Pipeline("work", rows, PHASES, chunk_rows=2).run(spark=spark)
    return sorted(REJECTS.iterdir())


def test_rejects_go_back_in_at_their_phase(spark, parts):
    edit(parts[0], "40,b", "4,b")
    parts[1].write_text(parts[1].read_text().splitlines(keepends=True)[0])
    edit(parts[2], "80,e", "8,e")
    Path("inbox").mkdir()
    Path("inbox/part-00000.csv").write_text(parts[0].read_text())

    for unnamed in ("inbox", f"{REJECTS}/*.csv"):
        with pytest.raises(PhaserError, match="would skip the phases before 'Small'"):
            Pipeline(None, unnamed, PHASES).run(spark=spark)
    result = Pipeline("work", REJECTS, PHASES).run(spark=spark)

    assert result.to_records() == [{"n": 4, "name": "b"}, {"n": 8, "name": "e"}]
    assert [phase.name for phase in result.phases] == ["Small"]


def test_rejects_keep_the_conventions_that_other_rows_proved(spark):
    Path("in.csv").write_text("n;fee\n" + "x;1.250\n1;2\n1;2\n" * 2 + "1;0,5\nx\n")
    phases = [Phase("P", columns=[IntColumn("n"), FloatColumn("fee")], error_policy="drop_row")]
    Pipeline("work", "in.csv", phases, chunk_rows=2).run(spark=spark)
    *cast, malformed = sorted(Path("work/P_rejected.csv").iterdir())
    for part in cast:
        edit(part, "\nx,", "\n2,")
    edit(malformed, ",x,", ",3;2.000,")

    result = Pipeline(None, "work/P_rejected.csv", phases).run(spark=spark)

    assert result.to_polars().rows() == [(2, 1250), (2, 1250), (3, 2000)]


@pytest.mark.parametrize("on_spark", [True, False], ids=["on Spark", "on one machine"])
def test_the_next_run_keeps_corrected_rejects_whole(spark, parts, on_spark):
    edit(parts[0], "40,b", "4,b")
    corrected = rows_in(REJECTS)

    Pipeline("work", [{"n": 1}], PHASES, keep_runs=0).run(spark=spark if on_spark else None)

    [kept] = Path("work").glob("2*/*")
    assert (kept.name, rows_in(kept)) == (REJECTS.name, corrected)
    assert rows_in(Path("work/Small_output.csv"))[1:] == [["2", "1"]]


def test_an_output_cannot_replace_the_folder_that_is_read(spark):
    Path("data.csv").mkdir()
    Path("data.csv/part-00000.csv").write_text("n\n1\n")

    with pytest.raises(PhaserError, match="would overwrite the source"):
        Pipeline(None, "data.csv", PHASES, output="data.csv").run(spark=spark)


def test_dead_letters_are_replaced_by_the_next_run(spark):
    Path("contract.yaml").write_text("name: c\ncolumns: [{name: n, type: int}]\n")
    Path("p.yaml").write_text(
        "steps:\n- id: in\n  type: extract\n  source: in.csv\n"
        "  contract: {ref: contract.yaml, on_error: quarantine, dlq: {target: dead.jsonl}}\n"
    )

    for bad in ("x", "y"):
        Path("in.csv").write_text(f"n\n1\n{bad}\n")
        Pipeline.from_file("p.yaml").run(spark=spark)

    assert [letter["payload"] for letter in rows_in(Path("dead.jsonl"))] == [{"n": "y"}]

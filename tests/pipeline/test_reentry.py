"""A later phase's corrected rejects give what those rows would have given in a full run."""

import csv
import gzip
import io
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from formats.reading import workbook

from phaser import (
    Column,
    DataException,
    DateColumn,
    ExtraRecords,
    FloatColumn,
    Phase,
    PhaserError,
    Pipeline,
    batch_step,
    context_step,
    row_step,
)

pytestmark = pytest.mark.usefixtures("order_files")

SOURCE = "fee;day;secret;state\n1,5;25.07.2022;a;ok\n1,0625;04.07.2022;b;bad\n"
FIXED = [{"fee": 2.125, "day": date(2022, 7, 4), "state": "ok", "year": 2022, "half": 1.0625}]
REJECTS = Path("work/Check_rejected.csv")


@row_step
def twice(row):
    return {**row, "fee": row["fee"] * 2}


@row_step
def describe(row):
    return {**row, "year": row["day"].year, "half": row["fee"] / 2}


class Clean(Phase):
    columns = [FloatColumn("fee", decimal=","), DateColumn("day"), Column("secret", save=False)]
    steps = [twice]


class Check(Phase):
    columns = [Column("state", allowed_values="ok")]


class Describe(Check):
    steps = [describe]


def phases():
    return [Clean, Describe("Check")]


def run(source, phases, **options):
    return Pipeline("work", source, phases, error_policy="drop_row", **options).run()


def saved(text):
    Path("corrected.csv").write_text(text)
    return "corrected.csv"


def corrected(phases, source=SOURCE):
    run(io.StringIO(source) if isinstance(source, str) else source, phases)
    return REJECTS.read_text().replace("bad,", "ok,")


def as_workbook(text):
    header, row = csv.reader(io.StringIO(text))
    return workbook([header, [2.125, date(2022, 7, 4), *row[2:]]])


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("fixed.csv", str.encode),
        ("fixed.csv.gz", lambda text: gzip.compress(text.encode())),
        ("fixed.xlsx", as_workbook),
    ],
)
def test_rows_go_in_at_their_phase_with_their_types(name, save):
    Path(name).write_bytes(save(corrected(phases())))

    result = run(name, phases())

    assert result.to_records() == FIXED
    assert [phase.name for phase in result.phases] == ["Check"]
    assert (result.rows_read, result.rows_written) == (1, 1)


def test_rows_that_are_rejected_again_still_know_their_phase():
    text = corrected(phases())
    with pytest.raises(DataException):
        run(saved(text.replace("ok,", "bad,")), phases())

    again = REJECTS.read_text().replace("bad,", "ok,")
    assert run(saved(again), phases()).to_records() == FIXED


def test_a_pipeline_that_starts_at_the_phase_even_if_phases_have_no_names():
    first, second = Phase(None, Clean.steps, Clean.columns), Phase(None, [describe], Check.columns)
    run(io.StringIO(SOURCE), [first, second])
    text = Path("work/Phase_2_rejected.csv").read_text().replace("bad,", "ok,")

    for pipeline in ([first, second], [second], [second, Phase()]):
        assert run(saved(text), pipeline).to_records() == FIXED


OSLO = datetime(2024, 7, 1, 10, tzinfo=ZoneInfo("Europe/Oslo"))
VALUES = [
    *(None, "", "=1", "007", True, -3, 2**70, 1e-7, Decimal("1.50"), date(2024, 1, 31), OSLO),
    *(
        OSLO.astimezone(ZoneInfo("UTC")),
        datetime(2024, 1, 1, 0, 0, 0, 5),
        time(10, 5),
        timedelta(hours=-30),
    ),
    *([1, "a"], {"a": None}, UUID(int=7)),
]


@pytest.mark.parametrize("chunk_rows", [1, 100])
@pytest.mark.parametrize("values", [VALUES, *([value, None] for value in VALUES)], ids=range(19))
def test_every_value_comes_back(values, chunk_rows):
    pipeline = [Phase("First", columns=Column("state")), Check]
    records = [{"v": value, "state": "bad"} for value in values]
    run([*records, {"v": None, "state": "ok"}], pipeline, chunk_rows=chunk_rows)
    text = REJECTS.read_text().replace("bad,", "ok,")

    fed = run(saved(text), pipeline, chunk_rows=chunk_rows).to_records()
    assert repr([row["v"] for row in fed]) == repr(values)


def test_a_correction_that_is_not_of_the_type():
    text = corrected(phases()).replace("2.125", '"2,125"')
    with pytest.raises(DataException, match="'2,125' on line 2; expected a number with a decimal"):
        run(saved(text), phases())


def test_a_value_that_text_cannot_hold():
    pipeline = [Phase("First", columns=Column("state")), Check]
    text = corrected(pipeline, [{"v": Fraction(1, 3), "state": s} for s in ("ok", "bad")])
    with pytest.raises(DataException, match=r"type Fraction.*run the whole pipeline"):
        run(saved(text), pipeline)


@context_step
def set_rate(context):
    context.add_variable("rate", 2)


@row_step
def use_rate(row, context):
    return {**row, "rate": context.get("rate")}


@batch_step
def copies(batch):
    return [*batch, {"state": "bad"}]


@row_step
def refuse_new(row):
    if "fee" not in row or row["fee"] is None:
        raise ValueError("No fee.")
    return row


@pytest.mark.parametrize(
    ("pipeline", "fed_to", "words"),
    [
        ([Phase("A", [set_rate]), Check(steps=[use_rate])], None, "the variable 'rate'"),
        (
            [Clean(extra_outputs=ExtraRecords("seen")), Check, Phase(extra_sources="seen")],
            None,
            "the extra 'seen'",
        ),
        ([Check(steps=[copies, refuse_new])], None, "made some of its rows"),
        ([Clean, Check], [Clean], "passed 'Clean' already"),
        ([Clean, Check], [Clean, Phase("New", [twice]), Check], "have not passed 'New'"),
    ],
)
def test_what_cannot_be_done_rightly_is_refused(pipeline, fed_to, words):
    text = corrected(pipeline)
    with pytest.raises(PhaserError, match=f"{words}.*run the whole pipeline"):
        run(saved(text), fed_to or pipeline)


def test_a_file_of_the_first_release_is_known_by_its_name():
    corrected(phases())
    old = "fee,day,state,__phaser_row_num__,__phaser_reasons__\n2.125,2022-07-04,ok,2,line 3: bad\n"
    REJECTS.write_text(old)
    Path(REJECTS.name).write_text(old)

    assert run(REJECTS, phases()).to_records() == FIXED
    with pytest.raises(PhaserError, match=r"beside the run\.json"):
        run(REJECTS.name, phases())


def test_a_yaml_step_takes_its_own_rejects():
    Path("p.yaml").write_text("""
on_error: skip
steps:
  - {id: read, type: extract, source: {type: file, path: in.csv}}
  - {id: swap, type: transform, input: read, operations: [{rename: {a: b, b: a}}]}
  - id: save
    type: load
    input: swap
    target: {type: file, path: out.csv}
    contract: {ref: {type: file, path: c.yaml}, on_error: skip}
""")
    Path("c.yaml").write_text(
        "metadata: {name: c, version: 1.0.0}\njson_schema: {properties: {a: {type: integer}}}"
    )
    Path("in.csv").write_text("a,b\nx,1\ny,few\n")
    Pipeline.from_file("p.yaml", working_dir="work").run()
    Path("fixed.csv").write_text(Path("work/save_rejected.csv").read_text().replace("few", "2"))

    assert Pipeline.from_file("p.yaml", source="fixed.csv").run().to_records() == [
        {"a": 2, "b": "y"}
    ]


def test_a_corrected_number_cell_of_a_workbook_is_still_a_number():
    Path("in.xlsx").write_bytes(workbook([["fee"], [1.5], [2.125]]))
    pipeline = [
        Phase("First", columns=Column("fee")),
        Phase("Check", columns=FloatColumn("fee", decimal=",", max_value=2)),
    ]
    run("in.xlsx", pipeline)
    text = REJECTS.read_text().replace("2.125", "1.250")

    assert run(saved(text), pipeline).to_records() == [{"fee": 1.25}]


def two_rejects():
    Path("two.csv").write_text("v;n\n1,5;1\n1.250;x\n2,5;50\n")
    phases = [
        Phase("A", columns=[FloatColumn("v"), FloatColumn("n")]),
        Phase("B", columns=FloatColumn("n", max_value=10)),
    ]
    Pipeline("two", "two.csv", phases, error_policy="drop_row").run()
    return phases, *(Path(f"two/{name}_rejected.csv").read_text().splitlines() for name in "AB")


@pytest.mark.parametrize("order", [1, -1])
def test_the_rejects_of_two_phases_cannot_be_pasted_together(order):
    phases, *files = two_rejects()
    top, bottom = files[::order]
    Path("both.csv").write_text("\n".join(top + bottom[1:]))
    with pytest.raises(DataException, match="mixes the rejects"):
        Pipeline(None, "both.csv", phases).run()


def test_only_a_file_given_by_its_path_skips_phases():
    phases, _, later = two_rejects()
    text = "\n".join(later).replace("50", "5")
    Path("inbox").mkdir()
    Path("inbox/fixed.csv").write_text(text)
    for many in ("inbox", "inbox/*.csv"):
        with pytest.raises(PhaserError, match="give the file's own path"):
            Pipeline(phases=phases).run_many(many, None)
    with pytest.raises(PhaserError, match="give the file's own path"):
        Pipeline(None, io.StringIO(text), phases).run()
    [result] = Pipeline(phases=phases).run_many(["inbox/fixed.csv"], None)
    assert result.to_records() == [{"v": 2.5, "n": 5}]


@pytest.mark.parametrize("which", [1, 2])
def test_a_file_that_has_lost_its_notes_is_refused(which):
    found = two_rejects()
    with Path("bare.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(row[:-1] for row in csv.reader(found[which]))
    with pytest.raises(DataException, match="lost their __phaser_read_as__"):
        Pipeline(None, "bare.csv", found[0]).run()

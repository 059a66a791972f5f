import tempfile
from collections import Counter, defaultdict
from datetime import UTC, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from orders import GOOD, OUTPUT, Clean, Count, Double, Orders

from phaser import (
    ExtraMapping,
    FloatColumn,
    IntColumn,
    Phase,
    PhaserError,
    Pipeline,
    context_step,
    lookup,
    read_csv,
    row_step,
    sort_by,
)

pytestmark = pytest.mark.usefixtures("order_files")

zones = st.sampled_from([None, UTC, timezone(timedelta(hours=5, minutes=30))])
kinds = [
    st.integers(-(2**63), 2**63 - 1),
    st.integers(),
    st.floats(),
    st.booleans(),
    st.text(),
    st.sampled_from(["", " ", "\r", "a\r", "\n", '"', "x^", "\ufeffa", "null"]),
    st.dates(),
    st.datetimes(),
    st.datetimes(timezones=zones),
    st.times(),
    st.timedeltas(),
    st.decimals(-1000, 1000, places=2),
    st.binary(),
    st.uuids(),
]
anything = st.recursive(
    st.one_of(kinds),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.tuples(inner)
        | st.dictionaries(st.integers() | st.text(), inner, max_size=2)
    ),
    max_leaves=3,
)


@st.composite
def tables(draw):
    cells = st.sampled_from([*kinds, anything])
    nullable = st.tuples(cells, st.booleans()).map(lambda c: st.none() | c[0] if c[1] else c[0])
    columns = draw(
        st.dictionaries(st.sampled_from(["a", "b,c", 'd"', "x\ny"]), nullable, min_size=1)
    )
    return draw(st.lists(st.fixed_dictionaries(columns), max_size=5))


@given(tables(), anything, st.sampled_from(["csv", "csv", "json"]), st.integers(1, 6))
def test_a_resumed_run_equals_a_full_one(rows, value, save_format, chunk_rows):
    entered = []

    @context_step(extra_outputs=["side"])
    def keep(context, side):
        entered.append(1)
        side["kept"] = value
        context.add_variable("kept", value)

    @row_step(extra_sources=["side"])
    def spell(row, side, context):
        return {**row, "seen": repr([row, side, context.get("kept")])}

    phases = [Phase("A", [keep], extra_outputs=[ExtraMapping("side")]), Phase("B", [spell])]
    with tempfile.TemporaryDirectory() as work:
        output = Path(work, "out.csv")
        options = {"output": output, "save_format": save_format, "chunk_rows": chunk_rows}
        full = Pipeline(work, rows, phases, **options).run()
        expected = output.read_bytes()
        output.unlink()

        resumed = Pipeline(work, rows, phases, **options).run(from_phase="B")

        assert output.read_bytes() == expected
    assert entered == [1]
    assert resumed.phases[1].types == full.phases[1].types


def test_resuming_after_a_failure_keeps_counts_lines_and_earlier_files():
    def pipeline(least):
        last = Phase("Last", columns=IntColumn("id", min_value=least), error_policy="collect")
        phases = [Clean, Double, Count, last]
        return Pipeline("work", "bad.csv", phases, error_policy="drop_row", output="clean.csv")

    pipeline(2).run(check=False)
    again = pipeline(2).run(from_phase="Count", check=False)
    assert again.events["line"].to_list() == [5, 6, 2]

    result = pipeline(1).run(from_phase=Double)

    assert Path("clean.csv").read_text() == OUTPUT
    assert (result.rows_read, result.rows_rejected, result.rows_written) == (5, 2, 3)
    assert result.to_dict()["resumed_from"] == "Double"
    assert len(read_csv("work/Clean_rejected.csv")) == 2


@pytest.mark.parametrize("start", [defaultdict(lambda: 7), Counter()])
def test_an_extra_comes_back_as_its_kind_of_dict(start):
    @row_step(extra_outputs=["tally"])
    def count(row, tally):
        tally[row["shop"]] += 1
        return row

    @row_step(extra_sources=["tally"])
    def use(row, tally):
        return {"n": tally[row["shop"]], "unknown": tally["nowhere"]}

    phases = [Phase("A", [count], extra_outputs=[ExtraMapping("tally", start)]), Phase("B", [use])]
    full = Pipeline("work", "good.csv", phases).run().to_records()

    assert Pipeline("work", "good.csv", phases).run(from_phase="B").to_records() == full


def test_conventions_of_the_source_still_hold_after_resuming():
    Path("in.csv").write_text("id;price\n1;1,234\n")
    phases = [Phase("A"), Phase("B", columns=FloatColumn("price"))]
    Pipeline("work", "in.csv", phases).run(check=False)

    result = Pipeline("work", "in.csv", phases).run(from_phase="B", check=False)

    assert result.events["code"].to_list() == ["ambiguous"]


def refusal(pipeline, phase="Count"):
    record = Path("work/run.json").read_text()
    with pytest.raises(PhaserError, match="resume") as raised:
        pipeline.run(from_phase=phase)
    assert Path("work/run.json").read_text() == record
    return str(raised.value)


@row_step
def double(row):
    row["double"] = row["price"] * 3
    return row


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"source": "bad.csv"}, "the source has changed"),
        ({"variables": {"rate": 2}}, "the variable 'rate' changed"),
        ({"error_policy": "warn"}, "the error policy changed"),
        ({"read_options": {"skip_footer": 1}}, "the read options changed"),
        ({"phases": [Clean, Phase("Double", [double]), Count]}, "the phase 'Double' changed"),
        ({"phases": [Clean(columns=IntColumn("id")), Double, Count]}, "the phase 'Clean' changed"),
        ({"phases": [Clean, Phase("New"), Double, Count]}, "no checkpoint of 'New'"),
        ({"phases": [Double, Clean, Count]}, "the list of phases changed"),
        ({"phases": [Clean, Double]}, "no phase 'Count'"),
    ],
)
def test_resuming_is_refused_when_a_full_run_would_differ(options, words):
    Orders("work", "good.csv").run()

    assert words in refusal(Orders("work", **{"source": "good.csv", **options}))


def test_a_built_in_steps_arguments_count_as_part_of_its_phase():
    def pipeline(descending):
        return Pipeline(
            "work", "good.csv", [Phase("A", [sort_by("id", descending=descending)]), Phase("B")]
        )

    pipeline(False).run()

    assert "the phase 'A' changed" in refusal(pipeline(True), "B")
    assert pipeline(False).run(from_phase="B").success


@pytest.mark.parametrize(
    ("file", "words"),
    [("good.csv", "source has changed"), ("work/Double_output.csv", "been changed")],
)
def test_an_edit_that_keeps_a_files_size_is_noticed(file, words):
    Orders("work", "good.csv").run()
    Path(file).write_text(Path(file).read_text().replace("2.5", "2.6"))

    assert words in refusal(Orders("work", "good.csv"))


def test_changed_rows_or_extra_files_are_noticed():
    def pipeline(rows):
        made = Pipeline("work", rows, [Phase("A", [lookup("side", on="id")]), Phase("B")])
        made.init_source("side", "good.csv")
        return made

    full = pipeline([{"id": 1}]).run()
    assert pipeline([{"id": 1}]).run(from_phase="B").to_records() == full.to_records()
    assert "the source changed" in refusal(pipeline([{"id": 2}]), "B")
    Path("good.csv").write_text(GOOD.replace("north", "east"))
    assert "the extra source 'side' changed" in refusal(pipeline([{"id": 1}]), "B")


def test_a_value_that_cannot_be_stored_is_named():
    @row_step
    def attach(row):
        return {**row, "thing": object()}

    pipeline = Pipeline("work", "good.csv", [Phase("A", [attach]), Phase("B")])
    pipeline.run()

    assert "the column 'thing' held a value that cannot be stored (object)" in refusal(
        pipeline, "B"
    )


def test_resuming_needs_checkpoints():
    Orders("work", "good.csv", checkpoints=False).run()

    assert "no checkpoint" in refusal(Orders("work", "good.csv"))
    assert "no working directory" in refusal(Orders(source="good.csv"))

"""Row counts add up in every phase, and every rejected row is in the rejects file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from reference import POLICIES

import phaser
from phaser import PHASER_ROW_NUM, batch_step, dataframe_step, row_step


@row_step
def invert(row):
    row["k"] = f"edited {1 // int(row['n'])}"
    return row


@row_step
def drop_twos(row):
    if row["n"] in (2, "2"):
        raise phaser.DropRowException("two")
    return row


@batch_step
def report_and_leave_out(rows, context):
    for row in rows[:2]:
        context.add_dropped_row("step", row, "early")
        if row["k"] == "c":
            context.add_error("step", row, "reported twice")
    return rows[1:]


@batch_step
def blame_last(rows):
    raise phaser.DataErrorException("last", row=rows[-1] if rows else None)


@dataframe_step
def twice_over(frame: pl.LazyFrame):
    return pl.concat([frame, frame])


STEPS = [
    invert,
    drop_twos,
    report_and_leave_out,
    blame_last,
    twice_over,
    batch_step(lambda rows: [*rows[::-2], {"n": 0, "k": "new"}]),
    batch_step(lambda rows: [{**row} for row in rows]),
    dataframe_step(lambda frame: frame[frame["k"] != "a"]),
    dataframe_step(lambda frame: frame.groupby("k").first()),
    dataframe_step(lambda frame: pd.concat([frame, frame.head(1)]), pass_row_nums=False),
    phaser.check_unique("k"),
    phaser.drop_duplicate_rows("n"),
    phaser.sort_by("k", descending=True),
    phaser.filter_rows(pl.col("k") != "b"),
    phaser.filter_rows(lambda row: 2 // int(row["n"])),
    phaser.derive(m=lambda row: 1 // int(row["n"]), rows=pl.len()),
    phaser.unpivot(["n"], index="k", value_name="n"),
    phaser.pivot("k", values="k", index="n", aggregate="len"),
]
COLUMNS = [
    [],
    [phaser.IntColumn("n")],
    [phaser.IntColumn("n", max_value=2, on_error="drop_row"), phaser.Column("k", unique=True)],
]
lines = st.lists(
    st.builds("{},{}".format, st.sampled_from("01123x"), st.sampled_from("abcdef"))
    | st.sampled_from(["1,g", "2,h", "1,too,long"]),
    min_size=1,
    max_size=9,
)
phases = st.tuples(
    st.lists(st.sampled_from(STEPS), max_size=3),
    st.sampled_from(COLUMNS),
    st.sampled_from([*POLICIES, "drop_row", "warn"]),
    st.booleans(),
)


@given(lines, st.lists(phases, min_size=1, max_size=3), st.sampled_from([1, 3, 100]))
def test_every_row_is_accounted_for(lines, declared, chunk_rows):
    phases = [
        phaser.Phase(f"P{index}", steps, columns, renumber=renumber, error_policy=policy)
        for index, (steps, columns, policy, renumber) in enumerate(declared)
    ]
    lines = ["1,z", *lines]
    with TemporaryDirectory() as name:
        folder = Path(name)
        (source := folder / "in.csv").write_text("\n".join(["n,k", *lines]))
        result = phaser.Pipeline(folder, source, phases, chunk_rows=chunk_rows).run(check=False)
        files = {path.stem: by_number(path) for path in folder.glob("P*.csv")}

    entering = {
        number: dict(zip("nk", line.split(","), strict=True)) if line.count(",") == 1 else {}
        for number, line in enumerate(lines, 1)
    }
    assert result.rows_read == len(lines)
    for phase in result.phases:
        assert phase.rows_in == len(entering)
        assert (
            phase.rows_in + phase.rows_added
            == phase.rows_out + phase.rows_rejected + phase.rows_filtered
        )
        events = result.events.filter(pl.col("type") != "WARNING", phase=phase.name)
        filtered = events.filter(code="filtered")["row_num"]
        reported = set(events.filter(pl.col("code") != "filtered")["row_num"].drop_nulls())
        rejects = files.get(f"{phase.name}_rejected", {})
        assert rejects.keys() == reported
        assert len(rejects) == phase.rows_rejected
        assert filtered.n_unique() == len(filtered) <= phase.rows_filtered
        assert reported.isdisjoint(filtered)
        for number in rejects.keys() & entering.keys():
            assert entering[number].items() <= rejects[number].items()
        if phase.success:
            entering = files[f"{phase.name}_output"]
            assert len(entering) == phase.rows_out
    if result.success:
        lost = result.rows_rejected + result.rows_filtered
        assert result.rows_read + result.rows_added == result.rows_written + lost


def by_number(path):
    rows = pl.read_csv(path, infer_schema=False).fill_null("").to_dicts()
    found = {int(row.pop(PHASER_ROW_NUM)): row for row in rows}
    assert len(found) == len(rows)
    return found

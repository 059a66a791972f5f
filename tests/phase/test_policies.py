import sqlite3

import pytest
from running import apply, messages, reported, run

import phaser
from phaser import (
    ON_ERROR_COLLECT,
    ON_ERROR_DROP_ROW,
    ON_ERROR_STOP_NOW,
    ON_ERROR_WARN,
    IntColumn,
    batch_step,
    context_step,
    dataframe_step,
    row_step,
)

POLICIES = [ON_ERROR_COLLECT, ON_ERROR_DROP_ROW, ON_ERROR_WARN, ON_ERROR_STOP_NOW]
every_policy = pytest.mark.parametrize("policy", POLICIES)
ROWS = [{"n": n} for n in (1, 0, 2, 0)]


def raising(error, place):
    """Options for a phase in which the rows with a zero raise `error`."""

    def check(value):
        if not value:
            raise error
        return value

    if place == "column":
        return {"columns": IntColumn("n", fix_value_fn=check)}
    return {
        "steps": {
            "row": [row_step(lambda row: {"n": check(row["n"])})],
            "filter": [phaser.filter_rows(lambda row: check(row["n"]))],
            "derive": [phaser.derive(n=lambda row: check(row["n"]))],
            "batch": [batch_step(lambda rows: check(0))],
            "dataframe": [dataframe_step(lambda frame: check(0))],
            "context": [context_step(lambda context: check(0))],
        }[place]
    }


def outcome(error, place, policy):
    """The result, and the numbers of the rows that a later step saw."""
    seen, options = [], raising(error, place)
    later = batch_step(lambda rows: seen.extend(row.row_num for row in rows) or rows)
    return run(ROWS, *options.pop("steps", ()), later, policy=policy, **options), seen


ROW_PLACES = ["column", "row", "filter", "derive"]
TABLE_PLACES = ["batch", "dataframe", "context"]


@pytest.mark.parametrize("place", ROW_PLACES)
@pytest.mark.parametrize("kind", [phaser.DataErrorException, Exception, KeyError])
@pytest.mark.parametrize(
    ("policy", "events", "later", "success"),
    [
        (None, [("ERROR", 2), ("ERROR", 4)], [1, 3], False),
        (ON_ERROR_DROP_ROW, [("DROPPED_ROW", 2), ("DROPPED_ROW", 4)], [1, 3], True),
        (ON_ERROR_WARN, [("WARNING", 2), ("WARNING", 4)], [1, 2, 3, 4], True),
        (ON_ERROR_STOP_NOW, [("ERROR", 2)], [], False),
    ],
)
def test_what_each_policy_does_with_a_bad_row(place, kind, policy, events, later, success):
    result, seen = outcome(kind("zero"), place, policy)
    assert (reported(result, "type", "row_num"), seen, result.success) == (events, later, success)
    assert "zero" in messages(result)[0]


@every_policy
@pytest.mark.parametrize("place", ROW_PLACES)
@pytest.mark.parametrize(
    ("kind", "later"), [(phaser.DropRowException, [1, 3]), (phaser.WarningException, [1, 2, 3, 4])]
)
def test_two_exceptions_carry_their_own_policy(policy, place, kind, later):
    result, seen = outcome(kind("zero"), place, policy)
    assert (result.success, seen) == (True, later)


@pytest.mark.parametrize(
    ("column", "phase", "expected"),
    [("warn", "drop_row", "WARNING"), (None, "drop_row", "DROPPED_ROW"), (None, None, "ERROR")],
)
@pytest.mark.parametrize("pipeline", [ON_ERROR_STOP_NOW, "ON_ERROR_COLLECT"])
def test_the_most_specific_policy_wins(column, phase, pipeline, expected):
    only = phaser.Phase(columns=IntColumn("n", max_value=1, on_error=column), error_policy=phase)
    result = phaser.Pipeline(source=ROWS, phases=[only], error_policy=pipeline).run(check=False)
    assert reported(result, "type") == [(expected,)]


def test_an_exception_beats_the_columns_policy():
    options = raising(phaser.WarningException("zero"), "column")
    options["columns"].on_error = ON_ERROR_STOP_NOW
    assert run(ROWS, **options).rows_written == 4


@pytest.mark.parametrize(
    "kind", [phaser.DataErrorException, phaser.DropRowException, phaser.WarningException]
)
def test_data_exceptions_have_a_message(kind):
    assert issubclass(kind, phaser.DataException)
    assert kind("why").message == str(kind("why")) == "why"


@pytest.mark.parametrize("policy", [ON_ERROR_DROP_ROW, ON_ERROR_WARN])
@pytest.mark.parametrize("place", ROW_PLACES + TABLE_PLACES)
@pytest.mark.parametrize(
    "kind",
    [
        *(phaser.PhaserError, OSError, TimeoutError, MemoryError, ImportError, NameError),
        *(sqlite3.OperationalError, sqlite3.ProgrammingError, KeyboardInterrupt),
    ],
)
def test_faults_stop_the_run_with_their_traceback(policy, place, kind):
    with pytest.raises(kind) as raised:
        outcome(kind("down"), place, policy)
    assert raised.traceback[-1].name == "check"


def test_an_outage_in_a_group_of_exceptions_is_still_a_fault():
    with pytest.raises(ExceptionGroup):
        outcome(ExceptionGroup("tasks", [ValueError(), ConnectionError()]), "row", "drop_row")


@pytest.mark.parametrize("kind", [sqlite3.IntegrityError, sqlite3.DataError])
def test_database_errors_about_the_row_follow_the_policy(kind):
    assert outcome(kind("taken"), "row", ON_ERROR_DROP_ROW)[1] == [1, 3]


@every_policy
@pytest.mark.parametrize("place", TABLE_PLACES)
@pytest.mark.parametrize("kind", [ValueError, phaser.DropRowException, phaser.WarningException])
def test_a_failure_of_a_whole_batch_cannot_be_dropped(policy, place, kind):
    result, seen = outcome(kind("no"), place, policy)
    warned = kind is phaser.WarningException or (kind is ValueError and policy == ON_ERROR_WARN)
    assert reported(result, "type") == [("WARNING" if warned else "ERROR",)]
    assert (result.success, len(seen)) == (warned, 4 * warned)


def test_under_warn_an_uncast_cell_is_null_with_its_text_in_the_event():
    result = apply(IntColumn("n"), ["many"])
    assert (result.to_records(), reported(result, "value")) == ([{"n": None}], [("many",)])


def test_stop_now_reports_the_first_bad_row_whichever_column_it_is_in():
    rows = [{"a": 1, "b": "x"}, {"a": "x", "b": 1}]
    result = run(rows, columns=[IntColumn("a"), IntColumn("b")], policy=ON_ERROR_STOP_NOW)
    assert reported(result, "row_num", "column") == [(1, "b")]


@pytest.mark.parametrize("before", [[], [batch_step(lambda rows: [{**row} for row in rows])]])
def test_a_phase_that_rejects_every_row_fails(before):
    result = run(ROWS, *before, row_step(lambda row: row["nothing"]), policy=ON_ERROR_DROP_ROW)
    assert reported(result)[-1] == ("ERROR", None, "all_rejected")


@pytest.mark.parametrize("place", ["column", "row"])
@pytest.mark.parametrize(("limit", "success"), [(2, 1), (1, 0), (0, 0), (0.5, 1), (0.49, 0)])
def test_max_rejected(place, limit, success):
    options = raising(ValueError(), place)
    result = run(ROWS, *options.pop("steps", ()), policy="drop_row", max_rejected=limit, **options)
    assert result.success == success
    assert success or "2 of 4 rows were rejected" in messages(result)[-1]


def test_side_effects_do_not_run_past_max_rejected():
    send = row_step(side_effect=True)(lambda row: pytest.fail("sent"))
    column = IntColumn("n", min_value=1)
    assert not run(ROWS, send, columns=column, policy="drop_row", max_rejected=1).success


def test_a_header_with_no_rows_succeeds_and_writes_a_header(tmp_path):
    (source := tmp_path / "in.csv").write_text("n,note\n")
    add = row_step(lambda row: {**row, "k": 1})
    steps = [add, phaser.sort_by("k"), dataframe_step(lambda frame: frame.sort_values("k"))]
    phases = [phaser.Phase("A", steps, IntColumn("n")), phaser.Phase("B", columns=IntColumn("k"))]
    phaser.Pipeline(source=source, phases=phases, output=tmp_path / "out.csv").run()
    assert (tmp_path / "out.csv").read_text().split() == ["n,note,k"]

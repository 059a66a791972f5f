import sqlite3
import threading
from contextlib import closing

import pytest
from running import apply, messages, reported, run, values

import phaser
from phaser import Column, FloatColumn, IntColumn

HOOKS = ["cast", "fix_value", "check_value"]


def spying(hook, seen, **attributes):
    def spy(self, value):
        seen.append(value)
        return getattr(IntColumn, hook)(self, value)

    return type("Spy", (IntColumn,), {hook: spy, **attributes})


class Kilos(FloatColumn):
    def cast(self, value):
        return super().cast(value.removesuffix(" kg"))


class Even(IntColumn):
    def check_value(self, value):
        super().check_value(value)
        if value % 2:
            raise self.use_exception("odd")


class Known(IntColumn):
    def check_values(self, values):
        self.asked = values
        return {value: f"no account {value}" for value in values if value > 2}


def test_a_cast_that_calls_super_gets_the_convention_of_the_whole_column():
    assert values(Kilos("v"), ["1,250 kg", "2,5 kg"], chunk_rows=1) == [1.25, 2.5]


def test_an_ambiguous_cell_stops_a_custom_cast_too():
    result = apply(Kilos("v"), ["1,250 kg", "2,5 kg", "2.5 kg"])
    assert reported(result) == [("ERROR", None, "ambiguous")]


def test_a_check_that_calls_super_keeps_the_rules_and_their_codes():
    result = apply(Even("v", min_value=0), ["2", "3", "-2", "x"])
    assert reported(result, "code") == [("check_value",), ("min_value",), ("cast",)]
    assert messages(result)[0] == "v: found '3'; odd"


def test_super_judges_the_value_that_it_is_given():
    class Magnitude(IntColumn):
        def check_value(self, value):
            super().check_value(abs(value))

    assert reported(apply(Magnitude("v", max_value=5), ["-5", "-6"]), "row_num") == [(2,)]


def test_a_fix_that_calls_super_keeps_default_and_fixers():
    class Doubled(IntColumn):
        def fix_value(self, value):
            return super().fix_value(value) * 2

    assert values(Doubled("v", default=-1, fix_value_fn="abs"), ["", "-2"]) == [2, 4]


@pytest.mark.parametrize(
    ("on_error", "kind"), [(None, "ERROR"), ("drop_row", "DROPPED_ROW"), ("warn", "WARNING")]
)
def test_use_exception_follows_on_error(on_error, kind):
    result = apply(Even("v", on_error=on_error), ["2", "3"], policy=None)
    assert reported(result, "type") == [(kind,)]


@pytest.mark.parametrize("hook", HOOKS)
def test_hooks_get_each_cell_in_order_but_not_rows_that_have_failed(hook):
    seen = []
    rows = [{"a": a, "b": b} for a, b in [(1, 5), ("x", 6), (1, 5), (-1, 4)]]
    first = IntColumn("a", on_error="drop_row")
    run(rows, columns=[first, spying(hook, seen)("b")], chunk_rows=2)
    assert seen == [5, 5, 4]


@pytest.mark.parametrize("hook", HOOKS)
def test_cache_calls_a_hook_once_per_distinct_value(hook):
    seen = []
    column = spying(hook, seen, cache=True)("v", max_value=1)
    result = apply(column, [1, 2, 1, 2], chunk_rows=1)
    assert (seen, reported(result, "row_num")) == ([1, 2], [(2,), (4,)])


def test_cache_tells_equal_values_of_different_types_apart():
    class Spelt(Column):
        cache = True

        def cast(self, value):
            return repr(value)

    assert values(Spelt("v"), [1, True, 1.0, [1], [1]]) == ["1", "True", "1.0", "[1]", "[1]"]


def test_check_values_gets_the_distinct_good_values_at_once():
    column = Known("v", max_value=5)
    result = apply(column, ["3", "1", "", "x", "03", "9"], chunk_rows=2)
    assert column.asked == [3, 1]
    assert reported(result, "row_num", "code") == [
        (1, "check_values"),
        (4, "cast"),
        (5, "check_values"),
        (6, "max_value"),
    ]
    assert "no account 3" in messages(result)[0]


def test_check_values_that_raises_fails_the_phase_and_a_wrong_result_is_a_fault():
    column = Known("v")
    column.check_values = lambda values: 1 / 0
    assert reported(apply(column, ["1"], policy="drop_row")) == [("ERROR", None, "check_values")]
    column.check_values = lambda values: values
    with pytest.raises(phaser.PhaserError, match="Return a dict"):
        apply(column, ["1"])


def test_check_and_cast_value_applies_one_column_to_one_dict():
    row = {"N": " 2 ", "z": "1"}
    assert list(Known("n").check_and_cast_value(row).items()) == [("n", 2), ("z", "1")]
    assert row["N"] == " 2 "
    assert Known("n", required=False).check_and_cast_value({}) == {"n": None}


@pytest.mark.parametrize(
    ("row", "message"),
    [({"n": "x"}, "whole number"), ({"n": "3"}, "no account"), ({}, "no column")],
)
def test_check_and_cast_value_raises_for_bad_data(row, message):
    with pytest.raises(phaser.DataErrorException, match=message):
        Known("n").check_and_cast_value(row)


def test_a_column_without_hooks_never_casts_clean_cells_in_python(monkeypatch):
    column = IntColumn("v", min_value=0)
    monkeypatch.setattr(IntColumn, "_parse", None)
    assert values(column, ["1", "2"]) == [1, 2]


def test_hooks_stay_on_the_callers_thread_when_other_columns_use_threads():
    threads = set()
    spy = IntColumn("c", fix_value_fn=lambda value: threads.add(threading.get_ident()) or value)
    rows = [{"a": "1", "b": "x" if n == 7 else "2", "c": "3"} for n in range(1, 20_002)]
    result = run(rows, columns=[IntColumn("a"), IntColumn("b"), spy])
    assert (threads, reported(result)) == ({threading.get_ident()}, [("ERROR", 7, "cast")])


@pytest.mark.parametrize("outage", ["DROP TABLE accounts", "BEGIN EXCLUSIVE", "close"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_database_outage_stops_the_run_even_under_drop_row(tmp_path, outage, wrapped):
    class Account(IntColumn):
        def check_value(self, value):
            if value == 3:
                reader.close() if outage == "close" else admin.execute(outage)
            try:
                found = reader.execute("SELECT 1 FROM accounts WHERE id = ?", [value]).fetchall()
            except sqlite3.Error as error:
                if wrapped:
                    raise self.use_exception("no account") from error
                raise
            if not found:
                raise Exception("no account")

    def pipeline(ids):
        phase = phaser.Phase(columns=Account("id", on_error=phaser.ON_ERROR_DROP_ROW))
        return phaser.Pipeline(source=[{"id": n} for n in ids], phases=[phase], output=output)

    output, path = tmp_path / "out.csv", tmp_path / "bank.db"
    with closing(sqlite3.connect(path)) as admin, closing(sqlite3.connect(path, 0)) as reader:
        admin.executescript("CREATE TABLE accounts(id); INSERT INTO accounts VALUES (1), (3)")
        assert pipeline([1, 2]).run().rows_rejected == 1
        output.unlink()
        with pytest.raises(phaser.DropRowException if wrapped else sqlite3.Error) as raised:
            pipeline([1, 2, 3]).run(check=False)
    assert raised.value.__notes__ == ["In check_value of column 'id'."]
    assert not output.exists()

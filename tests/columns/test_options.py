"""The options that every column type takes."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

import pytest
from running import apply, loaded, messages, reported, rows_after, run, values

import phaser
from phaser import BooleanColumn, Column, IntColumn


class Case(NamedTuple):
    kind: type
    text: str
    value: Any
    other: str


TEXT = Case(Column, "x", "x", "y")
TYPED = [
    Case(IntColumn, "1", 1, "2"),
    Case(phaser.FloatColumn, "1.5", 1.5, "2"),
    Case(phaser.DecimalColumn, "1.5", Decimal("1.5"), "2"),
    Case(BooleanColumn, "yes", True, "no"),
    Case(phaser.DateColumn, "2024-01-31", date(2024, 1, 31), "2024-02-01"),
    Case(phaser.DateTimeColumn, "2024-01-31 10:00", datetime(2024, 1, 31, 10), "2024-02-01"),
]
typed = pytest.mark.parametrize("case", TYPED, ids=lambda case: case.kind.__name__)
every = pytest.mark.parametrize("case", [TEXT, *TYPED], ids=lambda case: case.kind.__name__)
MISSING = [None, float("nan"), "", "  "]
NULL_WORDS = ["NULL", "None", "NaN", "NA", "N/A", "#N/A"]


@every
def test_one_instance_serves_in_several_phases(case):
    column = case.kind("v")
    phases = [phaser.Phase(name, columns=column) for name in "AB"]
    result = phaser.Pipeline(source=[{"v": f" {case.text} "}], phases=phases).run()
    assert repr(result.to_records()) == repr([{"v": case.value}])


@every
def test_shared_options_keep_their_positions(case):
    column = case.kind("v", False, False, True, case.text, None, "w", [case.text], True, "warn")
    result = run([{"w": ""}, {"w": case.other}], columns=column)
    assert result.to_records()[0] == {"v": case.value}
    assert reported(result) == [("WARNING", 2, "allowed_values")]


@every
@pytest.mark.parametrize("option", ["null", "blank"])
def test_null_and_blank_refuse_every_kind_of_missing(case, option):
    result = apply(case.kind("v", **{option: False}), [*MISSING, case.text])
    assert reported(result, "row_num", "code") == [(number, option) for number in (1, 2, 3, 4)]


@every
def test_other_rules_do_not_judge_missing_values(case):
    column = case.kind("v", allowed_values=[case.text], pattern="z", min_length=50, unique=True)
    assert not any(values(column, MISSING * 2))


@typed
def test_null_words_and_empty_cells_are_none_in_typed_columns(case):
    assert set(values(case.kind("v"), ["", *NULL_WORDS])) == {None}


def test_null_words_and_empty_cells_are_text_in_text_columns(tmp_path):
    assert values(Column("v", null=False), NULL_WORDS) == NULL_WORDS
    (source := tmp_path / "in.csv").write_text('a,b,c\n,"",\nx,y,1\n')
    columns = [Column("a"), Column("b"), IntColumn("c")]
    assert rows_after(source, columns=columns)[0] == {"a": "", "b": "", "c": None}


@every
def test_null_values_replaces_the_list(case):
    column = case.kind("v", null_values=["-", -999])
    assert values(column, ["-", " - ", "-999"]) == values(column, [-999] * 3) == [None] * 3
    assert messages(apply(column, ["NULL"])) or column.cast("NULL") == "NULL"


@every
def test_default_fills_missing_cells(case):
    assert values(case.kind("v", default=case.text, null=False), MISSING) == [case.value] * 4


@typed
def test_default_does_not_hide_a_bad_cell(case):
    result = apply(case.kind("v", default=case.text), ["?"])
    assert (reported(result), result.to_records()) == ([("WARNING", 1, "cast")], [{"v": None}])


@pytest.mark.parametrize("default", [0, False])
def test_a_false_default_counts(default):
    assert repr(values(Column("v", default=default), ["", "x"])) == repr([default, "x"])


@every
def test_unique_reports_later_copies_by_value(case):
    result = apply(case.kind("v", unique=True), [case.text, case.other, f" {case.text}"])
    assert reported(result) == [("WARNING", 3, "unique")]


def test_unique_ignores_rows_that_another_column_rejects():
    rows = [{"id": "a", "n": "x"}, {"id": "a", "n": "1"}]
    columns = [Column("id", unique=True), IntColumn("n")]
    assert rows_after(rows, columns=columns, policy="drop_row") == [{"id": "a", "n": 1}]


@every
def test_an_absent_optional_column_is_missing_in_every_row(case):
    def row_after(**options):
        return rows_after([{"a": 1}], columns=case.kind("v", required=False, **options))[0]

    assert row_after() == {"a": 1, "v": None}
    assert row_after(default=case.text) == {"a": 1, "v": case.value}
    result = run([{"a": 1}], columns=case.kind("v", required=False, null=False))
    assert reported(result) == [("ERROR", 1, "null")]


@every
@pytest.mark.parametrize("name", ["*", "^a$", "at", "value", "text"])
def test_any_header_can_be_declared(case, name):
    rows = [{name: cell, "a": "1"} for cell in (case.text, "", case.other)]
    column = case.kind(name, default=case.text, allowed_values=case.text)
    assert rows_after(rows, columns=column, policy="drop_row") == [{name: case.value, "a": "1"}] * 2


@pytest.mark.parametrize(
    ("options", "good", "bad", "code"),
    [
        ({"pattern": "^[a-z]+$"}, "abc", "ab1", "pattern"),
        ({"pattern": re.compile("^a", re.IGNORECASE)}, "Ab", "ba", "pattern"),
        ({"min_length": 2}, "éé", "é", "min_length"),
        ({"max_length": 2}, "éé", "abc", "max_length"),
        ({"allowed_values": "abc"}, "abc", "a", "allowed_values"),
        ({"allowed_values": {"a", "b"}}, "a", "A", "allowed_values"),
        ({"strip": False, "blank": False}, " a", " ", "blank"),
    ],
)
def test_text_rules(options, good, bad, code):
    result = apply(Column("v", **options), [good, bad])
    assert reported(result, "row_num", "value", "code") == [(2, bad, code)]
    assert result.to_records() == [{"v": good}, {"v": bad}]


def test_a_cell_reports_its_first_broken_rule_and_a_row_all_its_cells():
    columns = [Column("a", allowed_values=["ok"], max_length=2), IntColumn("b", null=False)]
    result = run([{"a": "long", "b": "x"}], columns=columns)
    assert reported(result, "column", "code") == [("a", "allowed_values"), ("b", "cast")]
    assert result.rows_rejected == 1


def test_a_bad_cell_names_its_line_column_value_and_rule(tmp_path):
    (source := tmp_path / "in.csv").write_text('note,n\n"two\nlines",1\nx,-4\n')
    result = run(source, columns=IntColumn("n", min_value=0))
    fields = ("row_num", "line", "column", "value", "code")
    assert reported(result, *fields) == [(2, 4, "n", "-4", "min_value")]


def test_columns_rename_then_cast_then_fill_then_fix_then_check():
    column = IntColumn("n", rename="count", default=-3, fix_value_fn="abs", min_value=3)
    assert rows_after([{"count": ""}, {"count": "-4"}], columns=column) == [{"n": 3}, {"n": 4}]


@pytest.mark.parametrize(
    "header", ["first name", "FIRST_NAME", " First  Name ", "given", "Fore_name"]
)
def test_headers_and_aliases_match_loosely(header):
    column = Column("first_name", rename=["Given", "fore name"])
    [row] = rows_after([{"a": 1, header: "x", "z": 2}], columns=column)
    assert list(row) == ["a", "first_name", "z"]


@pytest.mark.parametrize("second", ["NAME", "alias"])
def test_two_headers_for_one_column_are_an_error(second):
    result = run([{"name": 1, second: 2}], columns=Column("name", rename="alias"), policy="warn")
    assert reported(result) == [("ERROR", None, "duplicate_column")]
    assert f"'name', '{second}'" in messages(result)[0]


def test_two_columns_for_one_header_are_refused():
    with pytest.raises(phaser.PhaserError, match="Declare it once"):
        phaser.Phase(columns=[Column("a"), Column("b", rename="A")])


@pytest.mark.parametrize("policy", ["collect", "drop_row", "warn", "stop_now"])
def test_a_missing_required_header_fails_under_every_policy(policy):
    result = run([{"id": 1, "amuont": 2}], columns=Column("amount"), policy=policy)
    assert not result.success
    assert "The nearest is 'amuont'. The headers found are 'id', 'amuont'" in messages(result)[0]


def test_undeclared_columns_pass_untouched_and_in_order():
    [row] = rows_after([{"z": "007", "n": "1", "a": " NULL "}], columns=IntColumn("n"))
    assert list(row.items()) == [("z", "007"), ("n", 1), ("a", " NULL ")]


def test_an_unsaved_column_lasts_until_the_phase_ends():
    copy = phaser.row_step(lambda row: {**row, "b": row["a"]})
    phase = loaded([{"a": "1"}], copy, columns=IntColumn("a", save=False))
    assert (phase.run(), phase.headers) == ([{"b": 1}], ["b"])


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        (Column("v", fix_value_fn="upper"), "a", "A"),
        (Column("v", fix_value_fn=["title", lambda text: text + "!", "len"]), "ab", 3),
        (IntColumn("v", fix_value_fn="abs"), "-2", 2),
        (IntColumn("v", fix_value_fn=lambda number: number / 4), "1", 0.25),
        (phaser.DateColumn("v", fix_value_fn="year"), "2024-01-31", 2024),
        (Column("v", fix_value_fn=[lambda _: None, "upper"]), "a", None),
        (Column("v", fix_value_fn="len"), "') or 1/0 or ('", 15),
    ],
)
def test_fixers_skip_none(column, cell, expected):
    assert values(column, [cell, None]) == [expected, None]


def test_a_fixer_that_raises_makes_a_bad_cell():
    result = apply(IntColumn("v", fix_value_fn=lambda number: 1 // number), ["1", "0"])
    assert reported(result) == [("WARNING", 2, "fix_value")]
    assert "ZeroDivisionError" in messages(result)[0]


@pytest.mark.parametrize("fixer", ["eval", "exec", "open", "upper()", "uper", 5])
def test_unusable_fixers_are_faults(fixer):
    with pytest.raises(phaser.PhaserError, match="as fix_value_fn"):
        apply(Column("v", fix_value_fn=fixer), ["1"])


@pytest.mark.parametrize(
    "options",
    [
        {"name": " "},
        {"on_error": "ignore"},
        {"min_length": 3, "max_length": 2},
        {"pattern": "("},
        {"blank": "N/A"},
    ],
)
def test_bad_declarations_are_refused(options):
    with pytest.raises(phaser.PhaserError):
        Column(**{"name": "v", **options})


def test_boolean_words_in_any_case():
    assert values(BooleanColumn("v"), ["t", "TRUE", "1", "Yes", "y", 1, 1.0]) == [True] * 7
    assert values(BooleanColumn("v"), ["F", "false", "0", "NO", "n", 0, 0.0]) == [False] * 7
    assert len(messages(apply(BooleanColumn("v"), ["maybe", "2", 2]))) == 3


def test_own_boolean_words_replace_the_usual_ones():
    column = BooleanColumn("v", true_values="ja", false_values=["nei", "N/A", ""])
    cells = ["JA", "Nei", "n/a", "", None, "NaN"]
    assert values(column, cells) == [True, False, False, False, None, None]
    assert "true (ja)" in messages(apply(column, ["yes"]))[0]
    with pytest.raises(phaser.PhaserError, match="both true and false"):
        BooleanColumn("v", true_values="x", false_values="X")

import polars as pl

from phaser import Actions, Contract, IntColumn, Step
from phaser.contracts.casting import typed_columns
from phaser.contracts.in_table import check_steps
from phaser.table import Origin, Table
from phaser.table.values import ABSENT, objects

POSITIVE = {"columns": "x", "value": 0}
# In two chunks, and numbered 4, 3, 1 as after a filter and a sort.
TABLE = Table.of(pl.DataFrame({"x": [5, 0, -1, 5], "g": ["", "z", "a", ""]}), Origin(chunk_rows=2))
TABLE = TABLE.with_frame(TABLE.frame()[[3, 2, 0]])


def findings(*steps, table=TABLE, **options):
    return check_steps(Contract("c", steps=steps, **options), table)


def events(found):
    return pl.concat(found.events)


def test_an_event_for_each_failing_row_and_step():
    found = findings(
        Step("col_vals_gt", **POSITIVE),
        Step("rows_distinct", columns_subset=["x", "g"]),
        Step("rows_complete", segments=("x", 5), active=False),
    )
    repeat = "x, g: found '5, '; expected a key that no other row has"
    assert events(found).rows() == [
        (4, "x, g", "5, ", "rows_distinct", repeat),
        (3, "x", "-1", "col_vals_gt", "x: found '-1'; expected more than 0"),
        (1, "x, g", "5, ", "rows_distinct", repeat),
    ]
    assert found.table_failures == [] and found.validation.n_failed() == {1: 1, 2: 2, 3: None}


def test_empty_text_is_null_and_the_null_column_is_named():
    step = Step("rows_complete")
    assert events(findings(step)).select("row_num", "message").rows() == [
        (number, "g: found no value; expected a row without nulls") for number in (4, 1)
    ]
    clean = check_steps(Contract("c", steps=[step]), TABLE, empty_is_null=False)
    assert not list(clean.events)


def test_row_numbers_are_hidden():
    found = findings(
        Step("col_count_match", count=2, pre=lambda table: table),
        Step("rows_distinct"),
        Step("col_vals_expr", expr=lambda table: table.width == 2),
        schema={"x": "Int64", "g": "String"},
    )
    assert found.table_failures == []
    assert events(found).select("row_num", "column").rows() == [(4, None), (1, None)]


def test_table_failures():
    found = findings(
        Step("row_count_match", count=9),
        Step("col_vals_null", columns="gone"),
        Step("col_vals_lt", **POSITIVE, pre=lambda table: table.select("x").sum()),
        schema={"x": "String", "g": None},
    )
    assert [(code, column) for code, column, _ in found.table_failures] == [
        ("col_schema_match", None),
        ("row_count_match", None),
        ("unevaluated", "gone"),
        ("col_vals_lt", "x"),
    ]
    assert found.table_failures[0].message.endswith("The column 'x' is Int64, not String.")
    assert not list(found.events)


def test_pre_keeps_row_numbers_and_shows_the_judged_value():
    def pre(table):
        return table.sort("x").with_columns(pl.col("x") * 10)

    found = findings(Step("col_vals_gt", **POSITIVE, pre=pre, segments="g"))
    assert events(found).select("row_num", "value").rows() == [(3, "-10")]


def test_objects():
    table = Table.of(pl.DataFrame([objects("x", [1, "a", ABSENT, "", -0.5])]))
    found = findings(
        Step("col_vals_gt", **POSITIVE, na_pass=True),
        Step("rows_distinct"),
        Step("col_vals_not_null", columns="x", pre=lambda table: table.tail(2)),
        table=table,
    )
    assert events(found).select("row_num", "code").rows() == [
        *[(2, "col_vals_gt"), (3, "rows_distinct"), (4, "rows_distinct")],
        *[(4, "col_vals_not_null"), (5, "col_vals_gt")],
    ]


def test_actions_fire_but_columns_and_quality_are_left_out(capsys):
    found = findings(
        Step("col_vals_gt", **POSITIVE, thresholds=1, actions=Actions("fired")),
        columns=[IntColumn("gone")],
        quality=[{"name": "none", "rule": "row_count"}],
    )
    assert capsys.readouterr().out == "fired\n"
    assert (len(found.validation.steps), found.validation.quality_report) == (1, None)


def test_typed_columns():
    own = IntColumn("ref", rename="Ref No")
    schema = {"ref": "Int64", "day": "Date", "n": "Int64", "text": "String", "gone": "Int64"}
    frame = pl.DataFrame({"Ref No": ["1"], "day": ["x"], "n": [1], "text": ["1"], "other": ["1"]})
    columns = typed_columns(Contract("c", columns=[own], schema=schema), Table.of(frame))
    assert columns[0] is own and repr(columns[1:]) == "[DateColumn('day')]"

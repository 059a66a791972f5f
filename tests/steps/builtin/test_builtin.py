from datetime import date
from decimal import Decimal

import polars as pl
import pytest
from running import loaded, messages, numbers_after, reported, rows_after, run

import phaser
from phaser import (
    check_unique,
    derive,
    drop_columns,
    drop_duplicate_rows,
    filter_rows,
    flatten_all,
    flatten_column,
    lookup,
    pivot,
    select_columns,
    sort_by,
    unpivot,
)


def column_of(*cells, name="v"):
    return [{name: cell} for cell in cells]


def every_step(key, other):
    return {
        "check_unique": check_unique([key, other]),
        "drop_duplicate_rows": drop_duplicate_rows(),
        "sort_by": sort_by([key, other]),
        "filter expression": filter_rows(pl.col("id") > 1),
        "filter function": filter_rows(lambda row: row[key]),
        "derive": derive(**{key: pl.col("id") + 1, "f": lambda row: row[other]}),
        "select_columns": select_columns(other, key),
        "drop_columns": drop_columns(key),
        "lookup": lookup("side", on=key),
        "pivot": pivot("id", values=other, index=key),
        "pivot aggregate": pivot(key, values=other, aggregate="first"),
        "unpivot": unpivot([other, "id"], index=key),
        "flatten_column": flatten_column(key),
        "flatten_all": flatten_all,
    }


STEPS = list(every_step("k", "v"))
SIDE = [phaser.ExtraMapping("side", {1: "one", "x": "ex"})]
CELLS = {
    "ints": [2, None, 1],
    "nulls": [None, None, None],
    "mixed numbers": [2**70, 1.5, Decimal(1)],
    "lists": [[2], None, [1, 1]],
    "dates": [date(2024, 1, 2), None, date(2024, 1, 1)],
    "bools": [True, None, False],
}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("cells", CELLS)
def test_odd_headers_and_chunk_sizes_change_nothing(step, cells):
    def outcome(key, other, chunk_rows):
        rows = [{"id": n, key: cell, other: cell} for n, cell in enumerate(CELLS[cells])]
        steps = every_step(key, other)
        return rows_after(rows, steps[step], extra_sources=SIDE, chunk_rows=chunk_rows)

    plain = repr(outcome("k", "v", 9))
    for key, other in (("*", "^id$"), ("^id$", "*")):
        assert repr(outcome(key, other, 1)) == plain.replace("'k'", repr(key)).replace(
            "'v'", repr(other)
        )


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("typed", [True, False])
def test_an_empty_table(step, typed):
    source = pl.DataFrame(schema={"id": pl.Int64, "k": pl.String, "v": pl.Date}) if typed else []
    assert rows_after(source, every_step("k", "v")[step], extra_sources=SIDE) == []


@pytest.mark.parametrize(
    "step",
    [
        check_unique("nmae"),
        drop_duplicate_rows("nmae"),
        sort_by("nmae"),
        filter_rows(pl.col("nmae") > 1),
        derive(x=pl.col("nmae")),
        select_columns("nmae"),
        drop_columns("nmae"),
        pivot("nmae", values="name"),
        unpivot("nmae"),
        flatten_column("nmae"),
    ],
    ids=repr,
)
def test_a_missing_column_fails_the_phase_and_names_the_nearest(step):
    result = run([{"name": 1}], step, policy="warn")
    assert reported(result) == [("ERROR", None, "missing_column")]
    assert "The nearest is 'name'" in messages(result)[0]


@pytest.mark.parametrize(
    "declare",
    [
        lambda: check_unique([]),
        lambda: drop_duplicate_rows(keep="any"),
        lambda: sort_by(5),
        lambda: sort_by("a", descending=[True, False]),
        lambda: filter_rows("a > 1"),
        derive,
        select_columns,
        lambda: pivot("a", values="b", aggregate="mode"),
        lambda: pivot(["a", "b"], values="c"),
        lambda: flatten_column(["a", "b"]),
        unpivot,
    ],
)
def test_bad_arguments_are_refused_at_once(declare):
    with pytest.raises(phaser.PhaserError):
        declare()


@pytest.mark.parametrize(
    ("options", "cells", "copies"),
    [
        ({}, ["a", " a", "A"], [2]),
        ({"strip": False}, ["a", " a", "a"], [3]),
        ({"ignore_case": True}, ["a", "b", "A"], [3]),
        ({}, [None, None, "", ""], []),
        ({}, [1, "1", 1.0, [1], [1]], [3, 5]),
    ],
)
def test_check_unique_rejects_later_copies(options, cells, copies):
    result = run(column_of(*cells), check_unique("v", **options), policy="drop_row", chunk_rows=2)
    assert reported(result) == [("DROPPED_ROW", number, "unique") for number in copies]
    assert result.rows_written == len(cells) - len(copies)


def test_check_unique_takes_several_columns_and_names_the_value_and_rows():
    rows = [{"a": 1, "b": "x"}, {"a": 1, "b": "y"}, {"a": 1, "b": "x"}]
    with pytest.raises(phaser.DataErrorException, match="'1, x'; row 3 repeats row 1"):
        check_unique([phaser.Column("a"), "B"])(rows)


@pytest.mark.parametrize(
    ("step", "numbers"),
    [
        (drop_duplicate_rows(), [2, 3, 5]),
        (drop_duplicate_rows(keep="first"), [1, 2, 4]),
        (drop_duplicate_rows("a"), [3, 5]),
        (drop_duplicate_rows(["a"], keep="first"), [1, 4]),
    ],
)
def test_drop_duplicate_rows(step, numbers):
    rows = [{"a": a, "b": b} for a, b in [(1, "x"), (1, [2]), (1, "x"), (None, 0), (None, 0)]]
    assert numbers_after(rows, step) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        [2, None, 1, 2],
        ["b", "", "a", "b"],
        [2.0, float("nan"), 1.0, 2.0],
        [2**70, None, Decimal(1), 2.0**70],
    ],
)
def test_sort_by_is_stable_with_missing_values_last(cells):
    assert numbers_after(column_of(*cells), sort_by("v")) == [3, 1, 4, 2]
    assert numbers_after(column_of(*cells), sort_by("v", descending=True)) == [1, 4, 3, 2]


def test_sort_by_several_columns():
    rows = [{"a": a, "b": b} for a, b in [(2, 1), (1, 1), (1, 2)]]
    assert numbers_after(rows, sort_by(["a", "b"])) == [2, 3, 1]
    assert numbers_after(rows, sort_by(["a", "b"], descending=[False, True])) == [3, 2, 1]


def test_values_with_no_order_fail_the_phase():
    assert reported(run(column_of(1, "a"), sort_by("v"))) == [("ERROR", None, "unsortable")]


@pytest.mark.parametrize(
    "condition", [pl.col("v") > pl.col("v").mean(), lambda row: row["v"] and row["v"] > 2]
)
def test_filter_rows_logs_what_it_leaves_out(condition):
    result = run(column_of(1, None, 3), filter_rows(condition), chunk_rows=1)
    assert reported(result) == [("DROPPED_ROW", 1, "filtered"), ("DROPPED_ROW", 2, "filtered")]
    assert (result.to_records(), result.rows_filtered, result.rows_rejected) == ([{"v": 3}], 2, 0)


def test_filtering_out_every_row_is_no_failure():
    assert rows_after(column_of(1), filter_rows(pl.lit(False))) == []


@pytest.mark.parametrize("step", [filter_rows(pl.col("v")), derive(w=pl.col("v") * 2)])
def test_an_expression_that_does_not_suit_the_type_fails_the_phase(step):
    assert reported(run(column_of("1"), step)) == [("ERROR", None, "expression")]


def test_derive_takes_expressions_functions_and_values_in_order():
    step = derive(v=pl.col("v") / pl.col("v").sum(), f=lambda row: row["v"] * 4, c="v", n=None)
    assert rows_after(column_of(1, 3), step, chunk_rows=1) == [
        {"v": 0.25, "f": 1.0, "c": "v", "n": None},
        {"v": 0.75, "f": 3.0, "c": "v", "n": None},
    ]


@pytest.mark.parametrize("value", [2**130, {"a": 1}, [1, "x"], range(2), Decimal("1.50")])
def test_derive_stores_any_value(value):
    assert repr(derive(c=value)(column_of(1))) == repr([{"v": 1, "c": value}])


def test_expressions_see_row_numbers_only_if_they_name_them():
    step = derive(total=pl.sum_horizontal(pl.all()), number=pl.col(phaser.PHASER_ROW_NUM))
    assert step([{"a": 10, "b": 20}]) == [{"a": 10, "b": 20, "total": 30, "number": 1}]


def test_a_derived_int_has_64_bits():
    step = derive(c=100_000, square=pl.col("c") * pl.col("c"))
    assert step(column_of(1))[0]["square"] == 10**10


def test_a_row_that_fails_in_derive_is_left_out_of_its_later_parts():
    step = derive(inverse=lambda row: 1 / row["v"], rows=pl.len())
    rows = rows_after(column_of(0, 2), step, policy="drop_row")
    assert rows == [{"v": 2, "inverse": 0.5, "rows": 1}]


def test_select_and_drop_columns():
    rows = [{"a": 1, "B b": 2, "c": 3}]
    assert list(select_columns(["c", "b_b"])(rows)[0]) == ["c", "B b"]
    assert drop_columns("a", "c")(rows) == [{"B b": 2}]
    assert drop_columns("a", "c", "B b")(rows) == [{}]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (5, "05"),
        ("5", 5),
        (5, 5.0),
        (Decimal("5.50"), 5.5),
        (date(2024, 1, 31), "2024-01-31"),
        (" a", "a"),
    ],
)
def test_lookup_matches_keys_across_types(ours, theirs):
    side = [{"k": theirs, "^n$": 1}, {"k": None, "^n$": 2}]
    found = lookup("side", on="k")(column_of(ours, None, ours, name="k"), side=side)
    assert [(row["k"], row["^n$"]) for row in found] == [(ours, 1), (None, None), (ours, 1)]


def test_lookup_matches_numbers_by_value_among_mixed_keys():
    found = lookup("side", on="v")(column_of("a", 2.0, "2.0"), side={"a": 1, 2: 2})
    assert [row["side"] for row in found] == [1, 2, None]


def test_lookup_keeps_codes_apart_when_both_sides_are_text():
    assert lookup("side", on="v")(column_of("007"), side={"7": 1}) == [{"v": "007", "side": None}]


@pytest.mark.parametrize("side", [{(1, "x"): [5]}, [{"b": "x", "a": 1, "side": [5]}] * 2])
def test_lookup_on_several_columns(side):
    rows = [{"a": 1, "b": "y"}, {"a": 1, "b": "x"}]
    assert [row["side"] for row in lookup("side", on=["a", "b"])(rows, side=side)] == [None, [5]]


@pytest.mark.parametrize("side", [{"1x": 5}, {1: 5}, {(1, "x", 0): 5}])
def test_lookup_on_several_columns_needs_keys_of_as_many_parts(side):
    with pytest.raises(phaser.DataErrorException, match="tuple of 2"):
        lookup("side", on=["a", "b"])([{"a": 1, "b": "x"}], side=side)


def test_lookup_in_an_empty_source():
    assert lookup("side", on="v")(column_of(1), side={}) == [{"v": 1, "side": None}]
    assert lookup("side", on="v")(column_of(1), side=[]) == [{"v": 1}]


@pytest.mark.parametrize(
    ("side", "message"),
    [
        ([{"k": 1, "n": 1}, {"k": 1, "n": 2}], "different rows for the key '1'"),
        ([{"k": 1, "v": 1}], "both have 'v'"),
        ([{"key": 1}], "In the extra source 'side': There is no column 'k'"),
    ],
)
def test_lookup_refuses_to_multiply_rows_or_overwrite_columns(side, message):
    with pytest.raises(phaser.DataErrorException, match=message):
        lookup("side", on="k")([{"k": 1, "v": 0}], side=side)


LONG = [{"id": i, "k": k, "n": n} for i, k, n in [(2, "b", 1), (None, "a", 2), (2, "a", 3)]]


def test_pivot_keeps_the_order_of_first_appearance():
    wide = [{"id": 2, "b": 1, "a": 3}, {"id": None, "b": None, "a": 2}]
    assert repr(pivot("k", values="n")(LONG)) == repr(wide)


@pytest.mark.parametrize(
    ("aggregate", "expected"), [("sum", 5), ("mean", 2.5), ("first", 2), ("max", 3), ("len", 2)]
)
def test_pivot_combines_values_only_if_told_how(aggregate, expected):
    rows = [row | {"id": 1} for row in LONG]
    assert pivot("k", values="n", aggregate=aggregate)(rows)[0]["a"] == expected
    with pytest.raises(phaser.DataErrorException, match="Row 3 gives 'a' a second value"):
        pivot("k", values="n")(rows)


@pytest.mark.parametrize("aggregate", ["sum", "mean", "median"])
@pytest.mark.parametrize("cells", [["1", "2"], [1, "2"]])
def test_pivot_does_no_arithmetic_on_text(aggregate, cells):
    rows = [{"k": "a", "n": cell} for cell in cells]
    assert not run(rows, pivot("k", values="n", aggregate=aggregate)).success


def test_a_sum_of_no_values_is_missing():
    rows = [{"k": "a", "n": None}, {"k": "b", "n": 1}]
    assert pivot("k", values="n", aggregate="sum")(rows) == [{"a": None, "b": 1}]


def test_unpivot_keeps_each_value_as_it_is():
    step = unpivot(["a", "b"], variable_name="^name$", value_name="^v$")
    assert repr(step([{"id": 1, "a": 2, "b": "007"}])) == repr(
        [{"id": 1, "^name$": "a", "^v$": 2}, {"id": 1, "^name$": "b", "^v$": "007"}]
    )


@pytest.mark.parametrize("step", [unpivot(index="value"), pivot("k", values="n")], ids=repr)
def test_reshaping_cannot_make_two_columns_of_one_name(step):
    result = run([{"value": 1, "k": "value", "n": 2}], step)
    assert reported(result) == [("ERROR", None, "duplicate_column")]


def test_reshaped_rows_are_new_unless_the_phase_renumbers():
    assert numbers_after(LONG, pivot("k", values="n")) == [4, 5]
    assert numbers_after(LONG, pivot("k", values="n"), renumber=True) == [1, 2]


NESTED = [{"a": {"x": 1, "y": {"z": 2}}, "id": 1}, {"a": None, "id": 2}]


@pytest.mark.parametrize("load", [list, pl.DataFrame])
@pytest.mark.parametrize(
    ("step", "first"),
    [
        (flatten_all, {"a__x": 1, "a__y__z": 2, "id": 1}),
        (flatten_column("a"), {"a__x": 1, "a__y__z": 2, "id": 1}),
        (flatten_column("a", deep=False), {"a__x": 1, "a__y": {"z": 2}, "id": 1}),
    ],
)
def test_flatten(load, step, first):
    rows = loaded(load(NESTED), step).run()
    assert repr(rows) == repr([first, dict.fromkeys(first) | {"id": 2}])


def test_flatten_loses_no_value():
    assert flatten_all(column_of({"a": 1}, "plain", {"b": [2]})) == [
        {"v": None, "v__a": 1, "v__b": None},
        {"v": "plain", "v__a": None, "v__b": None},
        {"v": None, "v__a": None, "v__b": [2]},
    ]
    with pytest.raises(phaser.DataErrorException, match="two columns named 'v__a'"):
        flatten_all([{"v": {"a": 1}, "v__a": 2}])

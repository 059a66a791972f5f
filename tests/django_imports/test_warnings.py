"""A value that was lost with a warning must not take the stored one with it."""

from datetime import date

import polars as pl
import pytest
from django_imports.models import Category, Product, Sample
from running import reported, run

from phaser import (
    Column,
    DateColumn,
    Phase,
    PhaserError,
    Pipeline,
    WarningException,
    derive,
    row_step,
    sort_by,
)
from phaser.django import columns_from_model, save_to_model

ENDS = date(2030, 1, 1)
SAVE = save_to_model(Product, "sku")
ROWS = [{"sku": "A", "ends": "soon"}, {"sku": "B", "ends": ""}]
KEPT_AND_CLEARED = [ENDS, None]
# A resumed run refuses a column that has no value at all.
DATED = {"sku": "C", "ends": "2040-01-01"}


@pytest.fixture(autouse=True)
def _products(db):
    for sku in "ABC":
        Product.objects.create(sku=sku, supplier_id=1, price=1, name="Old", stock=9, ends=ENDS)


def stored(*names, skus="AB"):
    found = Product.objects.filter(sku__in=list(skus)).order_by("sku")
    return list(found.values_list(*names, flat=len(names) == 1))


def warning(*phases, rows=(*ROWS, DATED), folder=None):
    return Pipeline(folder, list(rows), list(phases), error_policy="warn")


@pytest.mark.parametrize(
    ("field", "value"),
    [("big", 7), ("ratio", 1.5), ("flag", True), ("day", ENDS), ("address", "::1"), ("data", [1])],
)
def test_an_unreadable_cell_keeps_the_stored_value(field, value):
    Sample.objects.create(pk=1, **{field: value})
    rows = [{"id": n, field: "[?", "nick": "new"} for n in (1, 2)]

    result = run(
        rows, save_to_model(Sample, "id"), columns=columns_from_model(Sample, field), policy="warn"
    )

    assert reported(result) == [("WARNING", 1, "cast"), ("WARNING", 2, "cast")]
    found = Sample.objects.order_by("pk").values_list(field, "nick")
    assert list(found) == [(value, "new"), (None, "new")]


def test_cells_that_the_source_left_empty_still_clear():
    rows = [row | {"name": ""} for row in ROWS]

    run(rows, SAVE, columns=DateColumn("ends", on_error="warn"))

    assert stored("ends", "name") == [(ENDS, ""), (None, "")]


def test_text_that_a_custom_cast_refuses():
    class Name(Column):
        def cast(self, value):
            raise WarningException("not a name")

    assert run([{"sku": "A", "name": "?"}], SAVE, columns=Name("name")).success
    assert stored("name") == ["Old", "Old"]


def test_a_later_phases_default_does_not_replace_it():
    columns = columns_from_model(Product, ["sku", "stock"])
    rows = [{"sku": "A", "stock": "lots"}, {"sku": "B", "stock": ""}]

    warning(Phase("Check", columns=columns), Phase("Save", [SAVE], columns), rows=rows).run()

    assert stored("stock") == [9, 5]


def test_a_step_may_supply_the_value():
    mend = derive(ends=pl.col("ends").fill_null(date(2040, 1, 1)))

    run(ROWS, mend, SAVE, columns=DateColumn("ends"), policy="warn")

    assert stored("ends") == [date(2040, 1, 1)] * 2


@pytest.mark.parametrize(
    ("columns", "step"),
    [
        (DateColumn("until"), derive(ends=pl.col("until"))),
        ([], derive(ends=lambda row: date.fromisoformat(row["until"]) if row["until"] else None)),
    ],
    ids=["from an unreadable cell", "by a step that raised"],
)
def test_a_value_that_a_step_could_not_make(columns, step):
    rows = [{"sku": "A", "until": "soon"}, {"sku": "B", "until": ""}]
    rows.append({"sku": "C", "until": "2040-01-01"})

    run(rows, step, SAVE, columns=columns, policy="warn")

    assert stored("ends", skus="ABC") == [*KEPT_AND_CLEARED, date(2040, 1, 1)]


def test_in_a_later_phase_and_a_resumed_run(tmp_path):
    check = Phase("Check", [sort_by("sku", descending=True)], DateColumn("ends"))

    for start in (None, "Save"):
        Product.objects.update(ends=ENDS)
        warning(check, Phase("Save", [SAVE]), folder=tmp_path).run(from_phase=start)
        assert stored("ends") == KEPT_AND_CLEARED


def test_renumbering_cannot_hide_the_row(tmp_path):
    reverse = sort_by("sku", descending=True)
    check = Phase("Check", [reverse], DateColumn("ends"), renumber=True)

    for start in (None, "Save"):
        with pytest.raises(PhaserError, match=r"'Check'.*'ends'.*do not renumber"):
            warning(check, Phase("Save", [SAVE]), folder=tmp_path).run(from_phase=start)
    assert stored("ends") == [ENDS, ENDS]

    first = Phase("Sort", [reverse], renumber=True)
    warning(first, Phase("Save", [SAVE], DateColumn("ends"))).run()
    assert stored("ends") == KEPT_AND_CLEARED


@pytest.mark.parametrize("rejected_by", ["Save", "Between"])
def test_in_rejects_that_are_fed_back(tmp_path, rejected_by):
    @row_step
    def not_dear(row):
        assert row["price"] != "99"
        return row

    phases = [
        Phase("Check", columns=DateColumn("ends", on_error="warn")),
        Phase("Between", [not_dear] * (rejected_by == "Between"), error_policy="drop_row"),
        Phase("Save", [not_dear, SAVE], error_policy="drop_row"),
    ]
    rows = [ROWS[0] | {"price": "99"}, ROWS[1] | {"price": "1"}]
    Pipeline(tmp_path / "work", rows, phases).run()
    rejects = (tmp_path / "work" / f"{rejected_by}_rejected.csv").read_text()
    (tmp_path / "fixed.csv").write_text(rejects.replace(",99,", ",9,"))

    Pipeline(None, tmp_path / "fixed.csv", phases).run()

    assert stored("ends", "price") == [(ENDS, 9), (None, 1)]


def test_a_row_whose_key_is_unreadable_is_rejected():
    Category.objects.create(name="Root")
    rows = [{"name": "Renamed", "parent": "?"}, {"name": "Child", "parent": "1"}]

    result = run(
        rows, save_to_model(Category, "parent"), columns=columns_from_model(Category), policy="warn"
    )

    assert reported(result) == [("WARNING", 1, "cast"), ("DROPPED_ROW", 1, "null")]
    assert sorted(Category.objects.values_list("name", flat=True)) == ["Child", "Root"]

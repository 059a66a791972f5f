"""Which record a foreign key's value stands for."""

import polars as pl
import pytest
from django.db.models.functions import Upper
from django_imports.models import Order, Sample, Supplier, Vendor
from running import messages, reported, rows_after, run

from phaser import (
    Column,
    IntColumn,
    Phase,
    PhaserError,
    Pipeline,
    batch_step,
    dataframe_step,
    derive,
    filter_rows,
    row_step,
    sort_by,
)
from phaser.django import ModelColumn, columns_from_model, save_to_model

ROWS = [{"ref": "A", "vendor": "1"}, {"ref": "B", "vendor": "2"}]
SAVE = save_to_model(Order, "ref")
# The ids of the vendors whose codes the rows have.
RIGHT = {"A": 2, "B": 1}
OURS = Vendor.objects.filter(tenant="ours")


@pytest.fixture(autouse=True)
def _vendors(db):
    """Each one's code is the other's id."""
    for code in (2, 1):
        Vendor.objects.create(tenant="ours", code=str(code), number=code)


@pytest.fixture
def theirs():
    for code in (1, 2, 9):
        Vendor.objects.create(tenant="theirs", code=str(code), number=code)


def saved():
    return dict(Order.objects.values_list("ref", "vendor"))


def refusal(phases, rows=ROWS, **options):
    result = Pipeline(None, rows, phases, error_policy="drop_row").run(check=False, **options)
    assert (reported(result, "code"), saved()) == ([("ambiguous",)], {})
    return messages(result)[0]


def id_of(row):
    return 3 - int(row["vendor"])


@pytest.mark.parametrize("field", ["code", "number"])
@pytest.mark.parametrize(
    "step",
    [
        row_step(lambda row: {**row, "other": 1}),
        batch_step(lambda rows: [dict(row) for row in rows]),
        dataframe_step(lambda frame: frame.copy()),
        sort_by("ref", descending=True),
        filter_rows(pl.col("ref") != "C"),
        derive(vendor=pl.col("vendor").cast(pl.Int64)),
    ],
    ids=range(6),
)
def test_codes_stay_codes_through_steps_and_phases(field, step):
    check = Phase("Check", [step], ModelColumn("vendor", Vendor, field), renumber=True)

    Pipeline(None, ROWS, [check, Phase("Save", [SAVE], Column("vendor"))], chunk_rows=1).run()

    assert saved() == RIGHT


@pytest.mark.parametrize("field", ["pk", "token"])
@pytest.mark.parametrize("refs", ["", "AC"])
def test_keys_of_any_type_outlast_empty_cells_and_filters(field, refs):
    key = str(getattr(Supplier.objects.get(code="007"), field))
    rows = [{"ref": ref, "maker": "" if ref == "C" else key} for ref in "ABC"]
    steps = [
        dataframe_step(lambda frame: frame.copy()),
        filter_rows(lambda row: row["ref"] in refs),
    ]

    rows_after(rows, *steps, save_to_model(Sample), columns=ModelColumn("maker", Supplier, field))

    makers = Sample.objects.order_by("pk").values_list("maker", flat=True)
    assert list(makers) == ["007", None][: len(refs)]


def test_instances_among_codes_are_refused():
    rows = [{"ref": "A", "vendor__code": "1"}, {"ref": "B", "vendor__code": Vendor.objects.first()}]

    assert "mixed with instances" in refusal([Phase(steps=[SAVE])], rows)


def test_a_step_may_empty_a_cell():
    clear = row_step(lambda row: row | {"vendor": None} if row["ref"] == "A" else row)

    rows_after(ROWS, clear, SAVE, columns=ModelColumn("vendor", Vendor, "number"))

    assert saved() == {"A": None, "B": 1}


@pytest.mark.parametrize("dry_run", [False, True])
def test_values_that_nothing_explains_are_refused(dry_run):
    assert refusal([Phase(steps=[SAVE])], dry_run=dry_run) == (
        "The column 'vendor' has values such as '1' for Order.vendor, and nothing says which "
        "field of Vendor they are. Name the column 'vendor_id' for ids, or like 'vendor__code' "
        "for another field; or declare it with a ModelColumn after the last step that sets it."
    )


@pytest.mark.parametrize(
    ("step", "columns"),
    [
        (derive(vendor=pl.col("seller")), []),
        (row_step(lambda row: {"ref": row["ref"], "vendor": row["seller"]}), []),
        (None, Column("vendor", rename="seller")),
    ],
    ids=["derived", "renamed by a step", "renamed by a column"],
)
def test_codes_under_a_new_name_are_not_taken_for_ids(step, columns):
    rows = [{"ref": "A", "seller": "1"}]
    check = Phase("Check", step, ModelColumn("seller", Vendor, "code"))

    assert "nothing says which field" in refusal([check, Phase("Save", [SAVE], columns)], rows)


@pytest.mark.parametrize("field", ["code", "number"])
@pytest.mark.parametrize(
    "step",
    [
        derive(vendor=id_of),
        derive(vendor=lambda row: str(id_of(row))),
        batch_step(lambda rows: [{"ref": row["ref"], "vendor": id_of(row)} for row in rows]),
    ],
    ids=range(3),
)
def test_ids_in_place_of_codes_are_not_taken_for_codes(tmp_path, field, step):
    phases = [Phase("Check", [step], ModelColumn("vendor", Vendor, field)), Phase("Save", [SAVE])]

    for start in (None, "Save"):
        result = Pipeline(tmp_path, ROWS, phases).run(check=False, from_phase=start)
        assert "changed after a ModelColumn checked them" in messages(result)[0]
    assert saved() == {}

    phases[1].columns = columns_from_model(Order)
    Pipeline(None, ROWS, phases).run()
    assert saved() == RIGHT


def test_codes_that_a_step_puts_in_a_column_of_ids_are_refused():
    phase = Phase(steps=[derive(vendor="1"), SAVE], columns=columns_from_model(Order))

    assert "changed after" in refusal([phase], [{"ref": "A"}])


def test_a_later_column_cannot_turn_one_code_into_another():
    Vendor.objects.create(tenant="ours", code="01", number=0)
    check = Phase("Check", columns=ModelColumn("vendor", Vendor, "code"))
    save = Phase("Save", [SAVE], IntColumn("vendor"))

    assert "changed after" in refusal([check, save], [{"ref": "A", "vendor": "01"}])


def test_declarations_that_disagree_are_refused():
    check = Phase("Check", columns=ModelColumn("vendor", Vendor, "code"))
    save = Phase("Save", [SAVE], columns_from_model(Order))
    named = Phase("Save", [SAVE], ModelColumn("vendor__code", Vendor, rename="vendor"))

    assert "both as 'code' and as 'id'" in refusal([check, save])
    assert "both as 'code' and as 'id'" in refusal([named])


@pytest.mark.parametrize(
    "cells",
    [
        lambda row: {"vendor_id": id_of(row)},
        lambda row: {"vendor__code": row["vendor"]},
        lambda row: {"Vendor__Code": row["vendor"]},
        lambda row: {"vendor": Vendor.objects.get(pk=id_of(row))},
    ],
    ids=range(4),
)
def test_a_step_can_say_what_it_makes(cells):
    step = row_step(lambda row: {"ref": row["ref"], **cells(row)})

    rows_after(ROWS, step, SAVE, columns=ModelColumn("vendor", Vendor, "code"))

    assert saved() == RIGHT


@pytest.mark.usefixtures("theirs")
@pytest.mark.parametrize(
    "column",
    [
        ModelColumn("vendor", OURS, "code"),
        ModelColumn("vendor_id", OURS, "number", rename="vendor"),
        ModelColumn("vendor__code", OURS, "code", rename="vendor"),
        ModelColumn("vendor", OURS.annotate(big=Upper("code")), "big"),
    ],
    ids=range(4),
)
def test_a_code_is_found_in_the_columns_queryset(column):
    Pipeline(None, ROWS, [Phase("Check", columns=column), Phase("Save", [SAVE])]).run()

    assert saved() == RIGHT


def test_a_record_that_a_join_repeats_is_one_record():
    Order.objects.bulk_create(Order(ref=ref, vendor_id=2) for ref in "XY")
    column = ModelColumn("vendor", Vendor.objects.filter(order__isnull=False), "code")

    rows_after(ROWS[:1], SAVE, columns=column)

    assert saved()["A"] == 2


@pytest.mark.usefixtures("theirs")
def test_a_code_outside_the_queryset_is_never_saved():
    column = ModelColumn("vendor__code", OURS, "code", rename="vendor")

    for result in (
        run([{"ref": "A", "vendor": "9"}], SAVE, columns=column, policy="warn"),
        run(ROWS, derive(vendor__code="9"), SAVE, columns=column),
    ):
        assert "no eligible vendor has the code '9'" in messages(result)[-1]
    assert saved() == {}


@pytest.mark.usefixtures("theirs")
def test_an_instance_is_itself_whoever_shares_its_code():
    other = derive(vendor=lambda row: Vendor.objects.get(pk=3))

    rows_after(ROWS[:1], other, SAVE, columns=ModelColumn("vendor", OURS, "code"))
    rows_after([{"ref": "B", "vendor__code": Vendor.objects.get(pk=4)}], SAVE)

    assert saved() == {"A": 3, "B": 4}


@pytest.mark.usefixtures("theirs")
def test_a_resumed_run_cannot_lose_the_queryset(tmp_path):
    column = ModelColumn("vendor", OURS, "code")
    phases = [Phase("Check", columns=column), Phase("Save", [SAVE])]
    Pipeline(tmp_path, ROWS, phases).run()
    Order.objects.all().delete()

    with pytest.raises(PhaserError, match="Declare that column in phase 'Save' too"):
        Pipeline(tmp_path, ROWS, phases).run(from_phase="Save")
    phases[1].columns = column
    Pipeline(tmp_path, ROWS, phases).run(from_phase="Save")

    assert saved() == RIGHT


def test_columns_from_model_takes_a_field():
    columns = columns_from_model(Order, options={"vendor": {"field": "code"}})

    rows_after(ROWS, SAVE, columns=columns)
    # That header holds ids, so it is not read as codes.
    result = run([{"ref": "A", "vendor_id": "1"}], columns=columns)

    assert saved() == RIGHT
    assert result.to_records() == [{"ref": "A", "vendor_id": "1", "vendor": None}]


@pytest.mark.usefixtures("theirs")
def test_columns_from_model_takes_a_queryset():
    columns = columns_from_model(Order, options={"vendor": {"field": "code", "queryset": OURS}})

    rows_after(ROWS, SAVE, columns=columns)

    assert saved() == RIGHT


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vendor": {"field": "cod"}}, "cannot look up 'cod' in Vendor"),
        ({"vendor": {"feild": "code"}}, r"Order.vendor has no option 'feild'.*nearest is 'field'"),
        ({"ref": {"field": "code"}}, r"Order.ref has no option 'field'.*'max_length'"),
        ({"vendor": "code"}, r"options for Order.vendor must be a dict"),
    ],
    ids=range(4),
)
def test_options_that_do_not_fit(options, words):
    with pytest.raises(PhaserError, match=words):
        columns_from_model(Order, options=options)

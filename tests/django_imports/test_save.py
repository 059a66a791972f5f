from contextlib import nullcontext
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from django.db import IntegrityError, OperationalError, transaction
from django.test.utils import CaptureQueriesContext
from django_imports.models import Category, Department, Product, Sample, Stock, Supplier, Tag
from hypothesis import given, settings
from hypothesis import strategies as st
from running import messages, reported, rows_after, run

from phaser import (
    Column,
    DataException,
    Phase,
    PhaserError,
    Pipeline,
    batch_step,
    dataframe_step,
    drop_duplicate_rows,
    row_step,
)
from phaser.django import ModelColumn, columns_from_model, save_to_model


def product(sku, **cells):
    return {"sku": sku, "supplier_id": "1", "price": "1"} | cells


def stored(*names, model=Product):
    return list(model.objects.order_by("pk").values_list(*names, flat=len(names) == 1))


@pytest.fixture
def anvil(db):
    cells = {"name": "Anvil", "stock": 9, "ends": date(2030, 1, 1), "barcode": "1"}
    return Product.objects.create(sku="A", supplier_id=1, price=10, **cells)


def test_insert(db):
    rows = [product("A", Name="Anvil", note="not a field"), product("B", Name=None, note="")]

    result = run(rows, save_to_model(Product))

    assert result.to_records() == rows
    assert stored("sku", "name", "price", "stock") == [("A", "Anvil", 1, 5), ("B", "", 1, 5)]
    assert result.extras["save_to_model"] == {
        "Product": {"created": 2, "updated": 0, "unchanged": 0}
    }


def test_update_and_insert(anvil):
    Product.objects.create(sku="B", supplier_id=1, price=1)
    before = stored("created", "changed")
    rows = [product(sku, created="2000-01-01") for sku in "ABC"]

    result = run(rows, save_to_model(Product, ["sku"]))

    assert stored("sku", "price", "name") == [("A", 1, "Anvil"), ("B", 1, ""), ("C", 1, "")]
    assert list(result.extras["save_to_model"]["Product"].values()) == [1, 1, 1]
    after = stored("created", "changed")
    assert (after[0][0], after[1]) == (before[0][0], before[1])
    assert after[0][1] > before[0][1]


def test_an_update_needs_no_other_required_column(anvil):
    rows_after([{"sku": "A", "stock": "2"}], save_to_model(Product, "sku"))

    assert stored("stock", "price", "supplier") == [(2, 10, 1)]


@pytest.mark.parametrize("later", [False, True], ids=["same phase", "later phase"])
def test_optional_columns_that_the_source_lacks_are_left_alone(anvil, later):
    phases = [Phase("Check", columns=columns_from_model(Product))] * later
    phases.append(Phase("Save", [save_to_model(Product, "sku")], columns_from_model(Product)))

    Pipeline(source=[product("A"), product("B")], phases=phases).run()

    assert stored("price", "name", "stock", "ends", "barcode") == [
        (1, "Anvil", 9, date(2030, 1, 1), "1"),
        (1, "", 5, None, None),
    ]


@pytest.mark.parametrize(
    "step",
    [
        row_step(lambda row: {**row}),
        row_step(lambda row: row | {"ends": float("nan")}),
        row_step(lambda row: {k: v for k, v in row.items() if v or row["sku"] == "A"}),
        batch_step(lambda rows: [dict(row) for row in rows]),
        dataframe_step(lambda frame: frame.copy()),
    ],
    ids=range(5),
)
def test_and_stay_so_through_other_steps(anvil, step):
    rows = [product("A"), product("B")]

    rows_after(rows, step, save_to_model(Product, "sku"), columns=columns_from_model(Product))

    assert stored("name", "stock", "ends", "barcode")[0] == ("Anvil", 9, date(2030, 1, 1), "1")


@pytest.mark.parametrize("empty", ["", None])
@pytest.mark.parametrize("declared", [False, True])
def test_empty_cells_clear_values(anvil, empty, declared):
    rows = [product(sku, name=empty, ends=empty, barcode=empty) for sku in "AB"]
    columns = columns_from_model(Product) if declared else []

    rows_after(rows, save_to_model(Product, "sku"), columns=columns)

    assert stored("name", "ends", "barcode") == [("", None, None)] * 2


def test_an_empty_column_under_another_header_clears_too(anvil):
    columns = columns_from_model(Product, ["sku", "ends"], options={"ends": {"rename": "until"}})

    rows_after([{"sku": "A", "until": ""}], save_to_model(Product, "sku"), columns=columns)

    assert stored("ends") == [None]


def test_a_code_is_never_taken_for_an_id(db, tmp_path):
    Supplier.objects.create(code="1")
    check = Phase("Check", columns=ModelColumn("supplier", Supplier, "code"))
    save = Phase("Save", [save_to_model(Product, "sku")])
    rows = [{"sku": code, "price": 1, "supplier": code} for code in ("1", "007")]

    for start in (None, "Save"):
        Product.objects.all().delete()
        Pipeline(tmp_path, rows, [check, save]).run(from_phase=start)
        assert stored("supplier__code") == ["1", "007"]


def test_an_empty_cell_never_replaces_a_generated_value(db):
    token = Supplier.objects.get(pk=1).token
    rows = [{"code": code, "token": ""} for code in ("ACME", "X", "Y")]

    rows_after(rows, save_to_model(Supplier, "code"), columns=columns_from_model(Supplier))

    assert stored("token", model=Supplier)[0] == token
    assert len(set(stored("token", model=Supplier))) == 5


def test_a_time_that_could_not_be_read_back_is_refused(db):
    result = run([{"moment": "0001-01-01T00:00:00"}], save_to_model(Sample))

    assert messages(result)[0].startswith("Row 1 cannot be saved to Sample")


def test_json_true_is_not_one(db):
    Sample.objects.create(pk=1, data={"a": 1})

    rows_after([{"id": 1, "data": '{"a": true}'}], save_to_model(Sample, "id"))

    assert Sample.objects.get().data["a"] is True


def test_foreign_keys_by_id_instance_or_another_field(db):
    class Instance(Column):
        def cast(self, value):
            return Supplier.objects.get(code=value)

    save = save_to_model(Product)
    by_code = ModelColumn("supplier__code", Supplier, "code", rename="vendor")
    rows_after([{"sku": "A", "price": 1, "supplier_id": "002"}], save)
    rows_after([{"sku": "B", "price": 1, "supplier": "007"}], save, columns=Instance("supplier"))
    rows_after([{"sku": "C", "price": 1, "vendor": "007"}], save, columns=by_code)
    rows_after([{"maker": Supplier.objects.get(pk=2)}], save_to_model(Sample))

    assert stored("supplier") == [2, 2, 2]
    assert stored("maker", model=Sample) == ["007"]


def test_a_row_may_refer_to_a_later_one_and_later_ids_do_not_clash(db):
    rows = [{"id": 2, "name": "Child", "parent_id": 40}, {"id": 40, "name": "Root"}]

    rows_after([*rows, {"id": None, "name": "New"}], save_to_model(Category, "id"))
    Category.objects.create(name="Made")
    rows_after([{"id": 1, "name": "Low"}], save_to_model(Category))

    assert stored("id", model=Category) == [1, 2, 40, 41, 42]
    assert Category.objects.create().pk > 42


def test_an_update_never_changes_the_primary_key(anvil):
    rows_after([product("A", id=50)], save_to_model(Product, "sku"))

    assert stored("id", "price") == [(anvil.pk, 1)]


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ({"sku": "X" * 9}, "max_length"),
        ({"sku": "X\0"}, "cast"),
        ({"price": "1.005"}, "cast"),
        ({"price": 10_000}, "max_value"),
        ({"price": ""}, "null"),
        ({"stock": 3.9}, "cast"),
        ({"supplier_id": Tag(pk=1)}, "cast"),
        ({"supplier_id": Supplier(code="NEW")}, "cast"),
        ({"sku": "A", "price": "2"}, "unique"),
    ],
    ids=str,
)
@pytest.mark.parametrize("policy", ["collect", "drop_row", "warn"])
def test_a_row_that_the_fields_cannot_hold_is_a_row_error(db, cells, code, policy):
    rows = [product("A", stock=1), product("B", stock=1) | cells]

    result = run(rows, save_to_model(Product, "sku"), policy=policy)

    assert reported(result, "row_num", "code") == [(2, code)]
    assert result.rows_rejected == 1
    assert stored("sku") == ([] if policy == "collect" else ["A"])


def test_copies_are_found_after_casting_and_the_last_can_win(db):
    rows = [{"store": "7", "sku": "A", "count": 1}, {"store": "007", "sku": "A", "count": 2}]
    save = save_to_model(Stock, "pk")

    assert "row 2 repeats row 1" in messages(run(rows, save))[0]
    rows_after(rows, drop_duplicate_rows(["store", "sku"]), save, columns=columns_from_model(Stock))
    assert stored("count", model=Stock) == [2]


@pytest.mark.parametrize("policy", ["collect", "drop_row"])
def test_the_last_can_win_over_unique_columns(db, policy):
    rows = [product(sku, barcode="1", price=price) for sku, price in (("A", 1), ("A ", 2))]
    phases = [
        Phase("Latest", [drop_duplicate_rows("sku")], Column("sku", blank=False)),
        Phase("Save", [save_to_model(Product, "sku")], columns_from_model(Product)),
    ]

    Pipeline(None, rows, phases, error_policy=policy).run()

    assert stored("sku", "price") == [("A", 2)]


def test_copies_that_agree_are_saved_once(db):
    rows = [{"name": "a", "uses": uses} for uses in ("1", "2", "01", "2")]

    result = run(rows, save_to_model(Tag, "name"), policy="drop_row")

    assert reported(result, "row_num") == [(2,), (4,)]
    assert list(result.extras["save_to_model"]["Tag"].values()) == [1, 0, 0]
    assert stored("uses", model=Tag) == [1]


def test_a_refusal_shows_nothing_that_was_already_stored(anvil):
    [message] = messages(run([{"sku": "A", "price": -1}], save_to_model(Product, "sku")))

    assert "not_a_gift" in message
    assert "Anvil" not in message


def test_keys_match_as_the_database_compares_them(db):
    Tag.objects.create(name="Red")
    save = save_to_model(Tag, "name")

    rows_after([{"name": "RED", "uses": 2}], save)
    for name in ("red", "blue"):
        result = run([{"name": name, "uses": 3}, {"name": name.upper(), "uses": 4}], save)
        assert (
            "Row 2 cannot be saved to Tag: it is for the same record as row 1"
            in messages(result)[0]
        )
    assert stored("name", "uses", model=Tag) == [("Red", 2)]


def test_keys_with_nulls_and_keys_that_are_not_unique(db):
    rows = [{"name": "Root", "parent": None}]
    for _ in range(2):
        rows_after(rows, save_to_model(Category, ["name", "parent"]))
    assert Category.objects.count() == 1

    Category.objects.create(name="Root")
    assert "2 records match it" in messages(run(rows, save_to_model(Category, "name")))[0]


def test_one_row_may_free_a_value_for_the_next(anvil):
    Product.objects.create(sku="B", supplier_id=1, price=1, barcode="2")
    Product.objects.create(sku="C", supplier_id=1, price=1, barcode="3")
    rows = [product("B", barcode="9"), product("A", barcode="2"), product("C", barcode="1")]

    rows_after(rows, save_to_model(Product, "sku"))

    assert stored("barcode") == ["2", "9", "1"]


def test_many_rows_take_few_queries(db):
    save = save_to_model(Stock, ["store", "sku"])
    for rows in (1500, 2500):
        frame = pl.select(store=pl.int_range(rows), sku=pl.lit("A"), count=rows)
        with CaptureQueriesContext(db) as queries:
            assert run(frame, save, chunk_rows=700).success
        assert len(queries) < 50

    assert stored("count", model=Stock) == [2500] * 2500


def test_it_agrees_with_update_or_create(db):
    row = st.fixed_dictionaries({"name": st.sampled_from("abcde"), "uses": st.integers(0, 2)})

    @settings(max_examples=15)
    @given(st.lists(st.lists(row, unique_by=lambda row: row["name"]), max_size=3))
    def check(files):
        Tag.objects.all().delete()
        for rows in files:
            assert run(rows, save_to_model(Tag, "name"), chunk_rows=2).success
        ours = stored("name", "uses", model=Tag)
        Tag.objects.all().delete()
        for cells in (cells for rows in files for cells in rows):
            Tag.objects.update_or_create(name=cells["name"], defaults=cells)
        assert ours == stored("name", "uses", model=Tag)

    check()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Z,1,-1,", "not_a_gift"),
        ("Z,1,1,1", "barcode"),
        ("Z,99,1,", "no supplier has the id '99'"),
        ("A,99,1,", "no supplier has the id '99'"),
    ],
)
@pytest.mark.parametrize("within", [False, True], ids=["alone", "in an atomic block"])
@pytest.mark.parametrize("dry_run", [False, True], ids=["real", "dry"])
def test_a_refusal_names_the_row_and_leaves_nothing(
    db, anvil, tmp_path, line, words, within, dry_run
):
    good = [f"G{n},1,1," for n in range(1100)]
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("\n".join(["sku,supplier_id,price,barcode", *good, line, "Y,1,1,"]))
    phases = [Phase(steps=[save_to_model(Product, "sku")], error_policy="drop_row")]
    pipeline = Pipeline(tmp_path / "work", source, phases, output=output)

    with transaction.atomic(db.alias) if within else nullcontext():
        Tag.objects.create(name="before")
        with pytest.raises(DataException) as raised:
            pipeline.run(dry_run=dry_run)
        Tag.objects.create(name="after")

    assert "Row 1101 (line 1102) cannot be saved to Product: " in str(raised.value)
    assert words in str(raised.value)
    assert reported(raised.value.result, "code", "row_num", "line") == [("database", 1101, 1102)]
    assert (stored("sku", "supplier"), Tag.objects.count()) == ([("A", 1)], 2)
    assert not output.exists()
    assert words.replace("'", "&#39;") in raised.value.result.to_html()
    assert dry_run or "cannot be saved" not in Path(tmp_path, "work", "run.json").read_text()


def test_a_new_row_without_a_required_column_is_named(anvil):
    result = run(
        [{"sku": "A", "stock": 1}, {"sku": "B", "stock": 1}], save_to_model(Product, "sku")
    )

    assert messages(result)[0].startswith("Row 2 cannot be saved to Product")
    assert stored("stock") == [9]


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_triggers_and_deferred_constraints(db):
    table = Category._meta.db_table
    save = save_to_model(Category)
    with transaction.atomic(db.alias), db.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {table} ADD UNIQUE (name) DEFERRABLE INITIALLY DEFERRED")
        cursor.execute(f"ALTER TABLE {Tag._meta.db_table} ADD UNIQUE (uses) DEFERRABLE")
        cursor.execute(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS "
            "$$ BEGIN RAISE 'not that name'; END $$"
        )
        cursor.execute(
            f"CREATE TRIGGER refuse BEFORE INSERT ON {table} FOR EACH ROW "
            "WHEN (NEW.name = 'bad') EXECUTE FUNCTION refuse()"
        )

        assert messages(run([{"name": "a"}, {"name": "bad"}], save)) == [
            "Row 2 cannot be saved to Category: not that name. Nothing was saved."
        ]
        assert "(name)=(a) already exists" in messages(run([{"name": "a"}] * 2, save))[0]
        assert run([{"name": "a"}], save).success
        # The caller's own constraints are as immediate as they were.
        with pytest.raises(IntegrityError):
            Tag.objects.bulk_create([Tag(name="a"), Tag(name="b")])


def test_an_outage_while_saving_is_a_fault(db, tmp_path):
    def fail_on_update(execute, sql, *rest):
        if sql.startswith("UPDATE"):
            raise OperationalError("the server has gone away")
        return execute(sql, *rest)

    steps = [save_to_model(Tag), save_to_model(Supplier, "code")]
    rows = [{"name": "x", "code": "ACME", "active": False}]
    with db.execute_wrapper(fail_on_update), pytest.raises(OperationalError):
        Pipeline(source=rows, phases=[Phase(steps=steps)], output=tmp_path / "out.csv").run()

    assert not Tag.objects.exists()
    assert not list(tmp_path.iterdir())


def test_using_chooses_the_database(sqlite, postgres):
    with transaction.atomic(postgres.alias):
        rows_after([{"name": "x"}], save_to_model(Tag, using=postgres.alias))
        assert (Tag.objects.using(postgres.alias).count(), Tag.objects.count()) == (1, 0)
        transaction.set_rollback(True, postgres.alias)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"price": 1}, "no column for 'sku', which unique_fields names"),
        (product("A", supplier=1), "would both fill Product.supplier"),
    ],
)
def test_columns_that_do_not_fit(db, row, words):
    assert words in messages(run([row], save_to_model(Product, "sku"), policy="drop_row"))[0]


def test_no_column_that_fits(db):
    [message] = messages(run([{"x": 1}], save_to_model(Product)))

    assert "None of the columns 'x' is a field of Product" in message


def test_a_key_that_the_source_lacks(db):
    save = save_to_model(Product, "barcode")
    rows = [{"bar_code": "1", "stock": "1"}]
    start = (
        "There is no column for 'barcode', which unique_fields names, so save_to_model(Product) "
        "cannot tell which record a row is for. The source's headers are "
    )

    for columns in ([], columns_from_model(Product, ["barcode", "stock"])):
        assert messages(run(rows, save, columns=columns)) == [
            f"{start}'bar_code', 'stock'. Add the header, or give its column rename= to accept "
            "another. The nearest is 'bar_code'."
        ]
    assert messages(run([{"Barcode": "1"}], save, undeclared="drop")) == [
        f"{start}'Barcode'. Declare that column, and let no step drop it."
    ]


def test_bad_declarations():
    with pytest.raises(PhaserError, match="no field 'skew'"):
        save_to_model(Product, "skew")
    with pytest.raises(PhaserError, match="inherits a table"):
        save_to_model(Department)

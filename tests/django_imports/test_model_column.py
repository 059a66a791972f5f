import uuid

import pytest
from django.db import OperationalError, connections, transaction
from django.db.models import Count
from django.db.models.functions import Lower
from django.test.utils import CaptureQueriesContext
from django_imports.models import Product, Sample, Stock, Supplier, Tag
from hypothesis import given, settings
from hypothesis import strategies as st
from running import apply, messages, reported, run, values

from phaser import Phase, PhaserError, Pipeline
from phaser.django import ModelColumn


def bad_rows(column, cells):
    return apply(column, cells).events["row_num"].to_list()


def test_a_missing_record_is_a_row_error(db):
    result = apply(ModelColumn("supplier", Supplier), ["1", "9", "", "9"], policy="drop_row")

    assert result.to_records() == [{"supplier": 1}, {"supplier": None}]
    assert messages(result) == ["supplier: found '9'; expected the id of an existing supplier"] * 2


def test_ids_are_cast_as_the_field_is(db):
    column = ModelColumn("supplier", Supplier)

    assert values(column, ["001", " 2 ", "3.0"]) == [1, 2, 3]
    assert values(column, [1, 2.0, Supplier.objects.get(pk=3)]) == [1, 2, 3]
    cells = ["1.5", "one", str(2**63), str(2**63 - 1), "-1", "1\0"]
    assert reported(apply(column, cells), "code") == [
        *[("cast",)] * 3, *[("check_values",)] * 2, ("cast",)
    ]  # fmt: skip
    assert bad_rows(column, [True, 1.9, 10**30, Tag(pk=1), Supplier(pk=1), 1]) == [1, 2, 3, 4, 5]


def test_big_ints_are_exact(db):
    Sample.objects.create(big=2**53 + 1)

    assert bad_rows(ModelColumn("n", Sample, "big"), [str(2**53), str(2**53 + 1)]) == [1]
    assert bad_rows(ModelColumn("n", Sample, "grade"), [str(2**40)]) == [1]


def test_codes_stay_text(db):
    column = ModelColumn("code", Supplier, field="code")
    Supplier.objects.create(code="42")

    assert values(column, ["007", " ACME"]) == ["007", "ACME"]
    assert values(column, [42]) == ["42"]
    assert bad_rows(column, ["7", "acme", "ACME\0", "AC%", "' OR 1=1 --", "ACME"]) == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_uuids_in_any_spelling(db):
    token = Supplier.objects.get(pk=1).token
    column = ModelColumn("token", Supplier, field="token")

    assert values(column, [str(token), token.hex.upper(), f"{{{token}}}"]) == [token] * 3
    assert values(column, [token]) == [token]
    result = apply(column, ["nope", str(uuid.UUID(int=1)), str(token)])
    assert reported(result, "row_num", "code") == [(1, "cast"), (2, "check_values")]
    assert messages(result)[0] == "token: found 'nope'; “nope” is not a valid UUID."


def test_other_types(db):
    Sample.objects.create(day="2024-01-31", amount="1.5", address="::1", country="NA")

    assert bad_rows(ModelColumn("x", Sample, "day", dayfirst=True), ["31/1/2024", "1/2/2024"]) == [
        2
    ]
    assert bad_rows(ModelColumn("x", Sample, "amount"), ["1.50", "1.54", "1.6"]) == [2, 3]
    assert bad_rows(ModelColumn("x", Sample, "address"), ["0::1", "here", "10.0.0.1"]) == [2, 3]
    assert values(ModelColumn("x", Sample, "country"), ["na"]) == ["NA"]


def test_a_workbooks_numbers_are_taken_as_they_are(db, tmp_path):
    Sample.objects.create(amount="1.5")
    Pipeline(source=[{"x": 1.5}], output=tmp_path / "in.xlsx").run()

    assert run(
        tmp_path / "in.xlsx", columns=ModelColumn("x", Sample, "amount", decimal=",")
    ).success


def test_the_database_says_whether_case_matters(db):
    Tag.objects.bulk_create(Tag(name=f"Tag{n}") for n in range(600))
    cells = ["Tag0", "TAG0", "nope", *(f"tag{n}" for n in range(601))]

    with CaptureQueriesContext(db) as queries:
        assert bad_rows(ModelColumn("tag", Tag, "name"), cells) == [3, len(cells)]
    assert len(queries) < 15


@pytest.mark.parametrize("records", [3000, 12_000], ids=["read whole", "asked for"])
def test_many_values_take_few_queries(db, records):
    Supplier.objects.bulk_create((Supplier(code=f"c{n}") for n in range(records)), 200)
    # The queryset's own parameters count towards the limit.
    queryset = Supplier.objects.exclude(pk__in=range(-400, 2))

    with CaptureQueriesContext(db) as queries:
        found = bad_rows(ModelColumn("id", queryset), [*range(1, 2001), *range(50_000, 51_200)])
    assert found == [1, *range(2001, 3201)]
    assert len(queries) < 12


def test_more_values_than_postgresql_can_bind(db):
    assert len(bad_rows(ModelColumn("id", Supplier), range(1, 70_001))) == 69_997


def test_it_agrees_with_a_query_per_value(db):
    text = st.text("aAbé 0", min_size=1, max_size=2)

    @settings(max_examples=25)
    @given(st.lists(text), st.lists(text, min_size=1))
    def check(stored, cells):
        Tag.objects.all().delete()
        Tag.objects.bulk_create([Tag(name=name) for name in stored], ignore_conflicts=True)
        expected = [n for n, cell in enumerate(cells, 1) if not Tag.objects.filter(name=cell)]
        assert bad_rows(ModelColumn("tag", Tag, "name", strip=False), cells) == expected

    check()


def test_querysets_managers_paths_and_annotations(db):
    Product.objects.create(sku="A", supplier_id=2, price=1)
    lowered = Supplier.objects.annotate(low=Lower("code"))

    assert bad_rows(ModelColumn("x", Supplier.current), [1, 3]) == [2]
    assert bad_rows(ModelColumn("x", Supplier.objects.none()), [1]) == [1]
    assert bad_rows(ModelColumn("x", Supplier.objects.get(pk=2).product_set, "sku"), "AB") == [2]
    assert bad_rows(ModelColumn("x", Product, "supplier"), ["1", "02"]) == [1]
    assert bad_rows(ModelColumn("x", Product, "supplier__code"), ["007", "7"]) == [2]
    assert bad_rows(ModelColumn("x", lowered, "low"), ["acme", "ACME"]) == [2]
    assert bad_rows(ModelColumn("x", Supplier.objects.annotate(n=Count("product")), "n"), "12") == [
        2
    ]
    assert "an eligible supplier" in messages(apply(ModelColumn("x", Supplier.current), [3]))[0]


def test_a_queryset_that_locks(db):
    with transaction.atomic(db.alias):
        assert bad_rows(ModelColumn("x", Supplier.objects.select_for_update()), [1, 9]) == [2]


def test_declaring_makes_no_query_and_no_result_is_kept(db, tmp_path):
    queryset = Supplier.objects.filter(active=True)
    with CaptureQueriesContext(db) as queries:

        class Check(Phase):
            columns = [ModelColumn("code", queryset, "code")]

        pipeline = Pipeline(tmp_path, [{"code": "NEW"}], [Check, Phase("Next")])
        repr(Check.columns), pipeline.to_mermaid()
    assert not queries

    assert len(queryset) == 2
    assert not pipeline.run(check=False).success
    Supplier.objects.create(code="NEW")
    assert pipeline.run().success


def test_column_options_and_hooks(db):
    class Prefixed(ModelColumn):
        def cast(self, value):
            return super().cast(value.removeprefix("S-"))

    column = ModelColumn("id", Supplier, rename="vendor", default="2", unique=True)
    result = run([{"Vendor": ""}, {"Vendor": "1"}, {"Vendor": "01"}], columns=column)

    assert reported(result) == [("ERROR", 3, "unique")]
    assert bad_rows(ModelColumn("id", Supplier, null=False, max_value=2), ["", "1", "3"]) == [1, 3]
    assert bad_rows(Prefixed("id", Supplier), ["S-1", "S-9"]) == [2]
    assert ModelColumn("id", Supplier).check_and_cast_value({"id": "01"}) == {"id": 1}


@pytest.mark.parametrize(
    ("source", "field", "words"),
    [
        ([1, 2], "pk", "needs a model, a manager or a queryset"),
        (Supplier, "cod", "Choices are: active, code"),
        (Supplier, "code__iexact", "cannot look up 'code__iexact'"),
        (Supplier.objects.all()[:5], "pk", "slice"),
        (Stock, "pk", "cannot look up 'pk'"),
    ],
    ids=range(5),
)
def test_bad_declarations(source, field, words):
    with pytest.raises(PhaserError, match=words):
        ModelColumn("x", source, field)


def test_an_outage_is_a_fault(tmp_path, monkeypatch):
    lost = connections.settings["default"] | {"NAME": tmp_path / "no" / "such.db"}
    monkeypatch.setitem(connections.settings, "lost", lost)

    with pytest.raises(OperationalError):
        apply(ModelColumn("id", Supplier.objects.using("lost")), ["1"])
    del connections["lost"]

"""Django in users' own hooks and steps."""

import subprocess
import sys
import threading

import pytest
from django.core.exceptions import FieldError, ValidationError
from django.db import DataError, IntegrityError, OperationalError, ProgrammingError, transaction
from django_imports.models import Sample, Supplier, Tag
from running import apply, messages, reported, run

import phaser
from phaser import Column, Phase, PhaserError, Pipeline, row_step
from phaser.django import ModelColumn, columns_from_model


class SupplierColumn(Column):
    def cast(self, value):
        return Supplier.objects.get(code=value)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ValidationError("%(n)s is odd.", params={"n": 3}), "3 is odd."),
        (ValidationError(["Too long.", "Too odd."]), "Too long. Too odd."),
        (ValidationError({"sku": ["Taken."], "__all__": "No."}), "sku: Taken. No."),
        (Supplier.DoesNotExist("No such supplier."), "No such supplier."),
        (Supplier.DoesNotExist(), "DoesNotExist"),
        (phaser.DataErrorException(ValidationError("Wrapped.")), "Wrapped."),
    ],
)
def test_djangos_errors_are_readable_row_errors(error, message):
    def refuse(value):
        raise error

    assert messages(run([{"n": "3"}], row_step(refuse))) == [message]
    assert messages(apply(Column("n", fix_value_fn=refuse), ["3"])) == [f"n: found '3'; {message}"]


def test_a_missing_record_rejects_its_row(db):
    result = apply(SupplierColumn("code"), ["ACME", "X"], policy="drop_row")

    assert messages(result) == ["code: found 'X'; Supplier matching query does not exist."]
    assert result.rows_written == 1


def test_mistakes_in_the_program_are_faults(db):
    def ask(row):
        with db.cursor() as cursor:
            cursor.execute("SELECT 1 FROM nowhere")

    with pytest.raises((ProgrammingError, OperationalError)):
        run([{"n": 1}], row_step(ask), policy="warn")
    with pytest.raises(FieldError):
        run([{"n": 1}], row_step(lambda row: Supplier.objects.get(cod=1)), policy="warn")


def test_hooks_see_the_callers_transaction(db):
    threads = set()

    class Watching(Column):
        def check_value(self, value):
            threads.add(threading.current_thread())

    columns = [
        ModelColumn("a", Supplier, "code"),
        Watching("b"),
        *columns_from_model(Sample, "shelf"),
    ]
    # Enough rows for the engine to use threads.
    rows = [{"a": "NEW", "b": "", "shelf": ""}] * 25_000 + [{"a": "NEW", "b": "", "shelf": "NEW"}]
    with transaction.atomic(db.alias):
        Supplier.objects.create(code="NEW")
        assert run(rows, columns=columns, chunk_rows=10_000).success
        assert apply(SupplierColumn("code"), ["NEW"], policy="collect").success
        transaction.set_rollback(True, db.alias)

    assert threads == {threading.current_thread()}


def create_tag(row):
    Tag.objects.create(name=row["name"])
    return row


def test_a_failed_query_that_harms_nothing_is_a_row_error(db):
    rows = [{"name": name} for name in "aab"]
    guarded = row_step(transaction.atomic(db.alias)(create_tag))

    with transaction.atomic(db.alias):
        assert reported(run(rows, guarded, policy="drop_row"), "row_num") == [(2,)]
    assert Tag.objects.all().delete()[0] == 2
    assert reported(run(rows, row_step(create_tag), policy="drop_row"), "row_num") == [(2,)]


def test_a_failed_query_that_spoils_the_transaction_stops_the_run(db):
    # In the last row, so that no later query would bring it to light.
    with pytest.raises(IntegrityError) as raised, transaction.atomic(db.alias):
        run([{"name": "a"}] * 2, row_step(create_tag), policy="drop_row")

    assert "with transaction.atomic()" in raised.value.__notes__[0]


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
@pytest.mark.parametrize("disguised", [False, True])
def test_so_does_a_failed_read_on_postgresql(db, disguised):
    def as_number(value):
        try:
            with db.cursor() as cursor:
                cursor.execute("SELECT %s::text::integer", [value])
        except DataError:
            if not disguised:
                raise
            raise ValidationError("Not a number.") from None

    column = Column("n", fix_value_fn=as_number)
    assert reported(apply(column, ["x", "1"]), "row_num") == [(1,)]
    with pytest.raises((DataError, ValidationError)) as raised, transaction.atomic(db.alias):
        apply(column, ["1", "x"])
    assert "transaction unusable" in raised.value.__notes__[0]


@pytest.mark.parametrize("kind", ["csv", "json", "parquet", "xlsx"])
def test_instances_survive_checkpoints_and_outputs(db, tmp_path, kind):
    use = row_step(lambda row: row | {"id": row["supplier"].pk})
    phases = [
        Phase("Find", columns=SupplierColumn("supplier", unique=True)),
        Phase("Use", [use, drop_007]),
    ]
    rows = [{"supplier": code} for code in ("ACME", "007", "GONE")]
    output = tmp_path / f"out.{kind}"
    pipeline = Pipeline(tmp_path / "work", rows, phases, output=output, save_format=kind)

    result = pipeline.run()

    assert [row["supplier"] for row in result.to_records()] == [Supplier(pk=1), Supplier(pk=3)]
    written = Pipeline(source=output).run().to_records()
    assert [row["supplier"] for row in written] == ["ACME", "GONE"]
    assert phaser.read_csv(tmp_path / "work" / "Use_rejected.csv")[0]["supplier"] == "007"
    with pytest.raises(PhaserError, match=r"cannot be stored \(Supplier\)"):
        pipeline.run(from_phase="Use")


@row_step
def drop_007(row):
    if row["id"] == 2:
        raise phaser.DropRowException("secret")
    return row


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_without_django_it_says_what_to_install():
    done = python("import sys; sys.modules['django'] = None; import phaser.django")

    assert "MissingExtraError" in done.stderr
    assert 'pip install ".[django]"' in done.stderr


def test_importing_needs_no_settings():
    done = python("import phaser.django, phaser.errors as e; assert not e.is_fault(ValueError())")

    assert done.returncode == 0, done.stderr

"""When a save happens, and which rows it takes."""

import sys

import polars as pl
import pytest
from django.db import transaction
from django_imports.models import Product, Supplier, Tag
from running import messages, run

import phaser
from phaser import DropRowException, Phase, PhaserError, Pipeline, row_step
from phaser.django import ModelColumn, columns_from_model, save_to_model

ROWS = [{"name": name} for name in "cba"]
SAVE = Phase("Save", [save_to_model(Tag)])


def names():
    return list(Tag.objects.order_by("pk").values_list("name", flat=True))


@row_step
def drop_b(row):
    if row["name"] == "b":
        raise DropRowException("not b")
    return row


@row_step
def fail(row):
    raise ValueError("no")


def test_nothing_is_written_until_the_end(db):
    seen = []

    class Watching(Pipeline):
        phases = [SAVE, Phase("Look", [phaser.context_step(lambda context: seen.append(names()))])]

        def on_success(self, result):
            seen.append((names(), db.in_atomic_block))

    Watching(source=ROWS).run()

    assert seen == [[], (["c", "b", "a"], False)]


def test_a_failed_run_writes_nothing(db, tmp_path):
    class FullDisk(Pipeline):
        def save(self, rows, destination):
            raise OSError("No space left on device")

    assert not run(ROWS, save_to_model(Tag), fail).success
    assert not Pipeline(None, ROWS, [SAVE, Phase(steps=[fail])]).run(check=False).success
    with pytest.raises(OSError, match="No space"):
        FullDisk(None, ROWS, [SAVE], output=tmp_path / "out.csv").run()
    assert names() == []


def test_a_dry_run_checks_and_writes_nothing(db):
    phase = Phase(steps=[save_to_model(Tag, "name")], error_policy="drop_row")

    result = Pipeline(source=[*ROWS, {"name": "x" * 21}], phases=[phase]).run(dry_run=True)

    assert (result.rows_written, result.rows_rejected, names()) == (3, 1, [])
    assert result.extras["save_to_model"]["Tag"] == {"created": 3, "updated": 0, "unchanged": 0}


def test_a_dry_run_finds_what_an_earlier_save_would_create(db):
    link = row_step(lambda row: row | {"supplier__code": row["code"]})
    phase = Phase(steps=[save_to_model(Supplier, "code"), link, save_to_model(Product)])

    with transaction.atomic(db.alias):
        Tag.objects.create(name="mine")
        Pipeline(None, [{"code": "NEW", "sku": "A", "price": 1}], [phase]).run(dry_run=True)

    assert (Supplier.objects.count(), Product.objects.count(), names()) == (3, 0, ["mine"])


def test_a_dry_run_does_not_move_a_sequence_to_its_ids(db):
    rows = [{"id": 1, "name": "a"}, {"id": 9000, "name": "b"}, {"id": None, "name": "c"}]

    assert Pipeline(None, rows, [SAVE]).run(dry_run=True).success
    assert Tag.objects.create(name="z").pk == 1


def test_the_callers_rollback_undoes_it(db):
    with transaction.atomic(db.alias):
        run(ROWS, save_to_model(Tag))
        assert len(names()) == 3
        transaction.set_rollback(True, db.alias)

    assert names() == []


@pytest.mark.parametrize("from_file", [False, True])
def test_rows_rejected_later_are_not_saved(db, tmp_path, from_file):
    phaser.save_csv(tmp_path / "in.csv", ROWS)
    source = tmp_path / "in.csv" if from_file else ROWS
    add = phaser.batch_step(lambda rows: [*rows, {"name": "new"}])
    later = [Phase("Add", [add, phaser.sort_by("name")]), Phase("Drop", [drop_b])]

    Pipeline(tmp_path / "work", source, [SAVE, *later]).run()
    assert names() == ["c", "a"]

    Tag.objects.all().delete()
    run(source, save_to_model(Tag), drop_b)
    assert names() == ["c", "a"]


def test_later_changes_and_filters_shape_only_the_output(db):
    shout = row_step(lambda row: {"name": row["name"].upper()})

    result = run(ROWS, save_to_model(Tag), phaser.filter_rows(pl.col("name") == "a"), shout)

    assert (result.to_records(), names()) == ([{"name": "A"}], ["c", "b", "a"])


def test_renumbering_cannot_confuse_the_rows(db):
    renumber = Phase("Sort", [phaser.sort_by("name")], renumber=True)
    drop = Phase("Drop", [drop_b])

    with pytest.raises(PhaserError, match="renumbered"):
        Pipeline(None, ROWS, [SAVE, renumber, drop]).run()
    assert names() == []
    Pipeline(None, ROWS, [drop, renumber, SAVE, Phase("Again", renumber=True)]).run()
    assert names() == ["a", "c"]


class Saving(Phase):
    steps = [save_to_model(Tag)]


class Dropping(Phase):
    steps = [drop_b]


def test_another_branch_rejects_only_its_own_rows(db, tmp_path, monkeypatch):
    phaser.save_csv(tmp_path / "in.csv", ROWS)
    monkeypatch.setitem(sys.modules, "tag_phases", sys.modules[__name__])
    (tmp_path / "both.yaml").write_text(
        """
        id: both
        steps:
          - {id: read, type: extract, source: {type: file, path: in.csv}}
          - {id: save, type: transform, input: read, phase: "tag_phases:Saving"}
          - {id: drop, type: transform, input: read, phase: "tag_phases:Dropping"}
          - {id: all, type: load, input: save, target: {type: file, path: all.csv}}
          - {id: some, type: load, input: drop, target: {type: file, path: some.csv}}
        """
    )

    assert Pipeline.from_file(tmp_path / "both.yaml").run().rows_rejected == 1
    assert names() == ["c", "b", "a"]


def test_several_saves_share_one_transaction(db):
    suppliers = save_to_model(Supplier, "code")
    link = row_step(lambda row: row | {"supplier__code": row["code"]})
    phases = [Phase("Suppliers", [suppliers]), Phase("Products", [link, save_to_model(Product)])]

    result = Pipeline(None, [{"code": "NEW", "sku": "A", "price": -1}], phases).run(check=False)
    assert "not_a_gift" in messages(result)[0]
    assert Supplier.objects.count() == 3

    result = Pipeline(None, [{"code": "NEW", "sku": "A", "price": 1}], phases).run()
    assert Product.objects.get().supplier.code == "NEW"
    assert list(result.extras["save_to_model"]) == ["Supplier", "Product"]


def test_a_parent_may_be_repeated_on_each_of_its_rows(db):
    link = row_step(lambda row: row | {"supplier__code": row["code"]})
    rows = [{"code": "NEW", "sku": sku, "name": sku, "price": 1} for sku in "bac"]

    run(rows, save_to_model(Supplier, "code"), link, drop_b, save_to_model(Product, "sku"))

    assert Supplier.objects.get(code="NEW").product_set.count() == 2


def test_constraints_wait_for_every_save(db):
    def numbered(row):
        return {"id": 50, "code": "NEW"}

    row = {"sku": "A", "price": 1, "supplier_id": 50}
    assert run([row], save_to_model(Product), row_step(numbered), save_to_model(Supplier)).success
    assert Product.objects.get().supplier.code == "NEW"


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_unknown_natural_key_names_its_row(db, dry_run):
    rows = [{"sku": code, "price": 1, "supplier__code": code} for code in ("007", "7")]
    pipeline = Pipeline(None, rows, [Phase(steps=[save_to_model(Product)])])

    result = pipeline.run(check=False, dry_run=dry_run)

    assert (result.success, result.events["row_num"].to_list()) == (False, [2])
    assert messages(result) == [
        "Row 2 cannot be saved to Product: no supplier has the code '7'. Nothing was saved."
    ]


def test_running_again_saves_only_that_runs_rows(db):
    pipeline = Pipeline(None, ROWS, [SAVE, Phase("Fail", [fail])])
    pipeline.run(check=False)
    pipeline.source, pipeline.phases = [{"name": "z"}], [SAVE]

    pipeline.run()

    assert names() == ["z"]


def test_each_file_of_a_batch_stands_alone(db, tmp_path):
    for file, cells in {"1": "ab", "2": "ca", "3": "d"}.items():
        phaser.save_csv(tmp_path / f"{file}.csv", [{"name": name} for name in cells])

    results = Pipeline(tmp_path / "work", phases=[SAVE]).run_many(tmp_path, tmp_path / "out")

    assert [result.success for result in results] == [True, False, True]
    assert names() == ["a", "b", "d"]
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["1.csv", "3.csv"]


def test_a_resumed_run_saves_once_and_never_skips_the_save(db, tmp_path):
    first = Phase("First", [drop_b])
    Pipeline(tmp_path, ROWS, [first, SAVE, Phase("Last", [fail])]).run(check=False)
    mended = Pipeline(tmp_path, ROWS, [first, SAVE, Phase("Last")])

    with pytest.raises(PhaserError, match=r"Cannot resume from 'Last'.*save_to_model"):
        mended.run(from_phase="Last")
    mended.run(from_phase="Save")

    assert names() == ["c", "a"]


def test_a_resumed_run_never_clears_what_a_full_run_keeps(db, tmp_path):
    Product.objects.create(sku="A", supplier_id=1, price=1, stock=9, ends="2030-01-01")

    def run_then_resume(columns):
        phases = [Phase("Check", columns=columns), Phase("Save", [save_to_model(Product, "sku")])]
        pipeline = Pipeline(tmp_path, [{"sku": "A"}], phases)
        for start in (None, None, "Save"):
            pipeline.run(from_phase=start)

    run_then_resume(columns_from_model(Product, ["sku", "name", "stock", "ends"]))
    with pytest.raises(PhaserError, match="whether the source lacked 'ends' or"):
        run_then_resume([phaser.DateColumn("ends", required=False)])
    assert Product.objects.filter(stock=9, ends="2030-01-01").exists()


@pytest.mark.parametrize("names", [["Check"], ["Check", "Save"]], ids=["one phase", "two"])
def test_corrected_rejects_are_saved_as_the_source_would_be(db, tmp_path, names):
    Product.objects.create(sku="A", supplier_id=1, price=1, name="Anvil", ends="2030-01-01")
    Supplier.objects.create(pk=7, code="SEVEN")

    @row_step
    def not_dear(row):
        assert row["price"] < 50
        return row

    columns = columns_from_model(Product, exclude="supplier")
    phases = [Phase(name) for name in names]
    phases[0].columns = [*columns, ModelColumn("supplier", Supplier, "code")]
    phases[-1].steps = [not_dear, save_to_model(Product, "sku")]
    (tmp_path / "in.csv").write_text("sku,supplier,price\nA,007,99.25\n")
    Pipeline(tmp_path / "work", tmp_path / "in.csv", phases).run(check=False)
    rejects = (tmp_path / "work" / f"{names[-1]}_rejected.csv").read_text()
    (tmp_path / "fixed.csv").write_text(rejects.replace("99.25", "9.00"))

    Pipeline(None, tmp_path / "fixed.csv", phases).run()

    kept = {"name": "Anvil", "ends": "2030-01-01"}
    assert Product.objects.filter(price=9, supplier__code="007", **kept).exists()


def test_no_rows(db, tmp_path):
    (tmp_path / "in.csv").write_text("name\n")

    assert run(tmp_path / "in.csv", save_to_model(Tag, "name")).success


def test_outside_a_pipeline_it_says_so(db):
    phase = Phase(steps=[save_to_model(Tag)])
    phase.load_data(ROWS)

    with pytest.raises(PhaserError, match="cannot be in a graph, or in a phase that is run alone"):
        phase.run()


def test_rejects_of_a_later_phase_cannot_miss_the_save(db, tmp_path):
    short = phaser.Column("name", max_length=1)
    phases = [SAVE, Phase("Later", columns=short, error_policy="drop_row")]
    Pipeline(tmp_path / "work", [{"name": "a"}, {"name": "bb"}], phases).run()
    rejected = (tmp_path / "work/Later_rejected.csv").read_text()
    (tmp_path / "fixed.csv").write_text(rejected.replace("bb", "b"))
    with pytest.raises(PhaserError, match="would miss"):
        Pipeline(None, tmp_path / "fixed.csv", phases).run()

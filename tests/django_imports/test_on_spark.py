"""Spark's executors have no Django project, so all of this is refused before any work."""

import pytest
from django.test.utils import CaptureQueriesContext
from django_imports.models import Product, Sample, Supplier, Tag

from phaser import Column, Phase, PhaserError, Pipeline
from phaser.django import ModelColumn, columns_from_model, save_to_model

pytestmark = pytest.mark.parametrize("db", ["sqlite"], indirect=True)

ROWS = [{"name": "ACME"}, {"name": "GONE"}]


@pytest.mark.parametrize(
    ("phase", "step", "why"),
    [
        (Phase(steps=[save_to_model(Tag)]), "save_to_model(Tag)", "one transaction"),
        (Phase(columns=ModelColumn("name", Supplier.current.all(), "code")), "columns", "'name'"),
        (Phase(columns=columns_from_model(Product, "supplier")), "columns", "'supplier'"),
        (Phase(columns=columns_from_model(Sample, "email")), "columns", "'email' needs Django"),
    ],
    ids=range(4),
)
def test_it_is_refused_with_the_way_out(db, spark, tmp_path, phase, step, why):
    pipeline = Pipeline(tmp_path / "work", ROWS, [Phase("First"), phase])

    with CaptureQueriesContext(db) as queries, pytest.raises(PhaserError) as raised:
        pipeline.run(spark=spark)

    message = str(raised.value)
    assert message.startswith(f"Step {step!r} cannot run on Spark")
    assert why in message
    assert "Run the pipeline without spark=, or" in message
    assert not queries
    assert not (tmp_path / "work").exists()


def test_the_way_out(db, spark):
    codes = Column("name", allowed_values=Supplier.current.values_list("code", flat=True))

    result = Pipeline(None, ROWS, [Phase(columns=codes)], error_policy="drop_row").run(spark=spark)

    assert result.to_records() == [{"name": "ACME"}]

"""The `lookup` job: ids checked against a Django model in SQLite.

Each entry starts from the same ids as text, and must find the same bad ones. `ModelColumn` is
timed as a whole pipeline. Runs alternate in one process. Needs the `django` extra.
"""

import argparse
import random
import statistics
import tempfile
from pathlib import Path
from time import perf_counter

import django
import polars as pl
from django.conf import settings
from django.db import connection, models

import phaser
from phaser.django import ModelColumn

BAD_SHARE = 0.02


def create_products(database: Path, records: int):
    settings.configure(
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}}
    )
    django.setup()

    class Product(models.Model):
        id = models.IntegerField(primary_key=True)
        name = models.CharField(max_length=20)

        class Meta:
            app_label = "shop"

    with connection.schema_editor() as editor:
        editor.create_model(Product)
    Product.objects.bulk_create(Product(n, f"Product {n}") for n in range(records))
    return Product


def orders(rows: int, records: int) -> pl.DataFrame:
    dice = random.Random(1)
    ids = (dice.randrange(records) + records * (dice.random() < BAD_SHARE) for _ in range(rows))
    return pl.DataFrame({"product": list(map(str, ids))})


def with_model_column(model, frame: pl.DataFrame) -> list[str]:
    phase = phaser.Phase(columns=ModelColumn("product", model), error_policy="drop_row")
    return phaser.Pipeline(source=frame, phases=[phase]).run().events["value"].to_list()


def with_bulk_queries(model, frame: pl.DataFrame) -> list[str]:
    cells = frame["product"].to_list()
    ids, size = list(set(map(int, cells))), connection.features.max_query_params
    found = set()
    for start in range(0, len(ids), size):
        batch = model.objects.filter(pk__in=ids[start : start + size])
        found.update(batch.values_list("pk", flat=True))
    return [cell for cell in cells if int(cell) not in found]


def with_a_query_per_row(model, frame: pl.DataFrame) -> list[str]:
    return [cell for cell in frame["product"] if not model.objects.filter(pk=cell).exists()]


ENTRIES = {
    "ModelColumn": with_model_column,
    "bulk `__in` queries by hand": with_bulk_queries,
    "a query per row": with_a_query_per_row,
}


def compare(model, frame: pl.DataFrame, repeats: int) -> None:
    # This run also warms phaser up.
    expected = with_model_column(model, frame)
    samples = {name: [] for name in ENTRIES}
    for _ in range(repeats):
        for name, find_bad in ENTRIES.items():
            started = perf_counter()
            found = find_bad(model, frame)
            samples[name].append(perf_counter() - started)
            if not found or found != expected:
                raise SystemExit(f"{name} found {len(found):,} bad ids, not {len(expected):,}.")
    print(f"{frame.height:,} ids, {frame.n_unique():,} distinct, {len(expected):,} bad\n")
    print("| Method | Time | Time / ModelColumn's |")
    print("|---|--:|--:|")
    for name, seconds in samples.items():
        pairs = zip(seconds, samples["ModelColumn"], strict=True)
        ratio = statistics.median(a / b for a, b in pairs)
        print(f"| {name} | {statistics.median(seconds) * 1000:,.0f} ms | {ratio:.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--records", type=int, default=100_000, help="in the model's table")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model = create_products(Path(folder, "shop.sqlite3"), arguments.records)
        compare(model, orders(arguments.rows, arguments.records), arguments.repeats)
        connection.close()


if __name__ == "__main__":
    main()

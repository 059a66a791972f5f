from catalog.models import Category, Product, Supplier
from phaser import Column, Phase, Pipeline
from phaser.django import ModelColumn, columns_from_model, save_to_model


class CategoryColumn(Column):
    """A category's name, in any case, as its record."""

    # One query for each distinct name, not for each row.
    cache = True

    def cast(self, value):
        name = super().cast(value)
        # If there is none, `DoesNotExist` rejects the row.
        return Category.objects.get(name__iexact=name) if name else None


class Products(Phase):
    columns = [
        *columns_from_model(Product, exclude=["supplier", "category"]),
        ModelColumn("supplier", Supplier.objects.filter(active=True), field="code", null=False),
        CategoryColumn("category", required=False),
    ]
    steps = [save_to_model(Product, unique_fields=["sku"])]
    # So that a supplier's own `id` column is not taken for ours.
    undeclared = "drop"


class PriceList(Pipeline):
    phases = [Products]
    error_policy = "drop_row"
    max_rejected = 0.5


def summary(result):
    """What a run of `PriceList` did, in a sentence."""
    if not result.success:
        return "Nothing was saved."
    counts = result.extras.get("save_to_model", {}).get("Product", {})
    counts = {**counts, "rejected": result.rows_rejected}
    text = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    return f"Nothing was saved. An import would give: {text}." if result.dry_run else f"{text}."

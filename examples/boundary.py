"""A boundary catches a join that repeats orders, and passes the mended one.

Run it with `python examples/boundary.py`.
"""

import polars as pl

from phaser import Boundary, Contract, ContractViolationError, Schema, Step

ORDERS = pl.DataFrame(
    {"order": [1, 2, 3], "currency": ["EUR", "GBP", "EUR"], "amount": [20.0, 35.0, 12.5]}
)
RATES = pl.DataFrame(
    {"currency": ["EUR", "GBP", "GBP"], "month": [2, 1, 2], "rate": [1.1, 1.2, 1.3]}
)

boundary = Boundary(
    source=Contract(
        "orders",
        schema=Schema(order="Int64", currency="String", amount="Float64"),
        steps=[
            Step("rows_distinct", columns_subset="order"),
            Step("col_vals_in_set", columns="currency", set=["EUR", "GBP"]),
        ],
        on_violation="raise",
    ),
    target=Contract(
        "orders in dollars",
        direction="target",
        schema=Schema(order="Int64", dollars="Float64"),
        steps=[
            Step("rows_distinct", columns_subset="order"),
            Step("col_vals_gt", columns="dollars", value=0),
        ],
        on_violation="raise",
    ),
)


def in_dollars(orders, rates):
    joined = orders.join(rates, on="currency", how="left", maintain_order="left")
    return joined.select("order", dollars=pl.col("amount") * pl.col("rate"))


def buggy(orders):
    """GBP has two rates, so each order in pounds comes out twice."""
    return in_dollars(orders, RATES)


def mended(orders):
    return in_dollars(orders, RATES.filter(month=2))


if __name__ == "__main__":
    try:
        boundary.run(ORDERS, buggy)
    except ContractViolationError as error:
        print(error)
        for step in error.validation.steps:
            if not step.passed:
                print(step.failure_text)
        print(error.validation.get_sundered_data("fail").to_dicts(), end="\n\n")

    print(boundary.run(ORDERS, mended).get_report())

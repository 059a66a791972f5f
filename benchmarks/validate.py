"""The `validate` job: ten rules on a frame in memory, by phaser and by its peers.

Each library builds its contract once, outside the timing, and reports every rule's failures.
Runs alternate in one process. Needs the `bench` extra.
"""

import argparse
import statistics
import warnings
from collections import Counter
from time import perf_counter

import dataframely as dy
import numpy as np
import pandera.errors
import pandera.pandas
import pandera.polars
import pointblank as pb
import polars as pl

import phaser

STATUSES = ["new", "paid", "shipped", "returned"]
REGIONS = ["north", "south", "east", "west", "centre", "islands", "overseas", "online"]
EMAIL = r"^[a-z0-9.]+@[a-z]+\.[a-z]+$"

# Each rule's name, and the step that phaser and Pointblank both write for it.
STEPS = {
    "id null": ("col_vals_not_null", {"columns": "id"}),
    "id unique": ("rows_distinct", {"columns_subset": ["id"]}),
    "store null": ("col_vals_not_null", {"columns": "store"}),
    "email null": ("col_vals_not_null", {"columns": "email"}),
    "email value": ("col_vals_regex", {"columns": "email", "pattern": EMAIL, "na_pass": True}),
    "status value": ("col_vals_in_set", {"columns": "status", "set": STATUSES}),
    "region value": ("col_vals_in_set", {"columns": "region", "set": REGIONS}),
    "quantity value": ("col_vals_between", {"columns": "quantity", "left": 1, "right": 100}),
    "price value": ("col_vals_ge", {"columns": "price", "value": 0}),
    "weight value": ("col_vals_between", {"columns": "weight", "left": 0, "right": 50}),
}


def orders(rows: int, duplicates: bool = False, scattered: bool = False) -> pl.DataFrame:
    """Shuffled orders, 2% of them bad. With `duplicates`, another 1% repeat an id."""
    rng = np.random.default_rng(0)

    def among(choices):
        return pl.Series(choices).gather(rng.integers(0, len(choices), rows))

    ids = rng.permutation(rows) * (1_000_003 if scattered else 1) + 1
    if duplicates:
        ids[: rows // 100] = ids[-(rows // 100) :]
    frame = pl.DataFrame(
        {
            "id": ids,
            "store": among([f"store {number}" for number in range(40)]),
            "email": "user." + pl.Series(rng.integers(0, rows, rows)).cast(str) + "@example.com",
            "status": among(STATUSES),
            "region": among(REGIONS),
            "quantity": rng.integers(1, 101, rows),
            "price": rng.uniform(0, 500, rows).round(2),
            "weight": rng.uniform(0, 50, rows).round(3),
        }
    )
    faults = [
        ("quantity", 0), ("email", "nobody"), ("store", None), ("email", None), ("status", "lost"),
        ("region", "mars"), ("price", -4.5), ("weight", 80.0),
    ]  # fmt: skip
    bad = rng.choice(rows, rows // 50, replace=False)
    for index, (name, value) in enumerate(faults):
        frame = frame.with_columns(frame[name].scatter(bad[index :: len(faults)], value))
    return frame.rechunk()


def with_contract(library):
    steps = [library.Step(method, **arguments) for method, arguments in STEPS.values()]
    contract = library.Contract("orders", steps=steps)

    def counts(validation):
        return dict(zip(STEPS, validation.n_failed().values(), strict=True))

    return contract.validate, counts


def with_pandera(pa):
    schema = pa.DataFrameSchema(
        {
            "id": pa.Column(
                unique=True, **({} if pa is pandera.polars else {"report_duplicates": "all"})
            ),
            "store": pa.Column(),
            "email": pa.Column(checks=pa.Check.str_matches(EMAIL)),
            "status": pa.Column(checks=pa.Check.isin(STATUSES), nullable=True),
            "region": pa.Column(checks=pa.Check.isin(REGIONS), nullable=True),
            "quantity": pa.Column(checks=pa.Check.in_range(1, 100), nullable=True),
            "price": pa.Column(checks=pa.Check.ge(0), nullable=True),
            "weight": pa.Column(checks=pa.Check.in_range(0, 50), nullable=True),
        }
    )

    def validate(frame):
        try:
            schema.validate(frame, lazy=True)
        except pandera.errors.SchemaErrors as errors:
            return errors.failure_cases
        raise AssertionError("pandera found nothing wrong.")

    def counts(cases):
        kinds = {"not_nullable": "null", "field_uniqueness": "unique"}
        pairs = zip(cases["column"], cases["check"], strict=True)
        return Counter(f"{column} {kinds.get(check, 'value')}" for column, check in pairs)

    return validate, counts


class Orders(dy.Schema):
    id = dy.Int64(primary_key=True)
    store = dy.String(nullable=False)
    email = dy.String(nullable=False, regex=EMAIL)
    status = dy.String(nullable=True, check=lambda status: status.is_in(STATUSES))
    region = dy.String(nullable=True, check=lambda region: region.is_in(REGIONS))
    quantity = dy.Int64(nullable=True, min=1, max=100)
    price = dy.Float64(nullable=True, min=0, allow_inf=True, allow_nan=True)
    weight = dy.Float64(nullable=True, min=0, max=50, allow_inf=True, allow_nan=True)


def with_dataframely(convert=lambda frame: frame):
    def counts(by_rule):
        found = Counter()
        for rule, count in by_rule.items():
            column, _, kind = rule.replace("primary_key", "id|unique").partition("|")
            kind = {"nullability": "null", "unique": "unique"}.get(kind, "value")
            found[f"{column} {kind}"] += count
        return found

    return lambda frame: Orders.filter(convert(frame))[1].counts(), counts


def compare(shape: str, frame, repeats: int) -> None:
    on_polars = isinstance(frame, pl.DataFrame)
    entries = {
        "phaser": with_contract(phaser),
        "Pointblank": with_contract(pb),
        "pandera": with_pandera(pandera.polars if on_polars else pandera.pandas),
        "dataframely": with_dataframely() if on_polars else with_dataframely(pl.from_pandas),
    }
    # This run also warms each library up.
    found = {name: +Counter(counts(run(frame))) for name, (run, counts) in entries.items()}
    if not found["phaser"] or any(counts != found["phaser"] for counts in found.values()):
        raise SystemExit(f"The libraries disagree on {shape}: {found}")
    samples = {name: [] for name in entries}
    for _ in range(repeats):
        for name, (run, _) in entries.items():
            started = perf_counter()
            run(frame)
            samples[name].append(perf_counter() - started)
    for name, seconds in samples.items():
        ratio = statistics.median(a / b for a, b in zip(seconds, samples["phaser"], strict=True))
        milliseconds = statistics.median(seconds) * 1000
        print(f"| {shape} | {name} | {milliseconds:,.1f} ms | {ratio:.2f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument(
        "--scattered", action="store_true", help="ids far apart, which rules out phaser's bitmap"
    )
    arguments = parser.parse_args()
    rows, repeats, scattered = arguments.rows, arguments.repeats, arguments.scattered
    warnings.simplefilter("ignore")
    print("| Table | Library | Time | Time / phaser's |")
    print("|---|---|--:|--:|")
    frame = orders(rows, scattered=scattered)
    compare(f"{rows:,} Polars rows", frame, repeats)
    compare(f"{rows:,} Polars rows, with duplicates", orders(rows, True, scattered), repeats)
    compare(f"{rows:,} pandas rows", frame.to_pandas(), repeats)
    compare("100 Polars rows", orders(100), repeats * 5)


if __name__ == "__main__":
    main()

"""Each feature as a user would write it in Polars: WORK SOURCE OUTPUT [STORES].

Where rows can be bad they are written too, but with no reasons.
"""

import sys
from pathlib import Path

import polars as pl
from contract_in_polars import CONTRACT_QUALITY, CONTRACT_STEPS
from functions import add_running_total, add_share_in_pandas, add_share_in_polars, is_deliverable
from shared import MEASURES, add_total
from tables import scan, write
from with_polars import GOOD, read_typed

TYPES = {"int": pl.Int64, "float": pl.Float64, "string": pl.String}


def read(source):
    return scan(source, id=pl.Int64, quantity=pl.Int64, store=pl.Int64, price=pl.Float64)


def sifted(frame, good):
    frame.remove(good).write_csv("rejected.csv")
    return frame.filter(good)


def sparse_json(source):
    frame = pl.read_ndjson(source, infer_schema_length=None)
    while nested := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(nested, separator="__")
    return frame


def check_value(source):
    frame = read(source).collect()
    return sifted(frame, pl.Series(list(map(is_deliverable, frame["customer"].to_list()))))


def row_function(source):
    frame = read(source).collect()
    rows = frame.select("quantity", "price").iter_rows(named=True)
    return frame.with_columns(total=pl.Series([add_total(row)["total"] for row in rows]))


def batch_rows(source):
    return pl.DataFrame(add_running_total(read(source).collect().to_dicts()))


def polars_frame(source):
    return add_share_in_polars(read(source).collect())


def pandas_frame(source):
    return pl.from_pandas(add_share_in_pandas(read(source).collect().to_pandas()))


def derive_filter(source):
    rows = read(source).with_columns(total=pl.col("price") * pl.col("quantity"))
    return rows.filter(pl.col("total") > 100_000)


def join(source, stores):
    return read(source).join(scan(stores, store=pl.Int64), "store", "left", maintain_order="left")


def pivot_rows(source):
    frame = scan(source, id=pl.Int64, quantity=pl.Int64).collect()
    return frame.pivot("kind", index="id", values="quantity")


def unpivot_rows(source):
    """Each row's cells stay together, as they do in phaser."""
    return read(source).unpivot(["quantity", "store"], index="id").sort("id", maintain_order=True)


def contract(source):
    frame = read(source).collect()
    frame = sifted(frame, pl.all_horizontal(CONTRACT_STEPS))
    assert frame.select(CONTRACT_QUALITY).item()
    return frame


WORK = {
    "convert": read,
    "typed": lambda source: sifted(read_typed(source).collect(), GOOD),
    "columns_500": lambda source: scan(source, **{n: TYPES[kind] for n, kind in MEASURES.items()}),
    "sparse_json": sparse_json,
    "check_value": check_value,
    "row_function": row_function,
    "batch_rows": batch_rows,
    "batch_groups": batch_rows,
    "polars_frame": polars_frame,
    "polars_groups": polars_frame,
    "pandas_frame": pandas_frame,
    "pandas_groups": pandas_frame,
    "ten_phases": lambda source: read(source).with_columns(
        **{f"n{n}": pl.col("quantity") + n for n in range(9)}
    ),
    "derive_filter": derive_filter,
    "sort": lambda source: read(source).sort("region", "price", maintain_order=True),
    "deduplicate": lambda source: read(source).unique("id", keep="last", maintain_order=True),
    "join": join,
    "pivot_rows": pivot_rows,
    "unpivot_rows": unpivot_rows,
    "contract": contract,
}

if __name__ == "__main__":
    source, output, *extras = map(Path, sys.argv[2:])
    write(WORK[sys.argv[1]](source, *extras), output)

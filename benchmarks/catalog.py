"""The features: each one's input, and its steps in YAML.

Under the same name, `jobs/declared.py` has its phases, and `jobs/by_peer.py` has
what a user would otherwise write.
"""

from typing import NamedTuple

import yaml
from jobs.shared import MEASURES
from timing import JOBS


class Feature(NamedTuple):
    # The keys of each YAML transform.
    transforms: list[dict]
    shape: str = "sound"
    peer: str = "Polars"
    # Shapes whose rows are huge, or slow in any library, get this many times fewer.
    fewer: int = 1
    reads: str = "csv"
    writes: str = "csv"
    # Its name in those two files, if it is not the feature's.
    work: str | None = None
    # The shape and rows of an extra source.
    extra: tuple[str, int] | None = None


ORDERS = {"columns": yaml.safe_load((JOBS / "clean.yaml").read_text())["steps"][1]["columns"]}
NUMBERS = {
    "columns": [
        *({"name": name, "type": "int"} for name in ("id", "quantity", "store")),
        {"name": "price", "type": "float"},
    ]
}
WITH_PYTHON = "Polars + the same function"


def operations(*each):
    return [{**NUMBERS, "operations": list(each)}]


def converting(**options):
    return Feature([NUMBERS], work="convert", **options)


def step(name, **options):
    transform = {**NUMBERS, "step": f"declared:{name}"}
    return Feature([transform], **{"peer": WITH_PYTHON, **options})


FEATURES = {
    "typed": Feature([ORDERS], "orders"),
    "mostly_bad": Feature([ORDERS], "mostly_bad", work="typed"),
    "columns_500": Feature(
        [{"columns": [{"name": name, "type": kind} for name, kind in MEASURES.items()]}],
        "measures",
        fewer=50,
    ),
    "long_text": converting(shape="letters", fewer=20),
    "sparse_json": Feature([{"operations": [{"flatten": True}]}], "sparse", fewer=5, reads="jsonl"),
    "check_value": Feature([{"phase": "declared:Hooked"}], peer=WITH_PYTHON),
    "row_function": step("row_total"),
    "batch_rows": step("whole_batch", fewer=5),
    "batch_groups": step("grouped_batch", fewer=5),
    "polars_frame": step("whole_polars"),
    "polars_groups": step("grouped_polars"),
    "pandas_frame": step("whole_pandas"),
    "pandas_groups": step("grouped_pandas"),
    "ten_phases": Feature(
        [NUMBERS, *({"operations": [{"add": {f"n{n}": f"quantity + {n}"}}]} for n in range(9))]
    ),
    "derive_filter": Feature(
        operations({"add": {"total": "price * quantity"}}, {"filter": "total > 100000"})
    ),
    "sort": Feature(operations({"sort": ["region", "price"]})),
    "deduplicate": Feature(operations({"distinct": ["id"]}), "repeated"),
    "join": Feature(
        operations({"lookup": {"input": "stores", "on": "store"}}), extra=("stores", 8000)
    ),
    "pivot_rows": Feature([{"phase": "declared:Pivoted"}], "readings"),
    "unpivot_rows": step("melted", peer="Polars"),
    "contract": Feature(
        [{**NUMBERS, "contract": {"ref": str(JOBS / "contract.yaml"), "on_error": "skip"}}]
    ),
    "csv": converting(),
    "read_tsv": converting(reads="tsv"),
    "write_tsv": converting(writes="tsv"),
    "read_gzip": converting(reads="csv.gz"),
    "write_gzip": converting(writes="csv.gz"),
    "read_json": converting(reads="json", fewer=5),
    "write_json": converting(writes="json"),
    "read_jsonl": converting(reads="jsonl", fewer=5),
    "write_jsonl": converting(writes="jsonl"),
    "read_parquet": converting(reads="parquet"),
    "write_parquet": converting(writes="parquet"),
    "read_excel": converting(reads="xlsx", fewer=50),
    "write_excel": converting(writes="xlsx", fewer=50),
}

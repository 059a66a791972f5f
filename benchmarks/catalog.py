"""The features: each one's input, and its steps in YAML.

The function of the same name in `jobs/declared.py` gives its phases, and the one in
`jobs/by_peer.py` is what a user would otherwise write.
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
    # The name of its two functions, if it is not the feature's.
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
FORMATS = {"tsv": 1, "csv.gz": 5, "json": 5, "jsonl": 5, "parquet": 1, "xlsx": 100}
WITH_PYTHON = "Polars + the same function"


def operations(*each):
    return [{**NUMBERS, "operations": list(each)}]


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
    "long_text": Feature([NUMBERS], "letters", fewer=20, work="convert"),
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
    "csv": Feature([NUMBERS], work="convert"),
    **{
        f"{way}_{extension.split('.')[-1]}": Feature(
            [NUMBERS], fewer=fewer, work="convert", **{f"{way}s": extension}
        )
        for extension, fewer in FORMATS.items()
        for way in ("read", "write")
    },
}

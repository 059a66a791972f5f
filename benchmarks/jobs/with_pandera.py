"""`clean`, and `batch` as a loop over it, in pandas and pandera: JOB SOURCE FOLDER."""

import sys
from pathlib import Path

import pandas as pd
import pandera.pandas as pa
from shared import REGIONS, STATUSES

SCHEMA = pa.DataFrameSchema(
    {
        "id": pa.Column(),
        "quantity": pa.Column(checks=pa.Check.in_range(1, 1000)),
        "store": pa.Column(),
        "price": pa.Column(checks=pa.Check.ge(0)),
        "weight": pa.Column(checks=pa.Check.ge(0)),
        "ordered": pa.Column(),
        "shipped": pa.Column(),
        "status": pa.Column(checks=pa.Check.isin(STATUSES)),
        "region": pa.Column(checks=pa.Check.isin(REGIONS)),
        "gift": pa.Column(),
        "customer": pa.Column(),
        "note": pa.Column(nullable=True),
    },
    drop_invalid_rows=True,
)
WHOLE = ["id", "quantity", "store"]


def clean(source, good_path, rejected_path):
    text = pd.read_csv(source, dtype=str)
    frame = text.assign(
        **{
            name: pd.to_numeric(text[name], errors="coerce") for name in [*WHOLE, "price", "weight"]
        },
        ordered=pd.to_datetime(text["ordered"], format="%Y-%m-%d", errors="coerce"),
        shipped=pd.to_datetime(text["shipped"], format="%Y-%m-%d %H:%M:%S", errors="coerce"),
        gift=text["gift"].map({"true": True, "false": False}),
    )
    good = SCHEMA.validate(frame, lazy=True)
    good.astype(dict.fromkeys(WHOLE, "int64")).to_csv(good_path, index=False)
    text.drop(good.index).to_csv(rejected_path, index=False)


job, source, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
if job == "batch":
    (folder / "good").mkdir()
    for file in sorted(source.iterdir()):
        clean(file, folder / "good" / file.name, folder / f"rejected_{file.name}")
else:
    clean(source, folder / "good.csv", folder / "rejected.csv")

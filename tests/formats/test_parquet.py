import io
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
from formats.reading import refusal, rows

from phaser import Pipeline


def parquet(columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


def test_types_are_kept():
    row = {"code": "007", "cost": Decimal("1.10"), "at": datetime(2024, 1, 31, tzinfo=UTC)}
    assert rows(parquet([row]), "in.parquet") == [row]


def test_a_nameless_column_is_named_as_in_csv():
    assert rows(parquet({"": [1], "b": [2]}), "in.parquet") == [{"column_1": 1, "b": 2}]


def test_a_damaged_name_is_refused():
    damaged = parquet({"price": [1]}).replace(b"price", b"pr\x8dce")
    assert refusal(damaged, "in.parquet")["code"] == "unreadable"


def test_a_column_of_mixed_types_is_written_as_text(tmp_path):
    Pipeline(source=[{"a": 1}, {"a": "x"}], output=tmp_path / "out.parquet").run()
    assert pl.read_parquet(tmp_path / "out.parquet")["a"].to_list() == ["1", "x"]

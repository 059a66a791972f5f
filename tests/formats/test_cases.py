"""Kinds of fault that users have reported against other tools."""

import json
from datetime import date
from pathlib import Path

import pytest

import phaser

CASES = json.loads(Path(__file__).with_name("cases.json").read_text(encoding="utf-8"))["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, tmp_path):
    source = tmp_path / case["file_name"]
    source.write_bytes(case["bytes"].encode("latin-1"))
    columns = [getattr(phaser, kind)(name, **options) for kind, name, options in case["columns"]]
    pipeline = phaser.Pipeline(tmp_path / "work", source, [phaser.Phase(columns=columns)])
    if "expect_error" in case:
        with pytest.raises(phaser.DataException) as failure:
            pipeline.run()
        said = failure.value.message.lower()
        assert [word for word in case["expect_error"] if word not in said] == []
    else:
        found = [
            {key: v.isoformat() if isinstance(v, date) else v for key, v in row.items()}
            for row in pipeline.run().to_records()
        ]
        assert found == case["expect_rows"]

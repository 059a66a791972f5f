"""The dead-letter file: each quarantined row with its errors, as JSON Lines."""

import io
import json
from pathlib import Path

import polars as pl

from phaser.events import WARNING
from phaser.formats.json import write_json_lines
from phaser.steps.ledger import Ledger

_REASON = "validation_failed"


def write_dead_letters(ledger: Ledger, contract: str, path: Path) -> None:
    """`payload` is the row as it entered the step."""
    rows = ledger.rejected_rows()
    payloads = io.BytesIO()
    write_json_lines(rows, payloads)
    errors = (
        ledger.log.problems(ledger.start)
        .filter(pl.col("type") != WARNING)
        .group_by("row_num")
        .agg(pl.col("line").first(), validation_errors=pl.struct("column", "code", "message"))
    )
    about = rows.numbers.to_frame("row_num").join(errors, "row_num", "left", maintain_order="left")
    head = f'{{"reason":{json.dumps(_REASON)},"contract":{json.dumps(contract)},"payload":'.encode()
    with path.open("wb") as stream:
        # Both are one JSON object a line, so the two are joined as text.
        details = about.write_ndjson().encode().splitlines()
        for payload, detail in zip(payloads.getvalue().splitlines(), details, strict=True):
            stream.write(b"".join((head, payload, b",", detail[1:], b"\n")))

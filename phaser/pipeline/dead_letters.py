"""The dead-letter file: each quarantined row with its errors, as JSON Lines."""

import io
from pathlib import Path

import polars as pl

from phaser.events import ERROR, WARNING
from phaser.formats.json import write_json_lines
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM

_PIECE_ROWS = 2**15


def write_dead_letters(ledger: Ledger, contract: str, path: Path) -> None:
    """`payload` is the row as it entered the step. Rows that fail the run are not set aside."""
    rows = ledger.rejected_rows()
    problems = ledger.log.since(ledger.start)
    failed = problems.rows("type", ERROR)
    rows = rows.filter(~rows.has(failed)) if len(failed) else rows
    with path.open("wb") as stream:
        for piece in rows.pieces(_PIECE_ROWS):
            payloads = io.BytesIO()
            write_json_lines(rows.with_chunks([piece]), payloads)
            numbers = piece.get_column(PHASER_ROW_NUM)
            errors = problems.about(numbers).filter(pl.col("type") != WARNING)
            about = _about(numbers, errors, contract)
            # Both are one JSON object a line, so the two are joined as text.
            details = about.write_ndjson().encode().splitlines()
            for payload, detail in zip(payloads.getvalue().splitlines(), details, strict=True):
                stream.write(b"".join((b'{"payload":', payload, b",", detail[1:], b"\n")))


def _about(numbers: pl.Series, errors: pl.DataFrame, contract: str) -> pl.DataFrame:
    # On an extract, the contract's policy also covers lines that cannot be read.
    judged = pl.col("step").is_in([contract, "read"]).any()
    found = errors.group_by("row_num").agg(
        reason=pl.when(judged).then(pl.lit("validation_failed")).otherwise(pl.lit("step_failed")),
        contract=pl.when(judged).then(pl.lit(contract)),
        line=pl.col("line").first(),
        validation_errors=pl.struct("column", "code", "message"),
    )
    return numbers.to_frame("row_num").join(found, "row_num", "left", maintain_order="left")

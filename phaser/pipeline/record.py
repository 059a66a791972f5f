"""The record that a run leaves in its working directory. `phaser.report` reads it."""

import json
from typing import Any

import polars as pl

from phaser.formats.staging import Staging
from phaser.pipeline.job import LOG, RECORD
from phaser.pipeline.line_runs import runs_of
from phaser.pipeline.log import log_text
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.snapshot import FORMAT_VERSION
from phaser.pipeline.workdir import PRIVATE, WorkingDirectory
from phaser.raised import place_of
from phaser.table.streams import write_arrow
from phaser.version import VERSION

EVENTS = f"{PRIVATE}/events.arrow"
LINES = f"{PRIVATE}/lines.arrow"
# Up to this many runs of lines are cheaper to keep in the record than in a file of their own.
_FEW_RUNS = 50


def write_record(
    result: PipelineResult, fault: BaseException | None, folder: WorkingDirectory, staging: Staging
) -> None:
    record, staged = record_of(result), [LOG, RECORD]
    if fault and (place := place_of(fault)):
        record["fault_at"] = place
    tables = {EVENTS: result.log.batches(filtered=True), LINES: _lines(result, record)}
    for name, frames in tables.items():
        if frames:
            write_arrow(frames, staging.path_for(folder.claim(name)), "lz4")
            staged.append(name)
    log, path = (staging.path_for(folder.claim(name)) for name in (LOG, RECORD))
    log.write_text(log_text(result, fault), encoding="utf-8")
    record["files"] = [n for n in folder.written if n in staged or (folder.path / n).exists()]
    path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def record_of(result: PipelineResult) -> dict[str, Any]:
    """What `run.json` holds, but for lines and the names of files."""
    routes = {phase.name: dict(phase.route) for phase in result.phases}
    for name in routes.keys() & result.inputs.keys():
        routes[name]["input"] = result.inputs[name]
    versions = {"format_version": FORMAT_VERSION, "phaser_version": VERSION}
    return {**versions, **result.to_dict(), "routes": routes}


def _lines(result: PipelineResult, record: dict[str, Any]) -> list[pl.DataFrame]:
    """Put short runs of lines in `record`, and return the long ones."""
    long = []
    for phase in result.phases:
        for side, lines in phase.lines.items():
            runs = runs_of(lines)
            if runs.height <= _FEW_RUNS:
                record["routes"][phase.name][f"lines_{side}"] = runs.rows()
            else:
                long.append(runs.with_columns(phase=pl.lit(phase.name), side=pl.lit(side)))
    return long

"""The record that a run leaves in its working directory."""

import json

from phaser.formats.staging import Staging
from phaser.pipeline.job import LOG, RECORD
from phaser.pipeline.log import log_text
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.snapshot import FORMAT_VERSION
from phaser.pipeline.workdir import WorkingDirectory
from phaser.version import VERSION


def write_record(
    result: PipelineResult, fault: BaseException | None, folder: WorkingDirectory, staging: Staging
) -> None:
    log, record = (staging.path_for(folder.claim(name)) for name in (LOG, RECORD))
    log.write_text(log_text(result, fault), encoding="utf-8")
    files = [n for n in folder.written if n in (LOG, RECORD) or (folder.path / n).exists()]
    versions = {"format_version": FORMAT_VERSION, "phaser_version": VERSION}
    text = json.dumps({**versions, **result.to_dict(), "files": files}, indent=2)
    record.write_text(text + "\n", encoding="utf-8")

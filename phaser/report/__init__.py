"""Showing what happened in a run, from what it recorded. The pipeline is never imported."""

from phaser.pipeline import PipelineResult
from phaser.report.changes import phase_diffs
from phaser.report.page import fragment, page
from phaser.report.run_record import RunRecord
from phaser.report.write import write_report

__all__ = ["phase_diffs", "write_report"]


def result_page(result: PipelineResult) -> str:
    return page(RunRecord.of(result))


def result_fragment(result: PipelineResult) -> str:
    return fragment(RunRecord.of(result))

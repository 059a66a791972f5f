"""Pipelines: running phases from a source to an output, and what a run leaves behind."""

from phaser.pipeline.pipeline import Pipeline
from phaser.pipeline.result import PipelineResult

__all__ = ["Pipeline", "PipelineResult"]

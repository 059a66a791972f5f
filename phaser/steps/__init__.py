"""The four step decorators and the built-in steps."""

from phaser.steps.base import Step
from phaser.steps.batch import batch_step
from phaser.steps.context import context_step
from phaser.steps.dataframe import dataframe_step
from phaser.steps.row import row_step

__all__ = ["Step", "batch_step", "context_step", "dataframe_step", "row_step"]

"""Contracts on Spark. Each rule is the usual one, run on each part."""

from phaser.spark.contracts.data import FrameData, PhaseData

__all__ = ["FrameData", "PhaseData"]

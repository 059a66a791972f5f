"""A phase: its declaration, and running it on a table."""

from phaser.phase.phase import Phase

__all__ = ["Phase"]

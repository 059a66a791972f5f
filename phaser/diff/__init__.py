"""What changed between two tables."""

from phaser.diff.compare import diff_tables
from phaser.diff.result import TableDiff

__all__ = ["TableDiff", "diff_tables"]

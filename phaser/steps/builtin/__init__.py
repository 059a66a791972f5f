"""Steps that come with phaser."""

from phaser.steps.builtin.columns import derive, drop_columns, select_columns
from phaser.steps.builtin.duplicates import check_unique, drop_duplicate_rows
from phaser.steps.builtin.filter import filter_rows
from phaser.steps.builtin.flatten import flatten_all, flatten_column
from phaser.steps.builtin.lookup import lookup
from phaser.steps.builtin.reshape import pivot, unpivot
from phaser.steps.builtin.sort import sort_by

__all__ = [
    "check_unique",
    "derive",
    "drop_columns",
    "drop_duplicate_rows",
    "filter_rows",
    "flatten_all",
    "flatten_column",
    "lookup",
    "pivot",
    "select_columns",
    "sort_by",
    "unpivot",
]

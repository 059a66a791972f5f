"""Column types, one module each, and the code that applies them to a table."""

from phaser.columns.base import Column
from phaser.columns.boolean import BooleanColumn
from phaser.columns.date import DateColumn
from phaser.columns.datetime import DateTimeColumn
from phaser.columns.decimal import DecimalColumn
from phaser.columns.float import FloatColumn
from phaser.columns.int import IntColumn

__all__ = [
    "BooleanColumn",
    "Column",
    "DateColumn",
    "DateTimeColumn",
    "DecimalColumn",
    "FloatColumn",
    "IntColumn",
]

"""The one table: ordered Polars chunks with row numbers, and its exchanges with Python."""

from phaser.table.names import PHASER_ROW_NUM, ROW_NUM_TYPE, col
from phaser.table.records import Row
from phaser.table.table import CHUNK_ROWS, Origin, Table

__all__ = ["CHUNK_ROWS", "PHASER_ROW_NUM", "ROW_NUM_TYPE", "Origin", "Row", "Table", "col"]

"""File formats, one module each, and safe ways to read and write them."""

from typing import Final

from phaser.formats.files import read_csv, save_csv, save_json

CSV_FORMAT: Final = "csv"
JSON_RECORD_FORMAT: Final = "json"
PARQUET_FORMAT: Final = "parquet"

__all__ = [
    "CSV_FORMAT",
    "JSON_RECORD_FORMAT",
    "PARQUET_FORMAT",
    "read_csv",
    "save_csv",
    "save_json",
]

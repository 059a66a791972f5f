"""Batch data pipelines: plain Python over rows, at columnar speed, with every row accounted for."""

import logging

from phaser.columns import (
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)
from phaser.context import Context
from phaser.errors import (
    DataErrorException,
    DataException,
    DropRowException,
    PhaserError,
    WarningException,
)
from phaser.extras import ExtraMapping, ExtraRecords
from phaser.formats import (
    CSV_FORMAT,
    JSON_RECORD_FORMAT,
    PARQUET_FORMAT,
    read_csv,
    save_csv,
    save_json,
)
from phaser.phase import Phase
from phaser.pipeline import Pipeline, PipelineResult
from phaser.policy import ON_ERROR_COLLECT, ON_ERROR_DROP_ROW, ON_ERROR_STOP_NOW, ON_ERROR_WARN
from phaser.steps import batch_step, context_step, dataframe_step, row_step
from phaser.steps.builtin import (
    check_unique,
    derive,
    drop_columns,
    drop_duplicate_rows,
    filter_rows,
    flatten_all,
    flatten_column,
    lookup,
    pivot,
    select_columns,
    sort_by,
    unpivot,
)
from phaser.table import PHASER_ROW_NUM
from phaser.version import VERSION

__version__ = VERSION

logging.getLogger("phaser").addHandler(logging.NullHandler())

__all__ = [
    "CSV_FORMAT",
    "JSON_RECORD_FORMAT",
    "ON_ERROR_COLLECT",
    "ON_ERROR_DROP_ROW",
    "ON_ERROR_STOP_NOW",
    "ON_ERROR_WARN",
    "PARQUET_FORMAT",
    "PHASER_ROW_NUM",
    "BooleanColumn",
    "Column",
    "Context",
    "DataErrorException",
    "DataException",
    "DateColumn",
    "DateTimeColumn",
    "DecimalColumn",
    "DropRowException",
    "ExtraMapping",
    "ExtraRecords",
    "FloatColumn",
    "IntColumn",
    "Phase",
    "PhaserError",
    "Pipeline",
    "PipelineResult",
    "WarningException",
    "batch_step",
    "check_unique",
    "context_step",
    "dataframe_step",
    "derive",
    "drop_columns",
    "drop_duplicate_rows",
    "filter_rows",
    "flatten_all",
    "flatten_column",
    "lookup",
    "pivot",
    "read_csv",
    "row_step",
    "save_csv",
    "save_json",
    "select_columns",
    "sort_by",
    "unpivot",
]

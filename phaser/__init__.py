"""Batch data pipelines: plain Python over rows, at columnar speed, with every row accounted for."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from phaser.contracts import (
        Actions,
        Boundary,
        BoundaryResult,
        Contract,
        ContractViolationError,
        FinalActions,
        Schema,
        Step,
        Thresholds,
        Validation,
        col,
        get_action_metadata,
        get_validation_summary,
        register_rule,
    )
    from phaser.diff import TableDiff, diff_tables
    from phaser.graph import Graph, transform
    from phaser.quality import CustomRuleResult, register_custom_rule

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
    "Actions",
    "BooleanColumn",
    "Boundary",
    "BoundaryResult",
    "Column",
    "Context",
    "Contract",
    "ContractViolationError",
    "CustomRuleResult",
    "DataErrorException",
    "DataException",
    "DateColumn",
    "DateTimeColumn",
    "DecimalColumn",
    "DropRowException",
    "ExtraMapping",
    "ExtraRecords",
    "FinalActions",
    "FloatColumn",
    "Graph",
    "IntColumn",
    "Phase",
    "PhaserError",
    "Pipeline",
    "PipelineResult",
    "Schema",
    "Step",
    "TableDiff",
    "Thresholds",
    "Validation",
    "WarningException",
    "batch_step",
    "check_unique",
    "col",
    "context_step",
    "dataframe_step",
    "derive",
    "diff_tables",
    "drop_columns",
    "drop_duplicate_rows",
    "filter_rows",
    "flatten_all",
    "flatten_column",
    "get_action_metadata",
    "get_validation_summary",
    "lookup",
    "pivot",
    "read_csv",
    "register_custom_rule",
    "register_rule",
    "row_step",
    "save_csv",
    "save_json",
    "select_columns",
    "sort_by",
    "transform",
    "unpivot",
]


def __getattr__(name: str) -> Any:
    """These packages are imported when first named, since start-up is much of a small run."""
    for package in ("diff", "quality", "contracts", "graph") if name in __all__ else ():
        if name in (module := import_module(f"phaser.{package}")).__all__:
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module 'phaser' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

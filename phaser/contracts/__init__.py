"""Contracts say what a table must be. Boundaries guard both ends of a function with them."""

from phaser.contracts.actions import (
    Actions,
    FinalActions,
    get_action_metadata,
    get_validation_summary,
)
from phaser.contracts.boundary import Boundary, BoundaryResult, ContractViolationError
from phaser.contracts.contract import Contract
from phaser.contracts.methods import register_rule
from phaser.contracts.operands import col
from phaser.contracts.schema import Schema
from phaser.contracts.step import Step
from phaser.contracts.thresholds import Thresholds
from phaser.contracts.validation import Validation

__all__ = [
    "Actions",
    "Boundary",
    "BoundaryResult",
    "Contract",
    "ContractViolationError",
    "FinalActions",
    "Schema",
    "Step",
    "Thresholds",
    "Validation",
    "col",
    "get_action_metadata",
    "get_validation_summary",
    "register_rule",
]

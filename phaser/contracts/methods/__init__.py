"""The methods that a step can name. Importing a module registers its methods."""

from phaser.contracts.methods import expressions, rows, tables, values
from phaser.contracts.methods.custom import register_rule
from phaser.contracts.methods.registry import METHODS, Method

__all__ = ["METHODS", "Method", "expressions", "register_rule", "rows", "tables", "values"]

"""Rules: every check on data is one of these, defined once."""

from phaser.rules.base import RULES, Rule, Scope, Unsuitable, failures
from phaser.rules.bounds import MaxValue, MinValue
from phaser.rules.presence import NotBlank, NotNull
from phaser.rules.sets import AllowedValues
from phaser.rules.text import MaxLength, MinLength, Pattern
from phaser.rules.unique import Unique

__all__ = [
    "RULES",
    "AllowedValues",
    "MaxLength",
    "MaxValue",
    "MinLength",
    "MinValue",
    "NotBlank",
    "NotNull",
    "Pattern",
    "Rule",
    "Scope",
    "Unique",
    "Unsuitable",
    "failures",
]

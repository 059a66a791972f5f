"""What `fix_value_fn` may name."""

import builtins
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from phaser.errors import PhaserError

Fixer = str | Callable[[Any], Any]

# Builtins that would run a cell as code or use it as a path.
_REFUSED = {"eval", "exec", "compile", "open", "input", "breakpoint", "__import__"}
_CELL_TYPES = (str, int, float, Decimal, datetime, list, dict)


def fixers_of(column: str, fixers: Fixer | Sequence[Fixer] | None) -> list[Fixer]:
    if fixers is None:
        return []
    listed = list(fixers) if isinstance(fixers, list | tuple) else [fixers]
    for fixer in listed:
        is_name = isinstance(fixer, str) and fixer.isidentifier() and fixer not in _REFUSED
        if not is_name and not callable(fixer):
            raise _unusable(column, fixer)
    return listed  # type: ignore[return-value]


def apply_fixer(column: str, fixer: Fixer, value: Any) -> Any:
    if not isinstance(fixer, str):
        return fixer(value)
    if not hasattr(value, fixer):
        if callable(builtin := getattr(builtins, fixer, None)):
            return builtin(value)
        # A name that suits some other type makes this a bad cell, not a misspelling.
        if not any(hasattr(kind, fixer) for kind in _CELL_TYPES):
            raise _unusable(column, fixer)
    found = getattr(value, fixer)
    return found() if callable(found) else found


def _unusable(column: str, fixer: object) -> PhaserError:
    return PhaserError(
        f"Column {column!r} cannot use {fixer!r} as fix_value_fn. Give a function, the name of "
        "a method or attribute of the value (such as 'upper'), or a builtin's name ('abs')."
    )

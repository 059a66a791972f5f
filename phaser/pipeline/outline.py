"""A digest of what a phase declares, to tell whether it was edited between two runs.

It covers options, and the code of the steps and hooks themselves. It cannot see the functions
that those call, or state that they keep.
"""

import hashlib
import inspect
from contextlib import suppress
from datetime import date, tzinfo
from decimal import Decimal
from functools import cache
from types import CodeType
from typing import Any

import polars as pl

from phaser.columns import Column
from phaser.phase.plan import PhasePlan
from phaser.rules import Rule
from phaser.steps.base import BuiltinStep, Step

_HOOKS = ("cast", "fix_value", "check_value", "check_values")
_PLAIN = str | bytes | int | float | Decimal | date | tzinfo | Rule | None


def outline(plan: PhasePlan) -> str:
    parts = [plan.columns, plan.steps, plan.undeclared, plan.renumber]
    return hashlib.sha256(ascii(_shape(parts)).encode()).hexdigest()


def _shape(value: Any) -> Any:
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, pl.Expr):
        return str(value)
    if isinstance(value, list | tuple):
        return list(map(_shape, value))
    if isinstance(value, set | frozenset):
        return sorted(map(_shape, value), key=repr)
    if isinstance(value, dict):
        return _shape(list(value.items()))
    if isinstance(value, Column):
        return _column(value)
    if isinstance(value, Step):
        return _step(value)
    if hasattr(value, "to_dict") and type(value).__module__.startswith("phaser."):
        with suppress(ValueError):  # A contract that holds functions has no such form.
            return _shape(value.to_dict())
        return _shape([value.columns, value.quality, [[s.method, s.kwargs] for s in value.steps]])
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, _shape(value.co_consts)]
    return _shape(value.__code__) if hasattr(value, "__code__") else type(value).__name__


@cache
def _options_of(kind: type) -> list[str]:
    return list(inspect.signature(kind).parameters)


def _column(column: Column) -> Any:
    ours = [kind for kind in type(column).__mro__ if kind.__module__.startswith("phaser.")]
    options = {name for kind in ours for name in _options_of(kind)}
    given = {name: getattr(column, name, None) for name in sorted(options)}
    hooks = [getattr(column, hook) for hook in _HOOKS if column.overrides(hook)]
    return _shape([ours[0].__name__, {k: v for k, v in given.items() if v is not None}, hooks])


def _step(step: Step) -> Any:
    if function := getattr(step, "function", None):
        return [step.kind, _shape(function), *getattr(step, "partition_by", ())]
    if not isinstance(step, BuiltinStep):
        return [step.__name__, _shape({k: v for k, v in vars(step).items() if k[0] != "_"})]
    # A built-in step's arguments are in the closure of the function that it applies.
    functions = filter(inspect.isfunction, vars(step).values())
    arguments = [cell.cell_contents for f in functions for cell in f.__closure__ or ()]
    return [step.__name__, _shape(arguments)]

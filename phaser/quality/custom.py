"""Rules written in Python. A contract file can name one, but only code can supply it."""

import logging
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from phaser.errors import suggestion
from phaser.quality.entry import is_number, is_text
from phaser.quality.metrics import Unmeasurable
from phaser.table.records import records_of
from phaser.table.values import tighten


@dataclass(frozen=True)
class CustomRuleResult:
    """What a custom rule found, when a bool is not enough. `message` is never serialised."""

    passed: bool
    failure_count: int = 0
    observed: int | float | None = None
    message: str | None = None


CustomRule = Callable[[list[dict[str, Any]], dict[str, Any]], bool | CustomRuleResult]

_REGISTERED: dict[str, CustomRule] = {}


def register_custom_rule(name: str, fn: CustomRule) -> None:
    """Let rules of `type: custom` call `fn(records, params)`. A later call replaces an earlier.

    >>> register_custom_rule("in_pairs", lambda records, params: len(records) % 2 == 0)
    """
    if not is_text(name):
        raise ValueError(f"A custom rule's name must be text that is not blank, not {name!r}.")
    if not callable(fn):
        raise TypeError(f"Custom rule {name!r} needs a function of (records, params), not {fn!r}.")
    _REGISTERED[name] = fn


def run_custom(name: str, params: Mapping[str, Any], frame: pl.DataFrame) -> CustomRuleResult:
    if name not in _REGISTERED:
        raise Unmeasurable(
            f"no custom rule {name!r} is registered; call register_custom_rule first."
            + suggestion(name, _REGISTERED)
        )
    # Copies, so that a function cannot change the data or what the next rule sees.
    records = records_of(frame.with_columns(tighten(v) for v in frame if v.dtype == pl.Object))
    if pl.Object in frame.dtypes:
        records = deepcopy(records)
    try:
        result = _REGISTERED[name](records, deepcopy(dict(params)))
    except Exception:
        logging.getLogger("phaser.quality").debug("Custom rule %r raised.", name, exc_info=True)
        raise Unmeasurable("the custom rule raised an exception") from None
    if isinstance(result, bool):
        return CustomRuleResult(result, failure_count=int(not result))
    if not (isinstance(result, CustomRuleResult) and _is_sound(result)):
        raise Unmeasurable("the custom rule returned neither a bool nor a valid CustomRuleResult")
    seen = result.observed
    plain = seen if seen is None else int(seen) if isinstance(seen, int) else float(seen)
    return replace(result, observed=plain)


def _is_sound(result: CustomRuleResult) -> bool:
    seen = result.observed
    return (
        isinstance(result.passed, bool)
        and type(result.failure_count) is int
        and result.failure_count >= 0
        and (
            seen is None or (is_number(seen) and (isinstance(seen, int) or is_number(float(seen))))
        )
        and isinstance(result.message, str | None)
    )

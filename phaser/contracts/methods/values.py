"""Methods that judge the values of one column."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from phaser.contracts.arguments import (
    items_of,
    names_of,
    pair_of,
    require,
    require_amount,
    require_flags,
)
from phaser.contracts.checks import CellCheck, Check, OrderCheck
from phaser.contracts.dtypes import BOOLEAN, ORDERED, TEXT
from phaser.contracts.methods.registry import method
from phaser.contracts.operands import bound, literal, operand, shown
from phaser.errors import PhaserError
from phaser.rules import AllowedValues, MaxValue, MinValue, NotNull, Pattern, Rule
from phaser.rules.bounds import EqualTo
from phaser.rules.logic import AllOf, Not
from phaser.rules.order import Monotonic
from phaser.rules.specs import WithinSpec

SCALARS = (*ORDERED, TEXT, BOOLEAN)
_SHOWN_MEMBERS = 12


def _comparison(
    column: str, value: Any, na_pass: bool, words: str, rule: Callable[[Any], Rule], ordered: bool
) -> Check:
    compared = (bound if ordered else operand)("value", value)
    return CellCheck(
        column=column,
        values=value,
        na_pass=na_pass,
        expected=f"{words} {shown(compared)}",
        rule=rule,
        operands=[compared],
        families=ORDERED if ordered else SCALARS,
        missing_passes=na_pass,
        nan_is_missing=True,
    )


@method()
def col_vals_gt(columns: str, value: Any, na_pass: bool = False) -> Check:
    rule = partial(MinValue, inclusive=False)
    return _comparison(columns, value, na_pass, "more than", rule, ordered=True)


@method()
def col_vals_ge(columns: str, value: Any, na_pass: bool = False) -> Check:
    return _comparison(columns, value, na_pass, "at least", MinValue, ordered=True)


@method()
def col_vals_lt(columns: str, value: Any, na_pass: bool = False) -> Check:
    rule = partial(MaxValue, inclusive=False)
    return _comparison(columns, value, na_pass, "less than", rule, ordered=True)


@method()
def col_vals_le(columns: str, value: Any, na_pass: bool = False) -> Check:
    return _comparison(columns, value, na_pass, "at most", MaxValue, ordered=True)


@method()
def col_vals_eq(columns: str, value: Any, na_pass: bool = False) -> Check:
    return _comparison(columns, value, na_pass, "exactly", EqualTo, ordered=False)


@method()
def col_vals_ne(columns: str, value: Any, na_pass: bool = False) -> Check:
    def rule(other: Any) -> Rule:
        return Not(EqualTo(other))

    return _comparison(columns, value, na_pass, "anything but", rule, ordered=False)


def _range(
    column: str, ends: tuple[Any, Any], inclusive: Any, na_pass: bool, inside: bool
) -> Check:
    with_left, with_right = pair_of("inclusive", inclusive, "a pair of booleans")
    for flag in (with_left, with_right):
        require_flags(inclusive=flag)
    left, right = bound("left", ends[0]), bound("right", ends[1])

    def rule(low: Any, high: Any) -> Rule:
        within = AllOf([MinValue(low, with_left), MaxValue(high, with_right)])
        return within if inside else Not(within)

    span = f"{'[' if with_left else '('}{shown(left)}, {shown(right)}{']' if with_right else ')'}"
    return CellCheck(
        column=column,
        values=ends,
        inclusive=(with_left, with_right),
        na_pass=na_pass,
        expected=f"a value {'within' if inside else 'outside'} {span}",
        rule=rule,
        operands=[left, right],
        families=ORDERED,
        missing_passes=na_pass,
        nan_is_missing=True,
    )


@method()
def col_vals_between(
    columns: str, left: Any, right: Any, inclusive: Any = (True, True), na_pass: bool = False
) -> Check:
    return _range(columns, (left, right), inclusive, na_pass, inside=True)


@method()
def col_vals_outside(
    columns: str, left: Any, right: Any, inclusive: Any = (True, True), na_pass: bool = False
) -> Check:
    return _range(columns, (left, right), inclusive, na_pass, inside=False)


def _membership(column: str, given: Any, na_pass: bool | None = None, inside: bool = True) -> Check:
    listed = items_of("set", given)
    members = [literal("Each member of set", each) for each in listed if each is not None]
    has_null = len(members) < len(listed)
    if has_null and not inside:
        raise ValueError("set lists None. Take it out: nulls fail unless na_pass is true.")

    def rule(*values: Any) -> Rule:
        return AllowedValues(values) if inside else Not(AllowedValues(values))

    words = ", ".join(map(shown, listed[:_SHOWN_MEMBERS])) or "an empty set"
    rest = f" and {len(listed) - _SHOWN_MEMBERS:,} more" if len(listed) > _SHOWN_MEMBERS else ""
    return CellCheck(
        column=column,
        values=listed,
        na_pass=na_pass,
        expected=f"{'one' if inside else 'none'} of {words}{rest}",
        rule=rule,
        operands=members,
        families=SCALARS,
        missing_passes=has_null or bool(na_pass),
    )


@method()
def col_vals_in_set(columns: str, set: Any) -> Check:
    return _membership(columns, set)


@method()
def col_vals_not_in_set(columns: str, set: Any, na_pass: bool = False) -> Check:
    return _membership(columns, set, na_pass, inside=False)


def _ordering(column: str, rule: Monotonic, order_by: Any, na_pass: bool) -> Check:
    if isinstance(rule.tolerance, timedelta):
        require_amount("The tolerance", rule.tolerance.total_seconds())
    elif rule.tolerance is not None:
        require_amount("The tolerance", rule.tolerance, "a number or a timedelta")
    return OrderCheck(
        column=column,
        na_pass=na_pass,
        expected=rule.expected,
        rule=lambda: rule,
        families=ORDERED,
        missing_passes=na_pass,
        nan_is_missing=True,
        order_by=[] if order_by is None else names_of("order_by", order_by),
    )


@method()
def col_vals_increasing(
    columns: str,
    allow_stationary: bool = False,
    decreasing_tol: float | timedelta | None = None,
    order_by: str | Sequence[str] | None = None,
    na_pass: bool = False,
) -> Check:
    return _ordering(columns, Monotonic(True, allow_stationary, decreasing_tol), order_by, na_pass)


@method()
def col_vals_decreasing(
    columns: str,
    allow_stationary: bool = False,
    increasing_tol: float | timedelta | None = None,
    order_by: str | Sequence[str] | None = None,
    na_pass: bool = False,
) -> Check:
    return _ordering(columns, Monotonic(False, allow_stationary, increasing_tol), order_by, na_pass)


@method(dimension="completeness")
def col_vals_null(columns: str) -> Check:
    return CellCheck(column=columns, expected="null", rule=lambda: Not(NotNull(literal=True)))


@method(dimension="completeness")
def col_vals_not_null(columns: str) -> Check:
    return CellCheck(column=columns, expected="a value", rule=lambda: NotNull(literal=True))


def _on_text(column: str, rule: Rule, values: Any, expected: str, na_pass: bool) -> Check:
    return CellCheck(
        column=column,
        values=values,
        na_pass=na_pass,
        expected=expected,
        rule=lambda: rule,
        families=[TEXT],
        missing_passes=na_pass,
    )


@method()
def col_vals_regex(
    columns: str, pattern: str | re.Pattern[str], inverse: bool = False, na_pass: bool = False
) -> Check:
    require("pattern", pattern, str | re.Pattern, "text")
    try:
        rule = Pattern(pattern)
    except PhaserError as error:
        raise ValueError(str(error)) from None
    values = {"pattern": rule.pattern, "inverse": inverse}
    expected = f"text that {'does not match' if inverse else 'matches'} {rule.pattern}"
    return _on_text(columns, Not(rule) if inverse else rule, values, expected, na_pass)


@method()
def col_vals_within_spec(columns: str, spec: str, na_pass: bool = False) -> Check:
    require("spec", spec, str, "text")
    rule = WithinSpec(spec)
    return _on_text(columns, rule, {"spec": spec}, rule.expected, na_pass)

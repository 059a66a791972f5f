"""A load's `quality_checks`: a short form of quality rules."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from phaser.quality import QualityRule
from phaser.quality.entry import Entry, given

_SHARED = ("type", "name", "severity", "description")
_COUNTS = ("min", "max", "exact", "expected")


def load_checks(step: Entry) -> list[QualityRule]:
    rules = []
    for check in step.children("quality_checks"):
        kind = check.choice("type", _KINDS, needed=True)
        shared = given(severity=check.data.get("severity"), description=check.text("description"))
        for rule in _KINDS[kind](check):
            name = ":".join(filter(None, (check.text("name") or kind, rule.get("column"))))
            rules.append(QualityRule.from_dict({"name": name, **rule, **shared}, check.path))
    return rules


def _row_count(check: Entry) -> Iterator[dict[str, Any]]:
    if "min_rows" in check.data:
        raise check.error("unknown key. The least number of rows is given as min.", "min_rows")
    check.only((*_SHARED, *_COUNTS, "tolerance_percent"), "of a row_count check")
    least, most, exact, expected = map(check.count, _COUNTS)
    if all(count is None for count in (least, most, exact, expected)):
        raise check.error("a row_count check needs min, max, exact or expected.")
    tolerance = check.number("tolerance_percent")
    if tolerance is not None and (expected is None or tolerance < 0):
        raise check.unexpected("tolerance_percent", "0 or more, beside expected")
    lows, highs = [least, exact], [most, exact]
    if expected is not None:
        slack = math.floor(expected * Fraction(str(tolerance or 0)) / 100)
        lows, highs = [*lows, expected - slack], [*highs, expected + slack]
    low = max((count for count in lows if count is not None), default=None)
    high = min((count for count in highs if count is not None), default=None)
    if low is not None and high is not None and low > high:
        raise check.error(f"no number of rows is at least {low} and at most {high}.")
    yield given(rule="row_count", mustBeGreaterOrEqualTo=low, mustBeLessOrEqualTo=high)


def _null_rate(check: Entry) -> Iterator[dict[str, Any]]:
    fields = _fields(check, "max_null_percent")
    most = check.number("max_null_percent") or 0
    if not 0 <= most <= 100:
        raise check.unexpected("max_null_percent", "a percentage, from 0 to 100")
    for name in fields:
        yield {"rule": "null_rate", "column": name, "unit": "percent", "mustBeLessOrEqualTo": most}


def _uniqueness(check: Entry) -> Iterator[dict[str, Any]]:
    return ({"rule": "unique_check", "column": name} for name in _fields(check))


def _expression(check: Entry) -> Iterator[dict[str, Any]]:
    check.only((*_SHARED, "expression"), "of an expression check")
    yield {"type": "expression", "expression": check.text("expression", needed=True)}


def _fields(check: Entry, *others: str) -> list[str]:
    for singular in {"field", "column"} & check.data.keys():
        raise check.error("unknown key. List the columns under fields.", singular)
    check.only((*_SHARED, "fields", *others), "of this check")
    if not (names := check.names("fields")):
        raise check.unexpected("fields", "a list of one or more columns")
    return list(names)


_KINDS: dict[str, Callable[[Entry], Iterator[dict[str, Any]]]] = {
    "row_count": _row_count,
    "null_rate": _null_rate,
    "uniqueness": _uniqueness,
    "expression": _expression,
}

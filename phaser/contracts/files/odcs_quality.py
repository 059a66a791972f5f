"""ODCS quality checks as our quality rules, each with the meaning that the standard gives it."""

from collections.abc import Sequence
from typing import Any

from phaser.contracts.files.keywords import Plain, ecma_pattern
from phaser.quality import QualityRule
from phaser.quality.assertions import ASSERTIONS, read_range
from phaser.quality.entry import Entry, given
from phaser.quality.rule import SEVERITIES

# Marks what only phaser can read: custom checks, and custom properties.
PHASER = "phaser"

COMPARISONS = [name for name in ASSERTIONS if name not in ("mustBeBetween", "mustBeOutside")]
_OPERATORS = (*COMPARISONS, "mustBeBetween", "mustNotBeBetween")
_KEYS = (
    "id", "name", "type", "description", "dimension", "severity", "unit", "method", "tags",
    "businessImpact", "schedule", "scheduler", "authoritativeDefinitions", "customProperties",
    *_OPERATORS,
)  # fmt: skip
_TYPE_KEYS = {
    "library": ("metric", "rule", "arguments", "validValues"),
    "text": (),
    "sql": ("query",),
    "custom": ("engine", "implementation"),
}
# Each metric's rule, and the arguments that it takes.
METRICS = {
    "rowCount": ("row_count", ()),
    "nullValues": ("null_count", ()),
    "missingValues": ("value_count", ("missingValues",)),
    "invalidValues": ("invalid_count", ("validValues", "pattern")),
    "duplicateValues": ("unique_check", ("properties",)),
}
_OLD_NAMES = {
    "duplicateCount": "duplicateValues",
    "validValues": "invalidValues",
    "nullCheck": "nullValues",
    "countCheck": "rowCount",
}


def is_ours(check: Entry) -> bool:
    return (check.data.get("type"), check.data.get("engine")) == ("custom", PHASER)


def rule_of(check: Entry, column: str | None, columns: Sequence[str] = ()) -> Plain:
    """`column` is the property that has the check; if the object has it, `columns` are its own."""
    kind = check.choice("type", _TYPE_KEYS) or "library"
    check.only((*_KEYS, *_TYPE_KEYS[kind]), f"of a {kind} check")
    if is_ours(check):
        written = check.child("implementation")
        return QualityRule.from_dict(written.data, written.path).to_dict()
    if kind == "library" and _only_describes(check):
        kind = "text"
    what = check.text("metric") or check.text("rule") or kind
    if kind == "library":
        rule = _library(check, column, columns) | _assertions(check)
    else:
        rule = given(type="vendor" if kind == "custom" else kind, column=column)
        rule |= {key: check.data[key] for key in _TYPE_KEYS[kind] if key in check}
        rule |= _assertions(check) if _all_numbers(check) else {}
    rule |= given(
        name=check.text("name") or check.text("id") or ".".join(filter(None, (column, what))),
        description=check.text("description"),
        dimension=check.text("dimension"),
        severity=SEVERITIES.get(str(check.data.get("severity")).strip().lower()),
    )
    return QualityRule.from_dict(rule, check.path).to_dict()


def _only_describes(check: Entry) -> bool:
    """Whether the check gives nothing to measure, or a row count and nothing to hold it to."""
    if check.data.keys() & _OPERATORS:
        return False
    if check.data.get("rule") == "countCheck":
        return True
    return "description" in check and not check.data.keys() & {"type", *_TYPE_KEYS["library"]}


def _all_numbers(check: Entry) -> bool:
    """A query, which is skipped anyway, may be compared with text."""
    return all(type(check.data[key]) in (int, float) for key in COMPARISONS if key in check)


def _library(check: Entry, column: str | None, columns: Sequence[str]) -> Plain:
    key = "rule" if "rule" in check and "metric" not in check else "metric"
    name = check.choice(key, [*METRICS, *(_OLD_NAMES if key == "rule" else ())], needed=True)
    rule, takes = METRICS[_OLD_NAMES.get(name, name)]
    arguments = check.child("arguments")
    arguments.only([k for k in takes if k != "properties" or column is None], f"of {name} here")
    if "validValues" in check and (rule != "invalid_count" or "validValues" in arguments):
        raise check.error(
            "this does not belong here. Give it once, for invalidValues.", "validValues"
        )
    unit = check.choice("unit", ("rows", "percent"))
    if rule == "row_count":
        if unit == "percent":
            raise check.unexpected("unit", "'rows': a row count is not a share of anything")
        return {"rule": rule}
    found = given(rule=rule, column=column, unit=unit)
    if column is None and rule == "unique_check":
        return found | {"columns": arguments.names("properties") or list(columns)}
    if column is None:
        raise check.error(f"{name} measures one property. Move it under that property.", key)
    if rule == "value_count":
        listed = arguments.values("missingValues")
        return found | {"values": [None, ""] if listed is None else listed}
    holder = check if "validValues" in check else arguments
    found |= given(values=holder.values("validValues"), pattern=ecma_pattern(arguments))
    if rule == "invalid_count" and not found.keys() & {"values", "pattern"}:
        raise check.error(f"{name} needs validValues or pattern.", "arguments")
    return found


def _assertions(check: Entry) -> dict[str, Any]:
    found = given(**{key: check.number(key) for key in COMPARISONS})
    if "mustBeBetween" in check:
        # The standard's range leaves out both of its ends.
        low, high = read_range(check, "mustBeBetween")
        found["mustBeGreaterThan"] = max(low, found.get("mustBeGreaterThan", low))
        found["mustBeLessThan"] = min(high, found.get("mustBeLessThan", high))
    if "mustNotBeBetween" in check:
        found["mustBeOutside"] = read_range(check, "mustNotBeBetween")
    return found

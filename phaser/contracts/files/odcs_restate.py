"""ODCS properties that tell other tools what a contract's schema and simplest steps demand."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from phaser.columns.base import as_list
from phaser.contracts.files.keywords import Plain
from phaser.quality.entry import is_number

_LOGICAL = {
    "u?int": "integer", "float|decimal": "number", "bool": "boolean", "datetime": "timestamp",
    "date": "date", "time$": "time", "list|array": "array", "struct": "object",
    "str|categorical|enum": "string",
}  # fmt: skip
_BOUNDS = {
    "col_vals_gt": "exclusiveMinimum",
    "col_vals_ge": "minimum",
    "col_vals_lt": "exclusiveMaximum",
    "col_vals_le": "maximum",
}
# With any of these, a step does not hold for every row as it stands.
_QUALIFIERS = {"pre", "segments", "active", "inverse"}


def restated_properties(schema: Any, steps: Sequence[Plain]) -> dict[str, Plain]:
    """A property for each column whose type shows. Loading ignores these: the steps say it all."""
    found: defaultdict[str, Plain] = defaultdict(dict)
    for name, dtype in schema.items() if isinstance(schema, Mapping) else ():
        found[name] |= _typed(dtype)
    for step in steps:
        [(method, arguments)] = step.items()
        arguments = arguments or {}
        if arguments.keys() & _QUALIFIERS:
            continue
        subset = as_list(arguments.get("columns_subset"))
        if method == "rows_distinct" and len(subset) == 1:
            found[subset[0]]["unique"] = True
        for name in as_list(arguments.get("columns")):
            _restate(found[name], method, arguments)
    # The standard's JSON schema refuses a property without a type, and a guess would mislead.
    return {name: {"name": name} | known for name, known in found.items() if "logicalType" in known}


def _typed(dtype: Any) -> Plain:
    for pattern, logical in _LOGICAL.items():
        if isinstance(dtype, str) and re.match(pattern, dtype.lower()):
            return {"logicalType": logical, "physicalType": dtype}
    return {}


def _restate(element: Plain, method: str, arguments: Plain) -> None:
    logical, options = element.get("logicalType"), {}
    if method == "col_vals_not_null":
        element["required"] = True
    elif method == "col_vals_regex" and logical in (None, "string"):
        logical, options = "string", {"pattern": arguments["pattern"]}
    elif method == "col_vals_in_set" and logical is None:
        if {type(value) for value in arguments["set"]} - {type(None)} == {str}:
            element["logicalType"] = "string"
    elif logical in (None, "integer", "number"):
        logical = logical or "number"
        if method in _BOUNDS:
            options = {_BOUNDS[method]: arguments.get("value")}
        elif method == "col_vals_between":
            low, high = arguments.get("inclusive", (True, True))
            options = {
                "minimum" if low else "exclusiveMinimum": arguments.get("left"),
                "maximum" if high else "exclusiveMaximum": arguments.get("right"),
            }
        options = {word: bound for word, bound in options.items() if is_number(bound)}
    if options:
        element["logicalType"] = logical
        element.setdefault("logicalTypeOptions", {}).update(options)

"""Our contract mapping as an Open Data Contract Standard document.

Whatever the standard can say is said in its words. The rest is kept where the standard lets a
vendor keep things: options in custom properties, and checks as custom checks.
"""

import re
from collections.abc import Mapping
from copy import deepcopy
from decimal import Decimal
from typing import Any

from phaser.columns import Column
from phaser.columns.base import as_list
from phaser.contracts.files import keywords
from phaser.contracts.files.columns import columns_from_dicts, columns_to_dicts, options_of
from phaser.contracts.files.java_format import java_format
from phaser.contracts.files.keywords import Plain
from phaser.contracts.files.odcs_property import PropertyReader
from phaser.contracts.files.odcs_quality import COMPARISONS, METRICS, PHASER, rule_of
from phaser.contracts.files.odcs_restate import restated_properties
from phaser.quality import QualityRule, quality_rules
from phaser.quality.entry import Entry, given, is_number

_LOGICAL = {
    "text": "string", "string": "string", "int": "integer", "float": "number", "decimal": "number",
    "boolean": "boolean", "date": "date", "datetime": "timestamp", "time": "time",
    "list": "array", "object": "object",
}  # fmt: skip
_KEYWORDS = {
    "string": keywords.TEXT | {"format": "format"},
    "integer": keywords.NUMBER,
    "number": keywords.NUMBER,
    "date": keywords.BOUNDS,
    "timestamp": keywords.BOUNDS | {"timezone": "timezone", "defaultTimezone": "default_tz"},
    "time": keywords.BOUNDS,
    "array": keywords.LIST,
    "object": keywords.OBJECT,
}
_METRIC_OF = {rule: metric for metric, (rule, _) in METRICS.items()}
_DIMENSIONS = (
    "accuracy", "completeness", "conformity", "consistency", "coverage", "timeliness", "uniqueness",
)  # fmt: skip


def to_odcs(contract: Mapping[str, Any]) -> Plain:
    """An ODCS document that, loaded again, judges data as `contract` does.

    >>> ref = {"name": "ref", "type": "int", "null": False}
    >>> to_odcs({"name": "loans", "columns": [ref]})["schema"][0]["properties"]
    [{'name': 'ref', 'logicalType': 'integer', 'required': True}]
    """
    rest = deepcopy(dict(contract.get("contract", contract)))
    name, version = Entry(rest).text("name", needed=True), rest.pop("version", None)
    del rest["name"]
    columns = columns_to_dicts(columns_from_dicts(rest.pop("columns", None)))
    properties = {column["name"]: _property(column) for column in columns}
    steps = list(rest.pop("steps", None) or [])
    for position, key in enumerate(_take_primary_key(steps, columns), 1):
        properties[key] |= {"primaryKey": True, "primaryKeyPosition": position}
    checks = [_custom(next(iter(step)), {"step": step}) for step in steps]
    for rule in quality_rules(rest.pop("data_quality", None)):
        column = rule.options.get("column")
        check = _standard_check(rule) if column is None or column in properties else None
        if check and column:
            properties[column].setdefault("quality", []).append(check)
        else:
            checks.append(check or _custom(rule.name, rule.to_dict()))
    for key, element in restated_properties(rest.get("schema"), steps).items():
        properties.setdefault(key, element | _ours({"restates": deepcopy(element)}))
    table = given(
        name=name,
        logicalType="object",
        description=rest.pop("description", None),
        properties=list(properties.values()) or None,
        quality=checks or None,
    )
    # The standard insists on a version, so remember that there was none.
    table |= _ours(rest | ({} if version else {"version": None}))
    return {
        # The older version, which more tools read, has no `enum`.
        "apiVersion": "v3.2.0" if any(map(_has_enum, properties.values())) else "v3.1.0",
        "kind": "DataContract",
        "id": name,
        "name": name,
        "version": version or "0.0.0",
        "status": "active",
        "schema": [table],
    }


def _has_enum(element: Plain) -> bool:
    inner = [*element.get("properties", []), *filter(None, [element.get("items")])]
    return "enum" in element or any(map(_has_enum, inner))


def _ours(options: Plain) -> Plain:
    return {"customProperties": [{"property": PHASER, "value": options}]} if options else {}


def _custom(name: str, implementation: Plain) -> Plain:
    return {"name": name, "type": "custom", "engine": PHASER, "implementation": implementation}


def _take_primary_key(steps: list[Plain], columns: list[Plain]) -> list[str]:
    """Remove a last step that says just what a composite key says, and return its columns."""
    arguments = (steps[-1].get("rows_distinct") if steps else None) or {}
    names = arguments.get("columns_subset")
    filled = {column["name"] for column in columns if column.get("null") is False}
    if len(arguments) != 1 or not isinstance(names, list) or not filled.issuperset(names):
        return []
    if not 1 < len(names) == len(set(names)):
        return []
    steps.pop()
    return names


def _property(column: Plain) -> Plain:
    """The standard's words for the column, and ours for each option that they would change."""
    element = _standard_property(column)
    try:
        read = PropertyReader().named(Entry(element))
    except ValueError:
        # In the standard's reading, the options contradict each other.
        element = {key: element[key] for key in ("name", "logicalType")}
        read = PropertyReader().named(Entry(element))
    [same] = columns_to_dicts(columns_from_dicts([read]))
    changed = [key for key in column | same if column.get(key) != same.get(key)]
    # Null would remove an option just as well, but `strip: true` is plainer to read.
    usual = {key: p.default for key, p in options_of(Column).items() if type(p.default) is bool}
    return element | _ours({key: column.get(key, usual.get(key)) for key in changed})


def _standard_property(column: Plain) -> Plain:
    logical = _LOGICAL[column["type"]]
    options = {word: column.get(key) for word, key in _KEYWORDS.get(logical, {}).items()}
    if logical in ("integer", "number"):
        options = {word: _finite(value) for word, value in options.items()}
    if spelling := column.get(f"{column['type']}_format"):
        options["format"] = java_format(spelling)
    members = dict.fromkeys(v for v in column.get("allowed_values", []) if v is not None)
    filled = False in (column.get("null"), column.get("blank")) and "default" not in column
    return given(
        name=column.get("name"),
        logicalType=logical,
        logicalTypeOptions=given(**options) or None,
        required=filled or None,
        unique=column.get("unique"),
        enum=[{"value": value} for value in members] or None,
        items=_standard_property(column["items"]) if "items" in column else None,
        properties=list(map(_standard_property, column.get("fields", []))) or None,
    )


def _finite(bound: Any) -> Any:
    if isinstance(bound, str):
        bound = int(bound) if re.fullmatch("-?[0-9]+", bound) else float(bound)
    return bound if is_number(bound) else None


def _standard_check(rule: QualityRule) -> Plain | None:
    """The rule in the standard's words, if they mean the same."""
    ours = rule.to_dict()
    if ours.get("rule") == "null_rate" and rule.type == "library":
        operands = [n for operand in rule.assertions.values() for n in as_list(operand)]
        # A share such as a third would round differently as a percentage.
        if any(round(operand, 9) != operand for operand in operands):
            return None
        ours = _as_value_count(ours, rule)
    check = given(
        name=rule.name,
        description=ours.get("description"),
        dimension=ours.get("dimension") if ours.get("dimension") in _DIMENSIONS else None,
        severity=rule.severity,
    )
    said = {key: ours[key] for key in rule.assertions}
    if rule.type == "library" and ours["rule"] in _METRIC_OF:
        metric = _METRIC_OF[ours["rule"]]
        arguments = given(pattern=ours.get("pattern"), properties=ours.get("columns"))
        arguments |= {METRICS[metric][1][0]: ours["values"]} if "values" in ours else {}
        check |= given(metric=metric, arguments=arguments or None, unit=ours.get("unit"))
        said = _exclusive(said or {"mustBe": 0}, whole="unit" not in ours)
        ours = {key: value for key, value in ours.items() if key not in rule.assertions} | said
    elif rule.type == "vendor" and {"engine", "implementation"} <= ours.keys() and not said:
        plain = isinstance(ours["implementation"], str | dict) and ours["engine"] != PHASER
        check |= {"type": "custom"} | {key: ours[key] for key in ("engine", "implementation")}
        return check if plain and _reads_as(check, ours) else None
    elif rule.type == "text" and not said:
        return check | {"type": "text"} if _reads_as(check | {"type": "text"}, ours) else None
    elif rule.type == "sql" and "query" in ours:
        check |= {"type": "sql", "query": ours["query"]}
    else:
        return None
    operator = _one_operator(said)
    return check | operator if operator and _reads_as(check | operator, ours) else None


def _as_value_count(ours: Plain, rule: QualityRule) -> Plain:
    """The standard's nulls leave out empty text, and its shares are percentages."""

    def percent(operand: Any) -> Any:
        if isinstance(operand, list):
            return list(map(percent, operand))
        return float(Decimal(str(operand)) * 100)

    ours = ours | {"rule": "value_count", "values": [None, ""]}
    if "unit" not in ours:
        ours |= {"unit": "percent"} | {key: percent(ours[key]) for key in rule.assertions}
    return {key: value for key, value in ours.items() if (key, value) != ("unit", "rows")}


def _exclusive(assertions: Plain, whole: bool) -> Plain:
    """A count from 1 to 9 is one between 0 and 10."""
    ends = assertions.get("mustBeBetween")
    if whole and len(assertions) == 1 and ends and all(isinstance(end, int) for end in ends):
        return {"mustBeGreaterThan": ends[0] - 1, "mustBeLessThan": ends[1] + 1}
    return assertions


def _one_operator(assertions: Plain) -> Plain | None:
    if assertions.keys() == {"mustBeGreaterThan", "mustBeLessThan"}:
        key, ends = "mustBeBetween", [assertions["mustBeGreaterThan"], assertions["mustBeLessThan"]]
    elif assertions.keys() == {"mustBeOutside"}:
        key, ends = "mustNotBeBetween", assertions["mustBeOutside"]
    else:
        return assertions if len(assertions) == 1 and assertions.keys() <= {*COMPARISONS} else None
    return {key: ends} if ends[0] < ends[1] else None


def _reads_as(check: Plain, ours: Plain) -> bool:
    try:
        return rule_of(Entry(check), ours.get("column")) == QualityRule.from_dict(ours).to_dict()
    except ValueError:
        return False

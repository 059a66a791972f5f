"""A quality rule as plain data, refused on the spot if any part of it is wrong."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from phaser.errors import listing
from phaser.quality.assertions import SPELLINGS, read_assertions
from phaser.quality.entry import Entry, given
from phaser.quality.metrics import METRICS
from phaser.quality.sql import columns_of, parse_condition
from phaser.quality_report import ERROR, INFO, WARNING
from phaser.rules import Pattern

SEVERITIES = {ERROR: ERROR, "fail": ERROR, WARNING: WARNING, "warn": WARNING, INFO: INFO}
LIBRARY, EXPRESSION, CUSTOM = "library", "expression", "custom"

_SHARED = ("name", "type", "severity", "phase", "description", "dimension", *SPELLINGS)
# For each type but `library`: the keys that it takes, and why it is skipped, if it is.
_TYPES: dict[str, tuple[tuple[str, ...], str | None]] = {
    EXPRESSION: (("expression",), None),
    CUSTOM: (("rule", "params", "column"), None),
    "text": (("column",), "the rule is a description, which cannot be run"),
    "sql": (("column", "query"), "the rule is a query for a database"),
    "vendor": (("column", "engine", "implementation"), "the rule is for another engine"),
}
_POST_LOAD = "post_load"


@dataclass(frozen=True)
class QualityRule:
    """A measurement of a batch and what it must be. Make one with `from_dict`.

    >>> rule = QualityRule.from_dict({"name": "named", "rule": "null_rate", "column": "reader"})
    >>> rule.columns, rule.severity
    (['reader'], 'error')
    """

    name: str
    type: str
    severity: str
    # The other keys of the rule, such as `rule` and `column`.
    options: Mapping[str, Any]
    assertions: Mapping[str, Any]

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], path: str = "rule") -> Self:
        """Raises `ValueError`, naming the key by way of `path`."""
        entry = Entry(data, path)
        kind = entry.choice("type", (LIBRARY, *_TYPES)) or LIBRARY
        if kind == CUSTOM and "engine" in entry:
            kind = "vendor"
        options = _metric_options(entry) if kind == LIBRARY else _other_options(entry, kind)
        phase = entry.choice("phase", ("pre_load", _POST_LOAD))
        options |= given(
            phase=phase if phase == _POST_LOAD else None,
            description=entry.text("description"),
            dimension=entry.text("dimension"),
        )
        severity = SEVERITIES[entry.choice("severity", SEVERITIES) or ERROR]
        name = entry.text("name", needed=True)
        return cls(name, kind, severity, deepcopy(options), read_assertions(entry))

    def to_dict(self) -> dict[str, Any]:
        """The rule in its shortest spelling."""
        return given(
            name=self.name,
            type=None if self.type == LIBRARY else self.type,
            **deepcopy(dict(self.options)),
            **deepcopy(dict(self.assertions)),
            severity=None if self.severity == ERROR else self.severity,
        )

    @property
    def skip_reason(self) -> str | None:
        if self.options.get("phase") == _POST_LOAD:
            return "the rule is for after the data is loaded (post_load)"
        return None if self.type == LIBRARY else _TYPES[self.type][1]

    @property
    def named_columns(self) -> list[str]:
        """The columns without which the rule fails."""
        if self.type == EXPRESSION:
            return columns_of(parse_condition(self.options["expression"])) or []
        one = [self.options["column"]] if "column" in self.options else []
        return list(self.options.get("columns", one))

    @property
    def columns(self) -> list[str] | None:
        """The columns that evaluation reads, or None for all of them."""
        if self.skip_reason:
            return []
        if self.type == EXPRESSION:
            return columns_of(parse_condition(self.options["expression"]))
        return None if self.type == CUSTOM else self.named_columns


def _metric_options(entry: Entry) -> dict[str, Any]:
    if "rule" not in entry:
        entry.only({*_SHARED, "rule"} | {key for m in METRICS.values() for key in m.keys})
    name = entry.choice("rule", METRICS, needed=True)
    metric = METRICS[name]
    entry.only((*_SHARED, "rule", *metric.keys), f"of a {name} rule")
    for keys in metric.needs:
        if not any(key in entry for key in keys):
            raise entry.error(f"a {name} rule needs the key {' or '.join(keys)}.")
    if "columns" in entry and ("column" in entry or not entry.names("columns")):
        raise entry.unexpected("columns", "one or more names, in place of column")
    if (pattern := entry.text("pattern")) is not None:
        with entry.blame("pattern"):
            Pattern(pattern)
    unit = entry.choice("unit", ("rows", "fraction", "percent"))
    return given(
        rule=name,
        column=entry.text("column", needed="column" in entry),
        columns=entry.names("columns"),
        values=entry.values("values"),
        pattern=pattern,
        unit=None if unit == metric.unit else unit,
    )


def _other_options(entry: Entry, kind: str) -> dict[str, Any]:
    keys = _TYPES[kind][0]
    entry.only((*_SHARED, *keys), f"of a rule of type {kind}")
    if kind == EXPRESSION:
        text = entry.text("expression", needed=True)
        with entry.blame("expression"):
            parse_condition(text)
    entry.get("params", lambda value: isinstance(value, Mapping), "a mapping")
    for key in ("rule", "column", "query", "engine"):
        entry.text(key, needed=key in entry)
    return {key: entry.data[key] for key in keys if key in entry}


def quality_rules(rules: Any, path: str = "data_quality") -> list[QualityRule]:
    """Rules from a list of rules or dicts, or from a mapping with that list under `rules`.

    >>> [rule.name for rule in quality_rules({"rules": [{"name": "none", "rule": "row_count"}]})]
    ['none']
    """
    if rules is None:
        return []
    if isinstance(rules, Mapping):
        section = Entry(rules, path)
        # Monitoring is some other program's business: it switches no rule off.
        section.only(("rules", "monitoring_enabled"))
        section.flag("monitoring_enabled")
        rules, path = section.values("rules") or [], section.at("rules")
    if not isinstance(rules, Iterable) or isinstance(rules, str | bytes):
        raise ValueError(f"{path}: found {listing([rules])}; expected a list of quality rules.")
    return [
        rule if isinstance(rule, QualityRule) else QualityRule.from_dict(rule, f"{path}[{index}]")
        for index, rule in enumerate(rules)
    ]

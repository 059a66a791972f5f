"""One ODCS property as one of our columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any

from phaser.columns import DateTimeColumn
from phaser.contracts.files import keywords
from phaser.contracts.files.java_format import strptime_format
from phaser.contracts.files.keywords import Plain, checked, unchecked
from phaser.contracts.files.odcs_quality import PHASER, rule_of
from phaser.quality.entry import Entry, given

ELEMENT = (
    "id", "name", "physicalName", "physicalType", "description", "businessName", "deprecated",
    "synonyms", "authoritativeDefinitions", "tags", "customProperties", "logicalType",
    "properties", "relationships", "quality",
)  # fmt: skip
_KEYS = (
    *ELEMENT, "logicalTypeOptions", "required", "unique", "primaryKey", "primaryKeyPosition",
    "enum", "items", "map", "semanticType", "partitioned", "partitionKeyPosition", "examples",
    "classification", "encryptedName", "transformSourceObjects", "transformLogic",
    "transformDescription", "criticalDataElement",
)  # fmt: skip
_CLOCK = (*keywords.BOUNDS, "format", "timezone", "defaultTimezone")
_OPTIONS: dict[str, tuple[str, ...]] = {
    "string": (*keywords.TEXT, "format"),
    "integer": (*keywords.NUMBER, "format"),
    "number": (*keywords.NUMBER, "format"),
    "boolean": (),
    "date": (*keywords.BOUNDS, "format"),
    "timestamp": _CLOCK,
    "time": _CLOCK,
    "array": tuple(keywords.LIST),
    "object": (*keywords.OBJECT, "required"),
    "map": (),
    "vector": (
        "dimensions", "elementType", "distanceMetric", "embeddingModel", "embeddingModelVersion",
        "normalized",
    ),
}  # fmt: skip


def our_part(element: Entry) -> Entry:
    """What phaser wrote on an element because the standard had no words for it."""
    for custom in element.children("customProperties"):
        if custom.data.get("property") == PHASER:
            return custom.child("value")
    return Entry({})


@dataclass
class PropertyReader:
    # Quality rules met on the way, with a skipped one for whatever cannot be enforced.
    rules: list[Plain] = field(default_factory=list)

    def column(self, element: Entry, label: str, nested: bool = False) -> Plain:
        """The options of the element's column, but for its name."""
        element.only(_KEYS, "of a property")
        column = self._typed(element, label)
        if element.flag("required") or element.flag("primaryKey"):
            column["null"] = False
        if element.flag("unique") and not nested:
            column["unique"] = True
        if "enum" in element:
            column["allowed_values"] = _members(element)
        for check in element.children("quality"):
            rule = rule_of(check, label)
            if nested:
                rule = unchecked(rule["name"], "Values inside a column are not measured.")
            self.rules.append(rule)
        for key in ("relationships", *(("unique", "primaryKey") if nested else ())):
            if element.data.get(key):
                self.skip(label, key)
        return column

    def named(self, element: Entry, prefix: str = "", **more: Any) -> Plain:
        name = element.text("name", needed=True)
        column = {"name": name} | self.column(element, prefix + name, bool(prefix)) | more
        physical = element.text("physicalName")
        if physical and physical != name and not prefix:
            column["rename"] = [physical]
        return _finished(column, element)

    def skip(self, label: str, key: str) -> None:
        self.rules.append(unchecked(f"{label}.{key}", f"The keyword {key} cannot be checked here."))

    def _typed(self, element: Entry, label: str) -> Plain:
        kind = element.choice("logicalType", _OPTIONS)
        kind = kind or ("array" if "items" in element else "object" * ("properties" in element))
        for key, owner in (("items", "array"), ("properties", "object"), ("map", "map")):
            if element.data.get(key) and kind != owner:
                raise element.error(f"only a property of logicalType {owner} can have this.", key)
        options = element.child("logicalTypeOptions")
        options.only(_OPTIONS[kind or "string"], f"for logicalType {kind or 'string'}")
        if kind in ("integer", "number"):
            return keywords.number_options(options, whole=kind == "integer")
        if kind in ("date", "timestamp", "time"):
            return self._temporal(options, kind, label)
        if kind == "boolean":
            return {"type": "boolean"}
        if kind == "array":
            return {"type": "list"} | keywords.list_options(options) | self._items(element, label)
        if kind == "object":
            return {"type": "object"} | self._fields(element, options, label)
        if kind == "map":
            self.skip(label, "map")
            return {"type": "object"}
        if kind == "vector":
            for key in ("elementType", "normalized"):
                if options.data.get(key):
                    self.skip(label, key)
            size = options.count("dimensions")
            items = {"type": "float", "null": False}
            return given(type="list", min_items=size, max_items=size, items=items)
        text = keywords.text_options(options, label, self.rules, any_format=True)
        return {"type": "string" if kind else "text", "strip": False} | text

    def _items(self, element: Entry, label: str) -> Plain:
        if "items" not in element:
            return {}
        items = element.child("items")
        return {"items": _finished(self.column(items, f"{label}.items", nested=True), items)}

    def _fields(self, element: Entry, options: Entry, label: str) -> Plain:
        required = options.names("required") or []
        fields = []
        for inner in element.children("properties"):
            needed = inner.data.get("name") in required or inner.flag("required")
            more = {"null": False} if needed else {"required": False}
            fields.append(self.named(inner, f"{label}.", **more))
        declared = {column["name"] for column in fields}
        fields += [{"name": name, "null": False} for name in required if name not in declared]
        return keywords.object_options(options) | given(fields=fields or None)

    def _temporal(self, options: Entry, kind: str, label: str) -> Plain:
        def bound(key: str) -> Any:
            value = options.get(
                key, lambda v: isinstance(v, str | date | time), f"a {kind} as text"
            )
            return value.isoformat() if isinstance(value, date | time) else value

        column = keywords.bounds(options, bound)
        zoned_bounds = [key for key, value in column.items() if _has_offset(value)]
        spelling = strptime_format(options.text("format") or "")
        if "format" in options and spelling is None:
            self.skip(label, "format")
        # Before version 3.1 there was only `date`, with or without a time of day.
        if kind == "date" and "%M" in (spelling or ""):
            kind = "timestamp"
        name = "datetime" if kind == "timestamp" else kind
        column = {"type": name} | column | given(**{f"{name}_format": spelling})
        zoned, zone = options.flag("timezone"), options.text("defaultTimezone")
        if kind == "time":
            for key in ("timezone", "defaultTimezone"):
                if key in options:
                    self.skip(label, key)
        elif kind == "timestamp" and zoned is False:
            with options.blame():
                local = DateTimeColumn(label, default_tz=zone or "UTC").default_tz
            for key in zoned_bounds:
                moment = datetime.fromisoformat(column[key]).astimezone(local)
                column[key] = moment.replace(tzinfo=None).isoformat()
            column["timezone"] = False
        elif kind == "timestamp" and zoned and not zone:
            column["timezone"] = True
            for key in (column.keys() & keywords.BOUNDS.values()) - set(zoned_bounds):
                column[key] = _in_utc(options, column[key], spelling)
        elif kind == "timestamp" and (zone or zoned_bounds):
            column["default_tz"] = zone or "UTC"
        return column


def _has_offset(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is not None
    except ValueError:
        return False


def _in_utc(options: Entry, bound: str, spelling: str | None) -> str:
    with options.blame():
        column = DateTimeColumn("bound", datetime_format=spelling, default_tz="UTC", default=bound)
    return str(column.default)


def _members(element: Entry) -> list[Any]:
    members = element.values("enum")
    for index, member in enumerate(members):
        if isinstance(member, Mapping):
            if "value" not in member:
                raise Entry(member, element.at(f"enum[{index}]")).unexpected("value", "a value")
            members[index] = member["value"]
    return [member for member in members if member is not None]


def _finished(column: Plain, element: Entry) -> Plain:
    """The column with phaser's own options laid over it, where null removes an option."""
    ours = {key: value for key, value in our_part(element).data.items() if key != "restates"}
    return checked(given(**column | ours), element)

"""A JSON Schema for one record, as our contract mapping."""

from collections.abc import Mapping
from typing import Any

from phaser.contracts.files import keywords
from phaser.contracts.files.columns import columns_from_dicts
from phaser.contracts.files.keywords import Plain, checked, unchecked
from phaser.errors import listing, suggestion
from phaser.quality import quality_rules
from phaser.quality.entry import Entry, given

# Keywords that describe and never judge.
_NOTES = (
    "$schema", "$id", "$comment", "title", "description", "default", "examples", "deprecated",
    "readOnly", "writeOnly", "contentEncoding", "contentMediaType",
)  # fmt: skip
_RECORD = ("properties", "required", "additionalProperties")
_KEYWORDS: dict[str | None, tuple[str, ...]] = {
    "string": (*keywords.TEXT, "format"),
    "integer": (*keywords.NUMBER, "format"),
    "number": (*keywords.NUMBER, "format"),
    "boolean": (),
    "array": (*keywords.LIST, "items"),
    "object": (*keywords.OBJECT, *_RECORD),
    None: (*keywords.TEXT, "format"),
}
_UNSUPPORTED = (
    "$ref", "$defs", "definitions", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
    "dependencies", "dependentRequired", "dependentSchemas", "patternProperties", "propertyNames",
    "prefixItems", "contains", "unevaluatedItems", "unevaluatedProperties",
)  # fmt: skip


def from_json_schema(data: Mapping[str, Any]) -> Plain:
    top = Entry(data)
    if data.keys() & {"json_schema", "metadata"}:
        top.only(("metadata", "json_schema", "data_quality", "monitoring_enabled"))
        top.flag("monitoring_enabled")
        about, record = top.child("metadata"), top.child("json_schema")
        about.only(("name", "version", "description", "owner", "monitoring_enabled"))
        name = about.text("name", needed=True)
    else:
        about, record = Entry({}), top
        name = top.text("title") or "contract"
    _only(record, ("type", *_RECORD), "of a record")
    record.choice("type", ["object"])
    skipped: list[Plain] = []
    columns = _columns(record, "", skipped)
    columns_from_dicts(columns, record.at("properties"))
    steps = []
    if record.flag("additionalProperties") is False:
        names = dict.fromkeys(column["name"] for column in columns)
        steps.append({"col_schema_match": {"schema": names, "in_order": False}})
    rules = [rule.to_dict() for rule in quality_rules(top.data.get("data_quality"))] + skipped
    version = about.get("version", lambda v: type(v) in (str, int, float), "text")
    return given(
        name=name,
        version=None if version is None else str(version),
        owner=about.text("owner"),
        description=about.text("description") or record.text("description"),
        columns=columns or None,
        steps=steps or None,
        data_quality={"rules": rules} if rules else None,
    )


def _only(entry: Entry, known: tuple[str, ...], what: str) -> None:
    for key in _UNSUPPORTED:
        if key in entry.data:
            raise entry.error(
                "this keyword cannot be enforced. Write the schema out flat, or say the same "
                "with a data_quality rule of type expression.",
                key,
            )
    for key in known:
        if key in entry.data and key not in entry and key not in ("const", "type"):
            raise entry.unexpected(key, "a value", " Give one, or remove the key.")
    extensions = [key for key in entry.data if str(key).startswith("x-")]
    entry.only((*known, *_NOTES, *extensions), what)


def _columns(record: Entry, prefix: str, skipped: list[Plain]) -> list[Plain]:
    properties, required = record.child("properties"), record.names("required") or []
    columns = []
    for name in dict.fromkeys([*properties.data, *required]):
        if name not in properties.data and (near := suggestion(name, properties.data, 0.8)):
            raise record.error(f"{name!r} is not among the properties.{near}", "required")
        # The schema `true` allows anything.
        written = properties.data.get(name, True)
        schema = Entry({} if written is True else written, properties.at(name))
        options, nullable = _options(schema, f"{prefix}{name}", skipped)
        # In a table, a key that is left out cannot be told from a null.
        if name not in required:
            options["required"] = False
        elif not nullable or name not in properties.data:
            options["null"] = False
        columns.append(checked({"name": name} | options, schema))
    return columns


def _without_null_branch(schema: Entry) -> tuple[Entry, bool]:
    """`anyOf: [X, {type: null}]` is how many generators spell an optional X."""
    branches = schema.values("anyOf") or []
    others = [branch for branch in branches if branch not in ({"type": "null"}, {"type": None})]
    if len(branches) != 2 or len(others) != 1:
        return schema, False
    inner = Entry(others[0], schema.at("anyOf")).data
    rest = {key: value for key, value in schema.data.items() if key != "anyOf"}
    if (rest.keys() & inner.keys()) - set(_NOTES):
        return schema, False
    return Entry({**rest, **inner}, schema.path), True


def _type(schema: Entry) -> tuple[str | None, bool]:
    found = schema.data.get("type")
    if found is None:
        return "number" if schema.data.keys() & keywords.NUMBER.keys() else None, True
    listed = found if isinstance(found, list) else [found]
    kinds = [kind for kind in listed if kind not in ("null", None)]
    nullable = len(kinds) < len(listed)
    if kinds in (["integer", "number"], ["number", "integer"]):
        kinds = ["number"]
    known = list(filter(None, _KEYWORDS))
    if len(kinds) != 1 or kinds[0] not in known:
        advice = suggestion(found, known) if isinstance(found, str) else ""
        raise schema.unexpected("type", f"one of {listing(known)}, alone or with 'null'", advice)
    return kinds[0], nullable


def _options(schema: Entry, label: str, skipped: list[Plain]) -> tuple[Plain, bool]:
    """The options of the schema's column, and whether it allows null."""
    schema, optional = _without_null_branch(schema)
    kind, nullable = _type(schema)
    known = ("type", "enum", "const", "nullable", *_KEYWORDS[kind])
    _only(schema, known, f"of type {kind or 'string'}")
    if kind in ("integer", "number"):
        options = keywords.number_options(schema, whole=kind == "integer")
    elif kind == "boolean":
        options = {"type": "boolean"}
    elif kind == "array":
        options = {"type": "list"} | keywords.list_options(schema)
        if "items" in schema and schema.data["items"] is not True:
            items, open_items = _options(schema.child("items"), f"{label}.items", skipped)
            items |= {} if open_items else {"null": False}
            options["items"] = checked(items, schema.child("items"))
    elif kind == "object":
        options = {"type": "object"} | keywords.object_options(schema)
        options |= given(fields=_columns(schema, f"{label}.", skipped) or None)
        if schema.data.get("additionalProperties", True) is not True:
            why = "Other keys inside an object are not checked."
            skipped.append(unchecked(f"{label}.additionalProperties", why))
    else:
        options = {"type": "string" if kind else "text", "strip": False}
        options |= keywords.text_options(schema, label, skipped, any_format=False)
    allowed = schema.values("enum", needed="enum" in schema.data)
    if "const" in schema.data:
        only = [schema.data["const"]]
        allowed = only if allowed is None or only[0] in allowed else []
    if allowed is not None:
        options["allowed_values"] = [value for value in allowed if value is not None]
        nullable &= None in allowed
    return options, nullable or optional or bool(schema.flag("nullable"))

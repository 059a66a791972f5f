"""An Open Data Contract Standard v3 document as our contract mapping."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from phaser.columns.base import as_list
from phaser.contracts.files.columns import columns_from_dicts
from phaser.contracts.files.keywords import Plain
from phaser.contracts.files.odcs_property import ELEMENT, PropertyReader, our_part
from phaser.contracts.files.odcs_quality import is_ours, rule_of
from phaser.errors import listing, suggestion
from phaser.quality.entry import Entry, given, is_text
from phaser.table.names import header_key

_KEYS = (
    "apiVersion", "kind", "id", "name", "version", "status", "tenant", "tags", "domain",
    "dataProduct", "description", "context", "servers", "schema", "support", "price", "team",
    "roles", "slaDefaultElement", "slaProperties", "authoritativeDefinitions",
    "customProperties", "contractCreatedTs",
)  # fmt: skip
_OBJECT_KEYS = (*ELEMENT, "dataGranularityDescription", "context")


def from_odcs(data: Mapping[str, Any], object_name: str | None) -> Plain:
    top = Entry(data)
    top.choice("kind", ["DataContract"], needed=True)
    top.get("apiVersion", lambda v: re.match(r"v3\.", str(v)), "a version 3, like v3.1.0", True)
    top.only(_KEYS, "of an ODCS contract")
    for key in ("id", "version", "status"):
        top.get(key, lambda value: is_text(value) or type(value) in (int, float), "text", True)
    table = _chosen(top, object_name)
    table.only(_OBJECT_KEYS, "of an object")
    table.choice("logicalType", ["object"])
    reader = PropertyReader()
    properties = list(filter(_is_declared, table.children("properties")))
    columns = [reader.named(element) for element in properties]
    _drop_clashing_renames(columns)
    columns_from_dicts(columns, table.at("properties"))
    steps = []
    for check in table.children("quality"):
        if is_ours(check) and "step" in check.child("implementation"):
            check.child("implementation").only(["step"])
            steps.append(check.data["implementation"]["step"])
        else:
            reader.rules.append(rule_of(check, None, [column["name"] for column in columns]))
    if table.data.get("relationships"):
        reader.skip(table.data["name"], "relationships")
    key_columns = _primary_key(properties)
    if len(key_columns) > 1:
        steps.append({"rows_distinct": {"columns_subset": key_columns}})
    for column in columns:
        if key_columns == [column["name"]]:
            column["unique"] = True
    name = top.text("name") or str(data["id"])
    contract = {
        "name": f"{name}.{table.data['name']}" if len(data["schema"]) > 1 else name,
        "version": str(data["version"]),
        "description": table.text("description") or top.child("description").text("purpose"),
        "columns": columns or None,
        "steps": steps or None,
        "data_quality": {"rules": reader.rules} if reader.rules else None,
    }
    return given(**contract | dict(our_part(table).data))


def _chosen(top: Entry, wanted: str | None) -> Entry:
    tables = top.children("schema")
    names = [table.text("name", needed=True) for table in tables]
    if not tables:
        raise top.unexpected("schema", "a list of one or more objects")
    if wanted is None and len(tables) > 1:
        raise top.error(
            f"there are several objects: {listing(names)}. "
            "Pick one with object_name=, or --object on the command line.",
            "schema",
        )
    if wanted is not None and names.count(wanted) != 1:
        problem = "more than one" if wanted in names else "no"
        advice = "" if wanted in names else suggestion(wanted, names)
        raise top.error(
            f"there is {problem} object {wanted!r} among {listing(names)}.{advice}", "schema"
        )
    return tables[0 if wanted is None else names.index(wanted)]


def _is_declared(element: Entry) -> bool:
    """A property that only restates phaser's steps adds nothing, until someone edits it."""
    ours = our_part(element)
    if "restates" not in ours:
        return True
    now = {key: value for key, value in element.data.items() if key != "customProperties"}
    return bool(now != ours.data["restates"])


def _drop_clashing_renames(columns: list[Plain]) -> None:
    """Two properties may share a physical name, but a header can only be one column."""
    spellings = [{*map(header_key, [c["name"], *as_list(c.get("rename"))])} for c in columns]
    claims = Counter(key for keys in spellings for key in keys)
    for column in columns:
        if any(claims[header_key(header)] > 1 for header in as_list(column.get("rename"))):
            del column["rename"]


def _primary_key(properties: list[Entry]) -> list[str]:
    def position(element: Entry) -> tuple[bool, int]:
        place = element.get("primaryKeyPosition", lambda v: type(v) is int, "a whole number")
        return place is None or place < 0, place or 0

    keys = [element for element in properties if element.flag("primaryKey")]
    return [element.data["name"] for element in sorted(keys, key=position)]

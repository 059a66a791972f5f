"""The keywords that JSON Schema and ODCS share, as options of our columns."""

import re
from typing import Any

from phaser.contracts.files.columns import column_of
from phaser.contracts.files.types.formats import FORMATS
from phaser.errors import listing, suggestion
from phaser.quality.entry import Entry, given

Plain = dict[str, Any]

BOUNDS = {
    "minimum": "min_value",
    "maximum": "max_value",
    "exclusiveMinimum": "greater_than",
    "exclusiveMaximum": "less_than",
}
TEXT = {"minLength": "min_length", "maxLength": "max_length", "pattern": "pattern"}
NUMBER = BOUNDS | {"multipleOf": "multiple_of"}
LIST = {"minItems": "min_items", "maxItems": "max_items", "uniqueItems": "unique_items"}
OBJECT = {"minProperties": "min_fields", "maxProperties": "max_fields"}

# These say how to show or store text, and rule nothing out.
_ANY_TEXT = ("password", "binary")
UNCHECKED_FORMATS = (
    "idn-email", "idn-hostname", "iri", "iri-reference", "uri-template", "json-pointer",
    "relative-json-pointer", "regex",
)  # fmt: skip
_FLOAT32 = 3.4028234663852886e38
_WIDTHS: dict[str, tuple[float, float] | None] = {
    **{f"i{n}": (-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 128)},
    **{f"u{n}": (0, 2**n - 1) for n in (8, 16, 32, 64, 128)},
    "i64": None,
    "f32": (-_FLOAT32, _FLOAT32),
    "f64": None,
}
_WIDTH_NAMES = {"int32": "i32", "int64": "i64", "float": "f32", "double": "f64"}
_ASCII = {"d": "0-9", "w": "0-9A-Za-z_"}


def unchecked(name: str, why: str) -> Plain:
    """A rule that is always skipped, so that every report shows what was not enforced."""
    return {"name": name, "type": "text", "description": why}


def ecma_pattern(entry: Entry, key: str = "pattern") -> str | None:
    r"""The pattern, respelt where ECMA-262 differs: there, `\d` and `\w` are ASCII only."""
    if (pattern := entry.text(key)) is None:
        return None
    parts, in_class = [], False
    for token in re.findall(r"\\.|.", pattern, re.DOTALL):
        if token[0] == "\\" and (members := _ASCII.get(token[1:].lower())):
            if token[1].islower():
                token = members if in_class else f"[{members}]"
            elif not in_class:
                token = f"[^{members}]"
        elif in_class:
            # Polars would take these for set operations.
            in_class = token != "]"
            token = "\\" + token if token in "[&~" else token
        else:
            in_class = token == "["
        parts.append(token)
    return "".join(parts)


def text_options(entry: Entry, label: str, skipped: list[Plain], any_format: bool) -> Plain:
    """With `any_format`, a format that we do not know is skipped instead of refused."""
    name = entry.text("format")
    if name is not None and name not in (*FORMATS, *_ANY_TEXT):
        known = [*FORMATS, *_ANY_TEXT, *UNCHECKED_FORMATS]
        if name not in known and (not any_format or suggestion(name, known, 0.8)):
            raise entry.unexpected("format", f"one of {listing(known)}", suggestion(name, known))
        skipped.append(unchecked(f"{label}.format", f"The format {name} cannot be checked."))
    return given(
        min_length=entry.count("minLength"),
        max_length=entry.count("maxLength"),
        pattern=ecma_pattern(entry),
        format=name if name in FORMATS else None,
    )


def bounds(entry: Entry, read: Any) -> Plain:
    """Older versions of both standards make a bound exclusive with a flag beside it."""
    found = {}
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        flag = entry.data.get(strict)
        if flag is True and bound not in entry:
            raise entry.error(f"true needs a {bound} beside it. Or give the bound here.", strict)
        found[BOUNDS[strict if flag is True else bound]] = read(bound)
        if flag is not None and not isinstance(flag, bool):
            found[BOUNDS[strict]] = read(strict)
    return given(**found)


def number_options(entry: Entry, whole: bool) -> Plain:
    options = {"type": "int" if whole else "float"} | bounds(entry, entry.number)
    options |= given(multiple_of=entry.number("multipleOf"))
    names = {name: name for name in _WIDTHS} | _WIDTH_NAMES
    width = entry.choice("format", [n for n in names if (names[n][0] != "f") == whole])
    if width and (ends := _WIDTHS[names[width]]):
        options["min_value"] = max(ends[0], options.get("min_value", ends[0]))
        options["max_value"] = min(ends[1], options.get("max_value", ends[1]))
        if whole and ends[1] >= 2**63:
            options |= {"type": "decimal", "places": 0}
    return options


def list_options(entry: Entry) -> Plain:
    return given(
        min_items=entry.count("minItems"),
        max_items=entry.count("maxItems"),
        unique_items=entry.flag("uniqueItems") or None,
    )


def object_options(entry: Entry) -> Plain:
    return given(min_fields=entry.count("minProperties"), max_fields=entry.count("maxProperties"))


def checked(column: Plain, source: Entry) -> Plain:
    """`column`, once it is known to make a column. Errors point at `source`."""
    column_of(Entry(column, source.path), None if "name" in column else "item")
    return column

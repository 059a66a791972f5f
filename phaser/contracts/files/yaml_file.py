"""Reading a YAML or JSON file as plain data, and nothing more."""

import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

from phaser.table.text import text_of

MOST_BYTES = 16 * 2**20
MOST_DEPTH = 64
MOST_ALIASED = 100_000

_TAG = "tag:yaml.org,2002:"
_SCALARS = {_TAG + name for name in ("str", "null", "bool", "int", "float", "timestamp")}
# Under these keys a value is a name, so it is the text as written: version 1.10 is not 1.1.
_NAMES = {
    "name", "id", "version", "owner", "consumers", "title", "label", "pattern", "column",
    "columns", "columns_subset", "order_by", "rename",
}  # fmt: skip
# Under these it may stand for a cell of text, so it keeps its spelling if that would be lost.
_CELLS = {
    "allowed_values", "null_values", "true_values", "false_values", "default", "values", "enum",
    "const", "validValues", "missingValues",
}  # fmt: skip
# Steps compare by type, so under these only what is surely not meant as a number is text.
_OPERANDS = {"set", "value", "left", "right"}
_SURPRISE = re.compile(r"(?i:yes|no|on|off)|[-+]?0[0-9]+|.*:.*")
_NAME_LISTS = {"required", "properties"}
# The keys of these mappings are the user's column names, which say nothing about their values.
_COLUMN_MAPS = {"properties", "schema"}
_BY_COLUMN = "by column"
_OPAQUE = {"params", "implementation"}


def load_yaml(path: str | PathLike[str]) -> Any:
    """The data in a YAML or JSON file. Keys are always text, and may not repeat.

    Raises `ValueError` naming the file and line, or `FileNotFoundError`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (file := Path(folder, "a.yaml")).write_text("{version: 1.10, enum: [NO, 7]}")
    ...     load_yaml(file)
    {'version': '1.10', 'enum': ['NO', 7]}
    """
    text = _text_of(Path(path))
    try:
        data = _from_yaml(_json_as_yaml(text) if Path(path).suffix.lower() == ".json" else text)
    except _Refused as error:
        raise ValueError(f"{path}, line {error.args[0]}: {error.args[1]}") from None
    if data is None:
        raise ValueError(f"{path} is empty; expected a mapping of keys to values.")
    return data


class _Refused(Exception):
    """A line number and what is wrong there."""


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        raise FileNotFoundError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise ValueError(f"{path} is a folder; expected a YAML file.") from None
    if len(content) > MOST_BYTES:
        raise ValueError(f"{path} is too large; the limit is {MOST_BYTES >> 20} MB. Is it data?")
    try:
        return content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None


def _json_as_yaml(text: str) -> str:
    """JSON is YAML but for tabs, surrogate pairs and exponents. Lines stay where they are."""

    def respell(token: re.Match[str]) -> str:
        if token[0].startswith('"'):
            try:
                escaped = json.dumps(json.loads(token[0]), ensure_ascii=False)
                return re.sub("[^ -~]", lambda mark: f"\\U{ord(mark[0]):08x}", escaped)
            except ValueError:
                return token[0]
        return " " if token[0] == "\t" else f"!!float {token[0]}"

    return re.sub(r'"(?:[^"\\\n]|\\.)*+"?|\t|(?<![\w.])-?[0-9.]++[eE][-+]?[0-9]+', respell, text)


def _from_yaml(text: str) -> Any:
    import yaml

    try:
        _check_size(yaml.parse(text, yaml.SafeLoader))
        node = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        reason = ", ".join(filter(None, (error.context, error.problem)))
        raise _Refused(line, f"this is not valid YAML: {reason}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise _Refused(line, "found a control character; expected text.") from None
    return node and _Builder(yaml.SafeLoader("")).build(node, "")


def _check_size(events: Any) -> None:
    """Measure the data as it would be with its aliases written out, without doing so."""
    anchors: dict[str, tuple[int, int]] = {}
    # For each collection that is open: its anchor, its values so far, and its height.
    stack: list[list[Any]] = [[None, 0, 0]]
    aliased = 0
    for event in events:
        kind, line = type(event).__name__, event.start_mark.line + 1
        anchor, size, height = getattr(event, "anchor", None), 1, 0
        if kind in ("MappingStartEvent", "SequenceStartEvent"):
            stack.append([anchor, 1, 0])
            anchor, size = None, 0
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            anchor, size, height = stack.pop()
            height += 1
        elif kind == "AliasEvent":
            if anchor not in anchors:
                raise _Refused(line, f"the alias *{anchor} has no finished anchor before it.")
            (size, height), anchor = anchors[anchor], None
            aliased += size
        if len(stack) - 1 + height > MOST_DEPTH:
            raise _Refused(line, f"values are nested too deeply; the limit is {MOST_DEPTH} levels.")
        if aliased > MOST_ALIASED:
            raise _Refused(line, f"aliases repeat too much; the limit is {MOST_ALIASED:,} values.")
        if anchor:
            anchors[anchor] = size, height
        stack[-1][1] += size
        stack[-1][2] = max(stack[-1][2], height)


class _Builder:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def build(self, node: Any, key: str, listed: bool = False) -> Any:
        """`key` is the one that says what kind of value this is."""
        if node.id == "scalar" and node.tag in (_TAG + "value", _TAG + "merge"):
            return node.value
        if node.id == "scalar" and node.tag in _SCALARS:
            return self._scalar(node, "name" if listed and key in _NAME_LISTS else key)
        if (node.id, node.tag) == ("sequence", _TAG + "seq"):
            return [self.build(item, key, listed=True) for item in node.value]
        if (node.id, node.tag) == ("mapping", _TAG + "map"):
            return self._mapping(node, _BY_COLUMN if key in _COLUMN_MAPS and not listed else key)
        tag = node.tag.replace(_TAG, "!!")
        raise _refused(node, f"found the tag {tag}; expected plain data. Remove the tag.")

    def _scalar(self, node: Any, key: str) -> Any:
        text, kind = node.value, node.tag.removeprefix(_TAG)
        if kind == "str" or (key in _NAMES and kind != "null"):
            return text
        if key in _CELLS | _OPERANDS and kind != "timestamp" and _SURPRISE.fullmatch(text):
            return text
        try:
            value = self._loader.construct_object(node)
        except (ValueError, LookupError, AttributeError):
            raise _refused(
                node, f"{text[:40]!r} is not a valid {kind}. Is it text? Quote it."
            ) from None
        respelt = kind not in ("null", "bool") and text_of(value) != text
        return text if key in _CELLS and respelt else value

    def _mapping(self, node: Any, outer: str) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, value in node.value:
            if key.id != "scalar":
                raise _refused(key, "found a list or mapping as a key; expected text.")
            if (name := key.value) in lines:
                raise _refused(key, f"the key {name!r} repeats line {lines[name]}. Keep one.")
            lines[name] = key.start_mark.line + 1
            if key.tag == _TAG + "merge":
                for source in value.value if value.id == "sequence" else [value]:
                    if source.id != "mapping":
                        raise _refused(source, "<< takes a mapping or a list of mappings.")
                    merged = self.build(source, outer) | merged
            else:
                inherits = outer in _OPAQUE or (outer, name) == ("enum", "value")
                inner = "" if outer == _BY_COLUMN else name
                own[name] = self.build(value, outer if inherits else inner)
        return merged | own


def _refused(node: Any, message: str) -> _Refused:
    return _Refused(node.start_mark.line + 1, message)

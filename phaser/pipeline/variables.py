"""Filling `${NAME}` and `${NAME:-default}`, as values and never as YAML or SQL text."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from phaser.errors import listing, suggestion
from phaser.table.text import text_of

_REFERENCE = re.compile(r"\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{")
_SQL_PART = re.compile(r"""\$\{[^}]*\}|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`""")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?")
# These name code to import, which a variable must not choose.
_CODE_KEYS = re.compile(r"steps\[\d+\]\.(?:phase|step)(?:\[\d+\])?")
_SQL_KEYS = re.compile(
    r"steps\[\d+\]\.(?:operations\[\d+\]\.(?:filter|add\..*)|quality_checks\[\d+\]\.expression)"
)
_TEXT_KEYS = re.compile(r".*\.path|id")


def filled(data: Any, variables: Mapping[str, Any], path: str = "") -> Any:
    """Raises `ValueError`, naming the key by its path."""
    if isinstance(data, dict):
        return {k: filled(v, variables, f"{path}.{k}" if path else k) for k, v in data.items()}
    if isinstance(data, list):
        return [filled(item, variables, f"{path}[{index}]") for index, item in enumerate(data)]
    if not isinstance(data, str) or "${" not in data:
        return data
    try:
        if _CODE_KEYS.fullmatch(path):
            raise ValueError("a variable cannot name code. Write the name out.")
        if _SQL_KEYS.fullmatch(path):
            return _SQL_PART.sub(lambda part: _in_sql(part[0], variables), data)
        if (whole := _REFERENCE.fullmatch(data)) and not _TEXT_KEYS.fullmatch(path):
            return _value(whole, variables)
        return _in_text(data, variables)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def typed(text: str) -> Any:
    """A value typed on a command line or as a default: a number or a flag if it plainly is one."""
    if (number := _NUMBER.fullmatch(text)) and len(text) < 16:
        value = float(text) if number[1] else int(text)
        return value if str(value) == text else text
    return {"true": True, "false": False}.get(text, text)


def _value(reference: re.Match[str], variables: Mapping[str, Any]) -> Any:
    name, default = reference.groups()
    if reference[0] == "$${":
        return "${"
    if name is None:
        raise ValueError(
            "found a stray ${; expected ${NAME} or ${NAME:-default}. For text, write $${."
        )
    if variables.get(name) is not None:
        return variables[name]
    if default is None:
        raise ValueError(
            f"the variable {name!r} has no value. Those given are {listing(variables)}."
            f"{suggestion(name, variables)} Give it, or a default: ${{{name}:-...}}."
        )
    return typed(default)


def _in_text(text: str, variables: Mapping[str, Any], quote: str = "") -> str:
    def spelt(reference: re.Match[str]) -> str:
        value = text_of(_value(reference, variables)) or ""
        return value.replace(quote, quote * 2) if quote else value

    return _REFERENCE.sub(spelt, text)


def _in_sql(part: str, variables: Mapping[str, Any]) -> str:
    if part.startswith("'"):
        return _in_text(part, variables, "'")
    if part.startswith("$") and (reference := _REFERENCE.match(part)):
        return _literal(_value(reference, variables))
    if "${" in part:
        raise ValueError("a variable is a value, and cannot name a column.")
    return part


def _literal(value: Any) -> str:
    """Spaced, so that it cannot join the text around it."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_literal, value))
    text = text_of(value) or ""
    if isinstance(value, bool) or (isinstance(value, int | float | Decimal) and text[-1].isdigit()):
        return f" {text} "
    if _NUMBER.fullmatch(text):
        # In brackets, it is a number beside a column of numerals, and text beside any other.
        return f" ('{text}') "
    return " '" + text.replace("'", "''") + "' "

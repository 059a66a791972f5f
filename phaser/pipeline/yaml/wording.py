"""Messages advise options as Python spells them. A pipeline file needs them as YAML does."""

import re
from collections.abc import Collection
from dataclasses import fields
from typing import Any

import polars as pl

from phaser.events import Event, EventLog
from phaser.formats.options import ReadOptions

_OPTIONS = [
    *(option.name for option in fields(ReadOptions)),
    "blank", "date_format", "datetime_format", "dayfirst", "decimal", "default", "default_tz",
    "max_rejected", "max_value", "min_value", "null", "object_name", "places", "rename",
    "required", "save", "undeclared", "unique",
]  # fmt: skip
_RENAMED = {"object_name": "object", "source_format": "format"}
# Quoted text is the user's own, and is passed over.
_ADVICE = re.compile(
    rf"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | \b({"|".join(_OPTIONS)})=(True\b|False\b|None\b|(?=[\w'"\[-]))?""",
    re.VERBOSE,
)
_WORDS = {"True": "true", "False": "false", "None": "null"}
# What a user's own code said.
_THEIRS = ("raised", "reported")


def in_yaml(message: str) -> str:
    """
    >>> in_yaml("Found 'decimal=1'. Give dayfirst=True, decimal=',' or a date_format=.")
    "Found 'decimal=1'. Give dayfirst: true, decimal: ',' or a date_format."
    """

    def respelt(advice: re.Match[str]) -> str:
        option, value = advice.groups()
        if option is None:
            return advice[0]
        option = _RENAMED.get(option, option)
        return option if value is None else f"{option}: {_WORDS.get(value, value)}"

    return _ADVICE.sub(respelt, message)


class YamlLog(EventLog):
    def __init__(self, python_phases: Collection[str]) -> None:
        super().__init__()
        self._python_phases = python_phases

    def add(self, event: Event) -> None:
        if event.phase not in self._python_phases and event.code not in _THEIRS:
            event = event._replace(message=in_yaml(event.message))
        super().add(event)

    def add_many(self, varying: pl.DataFrame, **shared: Any) -> None:
        if (
            varying.height
            and "message" in varying
            and shared.get("phase") not in self._python_phases
        ):
            # These name the option that a cell broke, or the one that would mend a file.
            message = pl.col("message").str.replace(r"\((null|blank)=False\)$", "(${1}: false)")
            mends = r'\b(skip_footer|short_rows)=(\d+|"pad")( leaves (?:it out|them empty)\.)'
            message = message.str.replace_all(mends, "${1}: ${2}${3}")
            varying = varying.with_columns(message.str.replace(r"\b(header_row)=\.", "${1}."))
        super().add_many(varying, **shared)

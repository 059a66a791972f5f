"""Options for reading a file."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from phaser.errors import PhaserError, listing, suggestion


def _option(help: str, parse: Any = str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": help, "parse": parse})


@dataclass(frozen=True)
class ReadOptions:
    """Each field is a key of `read_options` and an option of the command line."""

    delimiter: str | None = _option("the character between cells, or 'tab'")
    encoding: str | None = _option("the text's encoding, if it is not UTF-8")
    header_row: int | None = _option("the line that holds the header, counting from 1", int)
    names: Sequence[str] | None = _option(
        "column names, for a file with no header (with header_row, they replace it)",
        lambda text: text.split(","),
    )
    skip_footer: int = _option("how many rows at the end are not data", int, 0)
    short_rows: str = _option("'pad' fills short rows with empty cells", default="error")
    sheet: str | int | None = _option("the Excel sheet's name, or its position from 1")
    source_format: str | None = _option("the format, if the extension does not tell it")
    max_unpacked_mb: int | None = _option("how far a compressed file may grow", int)

    @classmethod
    def of(cls, options: Mapping[str, Any] | None) -> Self:
        known = [option.name for option in fields(cls)]
        given = dict(options or {})
        for name in given.keys() - known:
            raise PhaserError(
                f"{name!r} is not a read option. They are {listing(known)}."
                + suggestion(str(name), known)
            )
        if given.get("delimiter") in ("tab", r"\t"):
            given["delimiter"] = "\t"
        return cls(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        delimiter, names = self.delimiter, self.names
        usable = isinstance(delimiter, str) and len(delimiter.encode()) == 1
        self._require(
            "delimiter", usable and delimiter not in ('"', "\r", "\n"), "one ASCII character"
        )
        self._require("encoding", _is_encoding(self.encoding), "a name such as 'cp1252'")
        self._require("header_row", _at_least(self.header_row, 1), "a line number, from 1")
        self._require("skip_footer", _at_least(self.skip_footer, 0), "a count of rows")
        self._require("max_unpacked_mb", _at_least(self.max_unpacked_mb, 1), "a size in MB")
        self._require("short_rows", self.short_rows in ("error", "pad"), "'error' or 'pad'")
        listed = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
        self._require("names", listed and bool(names), "a list of column names")

    def _require(self, name: str, valid: bool, expected: str) -> None:
        if getattr(self, name) is not None and not valid:
            raise PhaserError(
                f"The read option {name} is {getattr(self, name)!r}. Give {expected}."
            )


def _at_least(value: object, least: int) -> bool:
    return type(value) is int and value >= least


def _is_encoding(name: str | None) -> bool:
    try:
        return isinstance("".encode(codecs.lookup(name or "").name), bytes)
    except (LookupError, TypeError):
        return False

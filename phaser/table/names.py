"""Column names: ours, and how users' names are matched."""

from collections.abc import Iterable
from typing import Final

import polars as pl

from phaser.errors import PhaserError

PHASER_ROW_NUM: Final = "__phaser_row_num__"
ROW_NUM_TYPE: Final = pl.UInt32


def col(name: str) -> pl.Expr:
    """The column of exactly this name. `pl.col` takes `*` and `^...$` for patterns."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


def header_key(name: str) -> str:
    """What is left of a header without case, spare space or `_` versus space."""
    return " ".join(name.replace("_", " ").split()).casefold()


def check_names(names: Iterable[object]) -> None:
    for name in names:
        if not isinstance(name, str):
            raise PhaserError(f"Column names must be text, not {name!r}. Use str() on the key.")

"""Rules on how a value is spelt."""

import re

import polars as pl

from phaser.errors import PhaserError
from phaser.rules.base import Rule

_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x", re.ASCII: "a"}
# An escape, a character class, or a `$` that is in neither.
_TOKENS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\$", re.DOTALL)


class _TextRule(Rule):
    def reads_text(self, dtype: pl.DataType) -> bool:
        return dtype != pl.String


class Pattern(_TextRule):
    """A regular expression, found anywhere in the text."""

    kind = "pattern"

    def __init__(self, pattern: str | re.Pattern[str]) -> None:
        if isinstance(pattern, re.Pattern):
            flags = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
            pattern = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
        self.pattern = pattern
        # Polars' engine has no look-around or back-references.
        self._in_python = None if _polars_accepts(pattern) else _compiled(pattern)

    @property
    def expected(self) -> str:
        return f"text that matches {self.pattern} (pattern)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if (compiled := self._in_python) is None:
            return value.str.contains(self.pattern)
        return value.map_batches(
            lambda texts: pl.Series(
                [None if text is None else bool(compiled.search(text)) for text in texts],
                dtype=pl.Boolean,
            ),
            return_dtype=pl.Boolean,
            is_elementwise=True,
        )


def _polars_accepts(pattern: str) -> bool:
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError:
        return False
    return True


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise PhaserError(f"pattern {pattern!r} is not a regular expression: {error}.") from None
    if compiled.flags & re.MULTILINE:
        return compiled
    # Python's `$` also matches before a final newline. Polars' is the very end.
    return re.compile(_TOKENS.sub(lambda token: r"\Z" if token[0] == "$" else token[0], pattern))


class _Length(_TextRule):
    def __init__(self, length: int) -> None:
        if not isinstance(length, int) or length < 0:
            raise PhaserError(f"{self.kind} is {length!r}. Give a whole number, 0 or more.")
        self.length = length


class MinLength(_Length):
    kind = "min_length"

    @property
    def expected(self) -> str:
        return f"at least {self.length} characters (min_length)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return value.str.len_chars() >= self.length


class MaxLength(_Length):
    kind = "max_length"

    @property
    def expected(self) -> str:
        return f"at most {self.length} characters (max_length)"

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return value.str.len_chars() <= self.length

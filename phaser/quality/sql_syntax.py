"""The outline of a SQL expression that Polars has already accepted: its brackets and operators."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""\s* (?: '(?:[^']|'')*' | "(?:[^"]|"")*" | `[^`]*`
    | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w) | \w+
    | ->>? | <=> | [<>!=]= | <> | !?~~?\*? | :: | \|\| | \S )""",
    re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]", "case": "end"}
_SIGNS = ("+", "-", "*", "/", "%")


class Token(NamedTuple):
    """A word, literal or operator, or a bracket (`CASE` is one) with all that it holds."""

    # As written, with the space before it.
    text: str
    inside: Sequence["Token"] = ()
    closer: str = ""

    @property
    def word(self) -> str:
        return self.text.strip().lower()


Tokens = Sequence[Token]


def outline(text: str) -> list[Token]:
    """
    >>> [token.word for token in outline("ABS(a - 1e-3) <= b")]
    ['abs', '(', '<=', 'b']
    """
    return _until(iter(_TOKEN.findall(text)), None)[0]


def _until(texts: Iterator[str], closer: str | None) -> tuple[list[Token], str]:
    tokens: list[Token] = []
    for text in texts:
        word = text.strip().lower()
        if word == closer and not _wants_operand(tokens, word):
            return tokens, text
        tokens.append(
            Token(text, *_until(texts, _CLOSERS[word])) if word in _CLOSERS else Token(text)
        )
    return tokens, ""


def _wants_operand(tokens: Tokens, word: str) -> bool:
    """Then `end` is a column."""
    before = (*_SIGNS, "<", ">", "=", "<=", ">=", "<>", "!=", "when", "then", "else", "and", "or")
    return word == "end" and (not tokens or tokens[-1].word in before)


def split(tokens: Tokens, words: Collection[str]) -> tuple[list[list[Token]], list[Token]]:
    """The runs between these words, and the words. The AND of a BETWEEN joins no conditions."""
    parts: list[list[Token]] = [[]]
    marks, ranged = [], False
    for token in tokens:
        word = token.word
        if word in words and not (word == "and" and ranged and "between" not in words):
            parts.append([])
            marks.append(token)
        else:
            parts[-1].append(token)
        ranged = word == "between" or (ranged and word != "and")
    return parts, marks


def last_operator(tokens: Tokens) -> int | None:
    """Where the arithmetic operator that is applied last stands, if any has two operands."""
    for signs in (_SIGNS[:2], _SIGNS[2:]):
        for at in range(len(tokens) - 2, 0, -1):
            if tokens[at].word in signs and tokens[at - 1].word not in _SIGNS:
                return at
    return None

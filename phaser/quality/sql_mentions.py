"""What an expression does with each column, as far as its wording shows."""

import re
from collections.abc import Iterable, Iterator

from phaser.quality.sql_syntax import Tokens, outline, split

_LITERAL = re.compile(r"'(?:[^']|'')*'")
_ORDERS = re.compile(r"(?i)[<>]|\bbetween\b|\b(?:min|max|greatest|least)\s*\(|\border\s+by\b")
_ARGUMENTS = r"\s*\((?:[^()]|\([^()]*\))*\)"
_TEXT_CALL = re.compile(
    r"(?i)\b(?:\w*length|substr\w*|left|right|strpos|count|strptime|split_part|replace"
    rf"|starts_with|ends_with|regexp_like|concat\w*){_ARGUMENTS}|\bdate\s*\([^(),]*,[^()]*\)"
)
_ANY_CAST = re.compile(r"(?i)\b(?:try_)?cast\s*\([^()]*\)")
_NOT_TEXT = r"(?!\s*(?:varchar|char|text|string))"
_TYPED_CAST = re.compile(
    rf"""(?i)\b(?:try_)?cast\s*\((?:[^()]|\([^()]*\))*\bas\b{_NOT_TEXT}"""
    rf"""|(?:"[^"]*"|\w+)\s*::{_NOT_TEXT}|\bdate\s*\([^(),]*\)"""
)
_AS_TEXT = re.compile(
    r"""(?i)(?:"[^"]*"|\w+)\s*(?:is\s+(?:not\s+)?null|(?:not\s+)?i?like\b|(?=\|\|)"""
    r"""|(?:=|<>|!=)\s*''(?!'))|\|\|\s*(?:"[^"]*"|\w+\b(?!\s*\())|^\s*(?:"[^"]*"|\w+)\s*$"""
)
_CLAUSES = {"and", "or", "when", "then", "else", ","}
_COMPARISONS = {"=", "==", "<>", "!=", "<=>", "<", ">", "<=", ">=", "in", "like", "distinct"}


def ordered(text: str, names: Iterable[str]) -> list[str]:
    """
    >>> ordered("a BETWEEN b AND c AND d = 1 AND LENGTH(e) > 2", "abcde")
    ['a', 'b', 'c']
    """
    bare = re.sub(r"(?is)(\bbetween\b.*?)\band\b", r"\1,", _bare(text).replace("<>", " "))
    clauses = re.split(r"(?i)\b(?:and|or|when|then|else)\b", bare)
    return _among(names, _ANY_CAST.sub("", " ".join(filter(_ORDERS.search, clauses))))


def cast(text: str, names: Iterable[str]) -> list[str]:
    """Those that it casts to something other than text."""
    return _among(names, " ".join(_TYPED_CAST.findall(_bare(text))))


def only_as_text(text: str, name: str) -> bool:
    """
    >>> only_as_text("p IS NULL OR LENGTH(p) > 2", "p"), only_as_text("p = 2", "p")
    (True, False)
    """
    return not _among([name], _bare(_AS_TEXT.sub(" ", text)))


def compared_with_empty(text: str) -> set[str]:
    """The words on the other side of a comparison with `''`.

    >>> compared_with_empty("a IS NULL AND b <> ''") & {"a", "b"}
    {'b'}
    """
    return set(_beside_empty(outline(text)))


def _beside_empty(tokens: Tokens) -> Iterator[str]:
    for clause in split(tokens, _CLAUSES)[0]:
        words = [token.word for token in clause]
        listed = [t.word for t in clause[-1].inside] if words[-2:] == ["in", "("] else []
        if "''" in words + listed and _COMPARISONS.intersection(words):
            yield from _words(clause)
        for token in clause:
            parts, marks = split(token.inside, {"when", "then", "else"})
            for mark, part in zip(marks, parts[1:], strict=True):
                if mark.word == "when" and [each.word for each in part] == ["''"]:
                    yield from _words(parts[0])
            yield from _beside_empty(token.inside)


def _words(tokens: Tokens) -> Iterator[str]:
    for token in tokens:
        yield token.text.strip().strip('"`').replace('""', '"')
        yield from _words(token.inside)


def _bare(text: str) -> str:
    return _TEXT_CALL.sub(" ", _LITERAL.sub(" ", text))


def _among(names: Iterable[str], text: str) -> list[str]:
    return [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]

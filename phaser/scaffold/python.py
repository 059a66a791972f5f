"""A draft as a pipeline, laid out as ruff and Black would leave it.

A file's text appears only in string literals and comments, and never on the first two lines,
where a comment could name an encoding.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from phaser.pipeline.log import count
from phaser.scaffold.draft import WIDTH, Draft, comment


class _Group(NamedTuple):
    """Items between brackets."""

    start: str
    items: Sequence["_Group | str"]
    end: str


def as_python(draft: Draft) -> str:
    return "\n".join(_lines(draft)) + "\n"


def _lines(draft: Draft) -> Iterator[str]:
    yield f'"""Columns inferred from {count(draft.rows, "row")}. Check them, then add steps."""'
    yield ""
    yield f"# phaser run pipeline.py work {draft.file} --output clean.csv"
    yield ""
    kinds = {guess.kind.__name__ for guess in draft.columns.values() if guess}
    names = sorted({*kinds, "Phase", "Pipeline"})
    plain = f"from phaser import {', '.join(names)}"
    yield from (
        [plain] if len(plain) <= WIDTH else _spread(_Group("from phaser import (", names, ")"))
    )
    yield from ["", "", "class Clean(Phase):"]
    columns = list(_columns(draft))
    yield from ["    columns = [", *columns, "    ]"] if columns else ["    columns = []"]
    yield "    steps = []"
    name = "".join(word.capitalize() for word in draft.words)[:40]
    yield from ["", "", f"class {name}Pipeline(Pipeline):", "    phases = [Clean]"]
    if draft.read_options:
        options = [_value(f"{_literal(key)}: ", v) for key, v in draft.read_options.items()]
        yield from _laid_out(_Group("read_options = {", options, "}"), 4)
    if draft.malformed:
        advice = "This policy sets bad rows aside in a rejects file, rather than fail the run."
        yield from comment(f"{draft.malformed} {advice}", 4)
        yield '    error_policy = "drop_row"'


def _columns(draft: Draft) -> Iterator[str]:
    for name, guess, remark in draft.entries():
        yield from comment(remark, 8)
        if guess:
            options = [_value(f"{key}=", value) for key, value in guess.options.items()]
            call = _Group(f"{guess.kind.__name__}(", [_literal(name), *options], ")")
            yield from _laid_out(call, 8, ",")


def _value(label: str, value: Any) -> _Group | str:
    if isinstance(value, list):
        return _Group(f"{label}[", list(map(_literal, value)), "]")
    return label + _literal(value)


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return repr(value)
    quote = "'" if value.count('"') > value.count("'") else '"'
    return quote + "".join("\\" + c if c == quote else repr(c)[1:-1] for c in value) + quote


def _flat(item: _Group | str) -> str:
    if isinstance(item, str):
        return item
    return item.start + ", ".join(map(_flat, item.items)) + item.end


def _laid_out(item: _Group | str, indent: int, after: str = "") -> list[str]:
    line = " " * indent + _flat(item) + after
    # No character is wider than its bytes, and formatters keep what ends in a comma spread out.
    if isinstance(item, str) or len(line.encode()) <= WIDTH:
        return [line]
    return _spread(item, indent, after)


def _spread(group: _Group, indent: int = 0, after: str = "") -> list[str]:
    inner = [line for item in group.items for line in _laid_out(item, indent + 4, ",")]
    return [" " * indent + group.start, *inner, " " * indent + group.end + after]

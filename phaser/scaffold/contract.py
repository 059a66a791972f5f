"""A draft as a contract file, a column to a line."""

import math
import re
import shlex
from collections.abc import Iterator
from typing import Any

from phaser.pipeline.log import count
from phaser.scaffold.draft import Draft, comment


def as_contract(draft: Draft) -> str:
    return "\n".join(_lines(draft)) + "\n"


def _lines(draft: Draft) -> Iterator[str]:
    from phaser.contracts.files import columns_to_dicts

    yield f"# Columns inferred from {count(draft.rows, 'row')}. Check them, then add rules."
    yield " ".join(["# phaser check contract.yaml", draft.file, *_flags(draft)])
    if draft.malformed:
        yield from comment(f"{draft.malformed} It fails the check until that is put right.", 0)
    yield f"name: {_flow('_'.join(draft.words).lower())}"
    yield "columns:" if any(draft.columns.values()) else "columns: []"
    for name, guess, remark in draft.entries():
        yield from comment(remark, 2)
        if guess:
            [entry] = columns_to_dicts([guess.kind(name, **guess.options)])
            yield f"  - {{{', '.join(f'{key}: {_flow(value)}' for key, value in entry.items())}}}"


def _flags(draft: Draft) -> Iterator[str]:
    """A contract holds no read options, so they go in the command."""
    for name, value in draft.read_options.items():
        text = ",".join(value) if isinstance(value, list) else str(value)
        text = "tab" if text == "\t" else text if text.isprintable() else name.upper()
        yield f"--{name.replace('_', '-')}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def _flow(value: Any) -> str:
    import yaml

    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if re.fullmatch(r"[A-Za-z][\w ]*", value) and yaml.safe_load(value) == value:
        return str(value)
    plain = value.isprintable()
    return yaml.safe_dump(value, default_style='"', width=math.inf, allow_unicode=plain).strip()

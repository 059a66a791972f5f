"""Calling a function that cannot keep its row: one dict serves for every row."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from phaser.steps.row_access import Access
from phaser.table.values import ABSENT

_TEMPLATE = """
def loop(call, row, rows, {reads}, {writes}, {outs}, pop, absent):
    for {targets}, in rows:
        {call}
        {collect}
"""


@cache
def _loop(reads: int, writes: int, copies: bool) -> Callable[..., None]:
    """A loop unrolled for this many keys, which halves its cost. Keys are only its arguments."""
    numbers = range(writes)
    source = _TEMPLATE.format(
        call="row.update(call(row))" if copies else "call(row)",
        reads=", ".join(f"read{n}" for n in range(reads)),
        writes=", ".join(f"write{n}" for n in numbers),
        outs=", ".join(f"out{n}" for n in numbers),
        targets=", ".join(f"row[read{n}]" for n in range(reads)),
        collect="; ".join(f"out{n}.append(pop(write{n}, absent))" for n in numbers),
    )
    scope: dict[str, Any] = {}
    exec(compile(source, "<phaser's row loop>", "exec"), scope)
    loop: Callable[..., None] = scope["loop"]
    return loop


def written_by(
    call: Callable[[Any], Any],
    given: Mapping[str, list[Any]],
    access: Access,
    go_on: Callable[[int, Exception], bool],
) -> dict[str, list[Any]] | None:
    """The changed cells once `call` has had each row. A row that raises stays as it was.

    None if `go_on`, told of the position and the error, says to stop.
    """
    changed = sorted(access.changed)
    row: dict[str, Any] = {}
    rows = zip(*given.values(), strict=True)
    written: dict[str, list[Any]] = {name: [] for name in changed}
    loop = _loop(len(given), len(changed), access.copies)
    while True:
        try:
            loop(call, row, rows, *given, *changed, *written.values(), row.pop, ABSENT)
            return written
        except Exception as error:
            position = len(written[changed[0]])
            if not go_on(position, error):
                return None
        row.clear()
        for name, cells in written.items():
            cells.append(given[name][position] if name in given else ABSENT)

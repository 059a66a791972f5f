"""Events grouped for people: one problem for each place and reason."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from phaser.events import WARNING

_KEYS = ["phase", "step", "type", "column", "code"]
# Rejected rows are all in the rejects file, but a warning is only ever in the log.
_SAMPLED = {WARNING: 5000}
_SAMPLED_OTHERWISE = 200
_PLACES = 8
_STRETCH = 250_000
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Problem:
    phase: str | None
    step: str | None
    type: str
    column: str | None
    code: str
    count: int
    # The first events: line, row number and message.
    samples: list[tuple[int | None, int | None, str]]

    def lines(self, most: int) -> Iterator[str]:
        """Up to `most` messages, each once with the places where it arose."""
        places: dict[str, list[tuple[int | None, int | None]]] = {}
        for line, row, message in self.samples:
            if message in places or len(places) < most:
                places.setdefault(message, []).append((line, row))
        for message, where in places.items():
            yield _where(where[:_PLACES]) + printable(message)
        if rest := self.count - sum(len(where[:_PLACES]) for where in places.values()):
            yield f"... and {rest:,} more"


def group_problems(
    batches: Iterable[pl.DataFrame], file_of: Callable[[str | None, int | None], str | None]
) -> list[Problem]:
    """`file_of` names the file of a phase's row, where its line alone would not find it."""
    counts: Counter[tuple[Any, ...]] = Counter()
    samples: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for events in _stretches(batches):
        groups = (
            events.lazy()
            .with_row_index("at")
            .group_by(_KEYS, maintain_order=True)
            .agg(pl.len(), pl.col("at").head(max(_SAMPLED.values())))
            .collect(engine="in-memory")
        )
        details = events.select("line", "row_num", "message")
        keys = groups.select(_KEYS).rows()
        for key, count, at in zip(keys, groups["len"], groups["at"], strict=True):
            phase, _, kind, *_ = key
            counts[key] += count
            room = _SAMPLED.get(kind, _SAMPLED_OTHERWISE) - len(samples[key])
            for line, row, message in details[at.head(room)].rows():
                file = line and file_of(phase, row)
                samples[key].append((line, row, f"in {file}: {message}" if file else message))
    return [
        Problem(**dict(zip(_KEYS, key, strict=True)), count=count, samples=samples[key])
        for key, count in counts.items()
    ]


def _stretches(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The batches joined into few frames, none of which needs much memory."""
    waiting, rows = [], 0
    for batch in batches:
        waiting.append(batch)
        if (rows := rows + batch.height) >= _STRETCH:
            yield pl.concat(waiting, rechunk=False)
            waiting, rows = [], 0
    if waiting:
        yield pl.concat(waiting, rechunk=False)


def _where(places: list[tuple[int | None, int | None]]) -> str:
    lines = [str(line) for line, _ in places if line]
    rows = [str(row) for line, row in places if row and not line]
    named = [
        f"{word}{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
        for word, numbers in (("line", lines), ("row", rows))
        if numbers
    ]
    return " and ".join(named) + ": " if named else ""


def printable(text: object) -> str:
    """`text` on one line, with nothing in it that a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))

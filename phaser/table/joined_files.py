"""Which rows came from which file, where several were read as one table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from phaser.table.table import FILES, Origin

__all__ = ["FILES", "files_in", "files_note"]

_LAST_NUMBER = 2**32 - 1


class JoinedFile(NamedTuple):
    place: str
    first: int
    last: int
    semicolons: bool
    conventions: Mapping[str, Mapping[str, Any]]

    def overlaps(self, low: int, high: int) -> bool:
        return self.first <= high and low <= self.last


def files_note(origins: Sequence[Origin]) -> dict[str, Any]:
    earlier = (
        {name: part for name, part in origin.conventions.items() if not name.startswith("__phaser")}
        for origin in origins
    )
    return {
        "ends": list(accumulate(origin.last_number for origin in origins)),
        "semicolons": [at for at, origin in enumerate(origins) if origin.semicolons],
        "earlier": {str(at): conventions for at, conventions in enumerate(earlier) if conventions},
    }


def files_in(origin: Origin) -> Iterator[JoinedFile]:
    """Each file, and then the rows that steps added."""
    note, first = origin.conventions[FILES], 1
    for at, last in enumerate(note["ends"]):
        earlier = note["earlier"].get(str(at), {})
        yield JoinedFile(f"file {at + 1}", first, last, at in note["semicolons"], earlier)
        first = last + 1
    yield JoinedFile("the added rows", first, _LAST_NUMBER, origin.semicolons, {})

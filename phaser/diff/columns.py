"""Which old column became which new column."""

from collections import Counter
from collections.abc import Iterable, Mapping

import polars as pl

from phaser.diff.side import Side
from phaser.diff.values import canonical, differing
from phaser.errors import PhaserError, TableError
from phaser.table import PHASER_ROW_NUM
from phaser.table.names import header_key

_GLANCE = 200
# How much of a column of mostly distinct values must stay, for it to be the same column.
_MOST = 0.9


class Columns:
    def __init__(self, old: Side, new: Side, renamed: Mapping[str, str]) -> None:
        self._old, self._new = old, new
        self._hashes: dict[tuple[Side, str], pl.Series] = {}
        self.shared = {_find(old, was): _find(new, now) for was, now in renamed.items()}
        if len(set(self.shared.values())) < len(renamed):
            raise PhaserError(f"The renames {dict(renamed)} use a column twice. Give each once.")
        added = set(self.added)
        self.shared |= {name: name for name in self.removed if name in added}
        alike: dict[str, list[str]] = {}
        for name in self.added:
            alike.setdefault(header_key(name), []).append(name)
        self._adopt((was, now) for was in self.removed for now in alike.get(header_key(was), ()))

    @property
    def removed(self) -> list[str]:
        return [name for name in self._old.headers if name not in self.shared]

    @property
    def added(self) -> list[str]:
        taken = set(self.shared.values())
        return [name for name in self._new.headers if name not in taken]

    def key(self, name: str) -> tuple[str, str]:
        """The old and new names of a key column, given either."""
        if name == PHASER_ROW_NUM:
            return name, name
        for spell in (str, header_key):
            for side in (1, 0):
                found = [pair for pair in self.shared.items() if spell(pair[side]) == spell(name)]
                if len(found) == 1:
                    return found[0]
        self._adopt(
            (was, now)
            for was in self.removed
            for now in self.added
            if header_key(name) in (header_key(was), header_key(now)) and self._overlap(was, now)
        )
        for pair in self.shared.items():
            if header_key(name) in map(header_key, pair):
                return pair
        # A table with neither rows nor columns, such as an empty list, lacks nothing.
        sides = [side for side in (self._old, self._new) if not side.table.open_headers]
        own = [_find(side, name) for side in sides] or [name]
        if len(own) == 1:
            return own[0], own[0]
        raise PhaserError(f"The key {name!r} is not the same column in both tables.")

    def recognise_unpaired(self) -> None:
        """With no column in common, find one by its values so that rows can be paired."""
        for was in self.removed:
            if not self.shared:
                self._adopt((was, now) for now in self.added if self._overlap(was, now))

    def recognise(self, pairs: pl.DataFrame) -> None:
        """Take a removed column and an added one for the same, if paired rows agree on them."""
        if not (self.removed and self.added and len(pairs)):
            return
        glance = pairs.gather_every(len(pairs) // _GLANCE + 1)
        old = {n: canonical(self._old.cells(n, glance["old"])) for n in self.removed}
        new = {n: canonical(self._new.cells(n, glance["new"])) for n in self.added}
        self._adopt(
            (was, now)
            for was in old
            for now in new
            if old[was].eq_missing(new[now]).sum() >= _MOST * len(glance)
            and self._agree(was, now, pairs)
        )

    def _agree(self, was: str, now: str, pairs: pl.DataFrame) -> bool:
        old, new = self._old.cells(was, pairs["old"]), self._new.cells(now, pairs["new"])
        values = canonical(old)
        filled, distinct = values.count(), values.n_unique()
        # Any two columns of flags or blanks mostly agree, and that proves nothing.
        if not filled or distinct == 1 < len(values):
            return False
        return len(differing(old, new)) <= (filled - _MOST * filled if distinct > filled / 2 else 0)

    def _overlap(self, was: str, now: str) -> bool:
        old, new = self._distinct(self._old, was), self._distinct(self._new, now)
        return old.is_in(new.implode()).sum() * 2 >= max(len(old), len(new), 1)

    def _distinct(self, side: Side, name: str) -> pl.Series:
        if (side, name) not in self._hashes:
            self._hashes[side, name] = canonical(side.cells(name)).drop_nulls().hash().unique()
        return self._hashes[side, name]

    def _adopt(self, candidates: Iterable[tuple[str, str]]) -> None:
        """Keep the candidates that have no rival."""
        found = list(candidates)
        olds, news = Counter(was for was, _ in found), Counter(now for _, now in found)
        self.shared |= {was: now for was, now in found if olds[was] == news[now] == 1}


def _find(side: Side, name: str) -> str:
    try:
        return side.table.find(name)
    except TableError as error:
        raise PhaserError(f"In {side.name}: {error}") from None

"""Which old row became which new row.

Rows are paired on hashes, in passes from the cheapest to the dearest, each on what the last left.
Every cell of a pair is compared afterwards, so a collision cannot hide a change.
"""

from collections.abc import Mapping

import polars as pl

from phaser.diff.side import Side, Spelling
from phaser.diff.values import canonical, spelt

# Old column names with their new ones.
Names = Mapping[str, str]

_GLANCE = 10_000
_COLUMNS_TRIED = 20


class Matching:
    """Positions of paired rows, and of the rows on each side that have no partner."""

    def __init__(self, old: Side, new: Side) -> None:
        self._sides = old, new
        self.left = [old.positions(), new.positions()]
        self.pairs = pl.DataFrame(schema={"old": pl.UInt32, "new": pl.UInt32})
        # Rows on each side that the key could not tell apart.
        self.repeated_keys = self.missing_keys = (0, 0)

    def by_key(self, key: Names, shared: Names) -> None:
        # As spelt first, so that `1.1` and `1.10` stay apart where both sides have both.
        old, new = self._hashed(key, spelt)
        self.missing_keys = int((old["hash"] == 0).sum()), int((new["hash"] == 0).sum())
        single = _single(old), _single(new)
        self.repeated_keys = (
            len(old) - len(single[0]) - self.missing_keys[0],
            len(new) - len(single[1]) - self.missing_keys[1],
        )
        self._accept(_joined(*single))
        if self._open:
            self._accept(_joined(*map(_single, self._hashed(key, canonical))))
        if self._open and any(self.repeated_keys + self.missing_keys):
            self._by_whole_row({**shared, **key})
            self._accept(_joined(*map(_single, self._hashed(key, canonical))))
        self.pairs = self.pairs.sort("new")

    def as_given(self, pairs: pl.DataFrame) -> None:
        self._accept(pairs)

    def by_content(self, shared: Names) -> None:
        if shared:
            self._by_whole_row(shared)
        if shared and self._open:
            self._by_likeness(shared)
        self.pairs = self.pairs.sort("new")

    @property
    def _open(self) -> bool:
        return all(map(len, self.left))

    def _hashed(self, names: Names, spell: Spelling) -> list[pl.DataFrame]:
        return [
            pl.DataFrame({"at": at, "hash": side.hashes(own, at, spell)})
            for side, at, own in zip(self._sides, self.left, (names, names.values()), strict=True)
        ]

    def _by_whole_row(self, shared: Names) -> None:
        for spell in (spelt, canonical):
            if self._open:
                self._accept(_joined(*map(_counted, self._hashed(shared, spell))))

    def _by_likeness(self, shared: Names) -> None:
        """Pair rows that alone share a value, if at least half of their filled cells agree."""
        columns = [self._hashed({old: new}, canonical) for old, new in shared.items()]
        # From here on, `at` counts among the rows that were left.
        starts = list(self.left)
        hashes = [(old["hash"], new["hash"]) for old, new in columns]
        free = [pl.int_range(len(at), dtype=pl.UInt32, eager=True) for at in starts]
        telling = sorted(hashes, key=lambda pair: -pair[0].head(_GLANCE).n_unique())
        for column in telling[:_COLUMNS_TRIED]:
            sides = zip(free, column, strict=True)
            pairs = _joined(*(_single(pl.DataFrame({"at": at, "hash": h[at]})) for at, h in sides))
            if pairs.is_empty():
                continue
            lead = pl.zeros(len(pairs), pl.Int32, eager=True)
            for old, new in hashes:
                old, new = old[pairs["old"]], new[pairs["new"]]
                lead += ((old == new) & (old != 0)).cast(pl.Int32) - (old != new).cast(pl.Int32)
            pairs = pairs.filter(lead >= 0)
            free = [_without(at, taken) for at, taken in zip(free, pairs, strict=True)]
            self._accept(
                pl.DataFrame({"old": starts[0][pairs["old"]], "new": starts[1][pairs["new"]]})
            )

    def _accept(self, pairs: pl.DataFrame) -> None:
        self.pairs = pl.concat([self.pairs, pairs])
        self.left = [_without(at, taken) for at, taken in zip(self.left, pairs, strict=True)]


def _without(at: pl.Series, taken: pl.Series) -> pl.Series:
    """The ascending positions `at`, less those taken."""
    if taken.is_empty() or len(taken) == len(at):
        return at.clear() if len(taken) else at
    kept = pl.repeat(True, at[-1] + 1, eager=True).scatter(taken.sort(), False)
    return at.filter(kept.gather(at))


def _single(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows whose value is there, and in no other row."""
    rows = rows.filter(rows["hash"] != 0)
    return rows if rows["hash"].n_unique() == len(rows) else rows.filter(rows["hash"].is_unique())


def _counted(rows: pl.DataFrame) -> pl.DataFrame:
    """Equal rows made distinct by their turn, so that the nth copy pairs with the nth."""
    if rows["hash"].n_unique() == len(rows):
        return rows
    return rows.with_columns(pl.col("hash") + pl.int_range(pl.len(), dtype=pl.UInt64).over("hash"))


def _joined(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    if old["hash"].equals(new["hash"]):
        return pl.DataFrame({"old": old["at"], "new": new["at"]})
    both = old.lazy().rename({"at": "old"}).join(new.lazy().rename({"at": "new"}), on="hash")
    return both.drop("hash").collect(engine="streaming")

"""Which row of a transform's input each row of its output came from, told by their values."""

from collections.abc import Sequence

import polars as pl

from phaser.table.native import native_frame
from phaser.table.values import nulls


def origins(before: pl.DataFrame, after: pl.DataFrame) -> pl.Series:
    """For each row of `after`, its position in `before`. Null for new rows, and when in doubt."""
    before, after = native_frame(before), native_frame(after)
    pairs = [
        (old, after.get_column(old.name))
        for old in before
        if old.dtype != pl.Object and after.schema.get(old.name) == old.dtype
    ]
    if before.height == after.height:
        still = [old for old, new in pairs if old.equals(new)]
        shared = set(before.columns) & set(after.columns)
        if still and (len(still) == len(shared) or _tell_apart(still)):
            return pl.int_range(after.height, dtype=pl.UInt32, eager=True)
    # Columns with no new values are those that the transform may have left alone.
    kept = [(old, new) for old, new in pairs if not _unmatched(old, new)]
    # Rows that are alike in every column can stand in for each other.
    whole = len(kept) == before.width
    if kept and (whole or _tell_apart([old for old, _ in kept])):
        found = _matched(kept)
        if found is not None:
            return found
    # Failing that, any column that is a key will do, so long as no other key disagrees.
    keyed = (_matched([pair]) for pair in kept if _tell_apart(pair[:1]))
    answers = [answer for answer in keyed if answer is not None]
    if answers and all(answer.equals(answers[0]) for answer in answers):
        return answers[0]
    return nulls("", after.height, pl.UInt32())


def _keys(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([column.alias(str(index)) for index, column in enumerate(columns)])


def _tell_apart(columns: Sequence[pl.Series]) -> bool:
    return not _keys(columns).is_duplicated().any()


def _unmatched(old: pl.Series, new: pl.Series) -> bool:
    return _keys([new]).join(_keys([old]), on="0", how="anti", nulls_equal=True).height > 0


def _matched(pairs: Sequence[tuple[pl.Series, pl.Series]]) -> pl.Series | None:
    """Positions by equal values, the nth copy to the nth copy. None if some row has no equal."""
    old, new = (_keys(side) for side in zip(*pairs, strict=True))
    keys = old.columns
    copy = pl.int_range(pl.len()).over(keys).alias("copy")
    joined = new.with_columns(copy).join(
        old.with_columns(copy).with_row_index("at"),
        on=[*keys, "copy"],
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    return None if joined.filter(copy=0)["at"].has_nulls() else joined["at"]

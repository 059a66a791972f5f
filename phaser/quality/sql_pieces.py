"""Pieces of a SQL expression: their text, their faults, and their values on one table."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import polars as pl

from phaser.quality.sql_syntax import Tokens

_LONG = 40
_SO_FAR = "__phaser_so_far__"
LITERAL = re.compile(r"\s*(?:([0-9]{1,18})|'[^']*')\s*")


class Piece(NamedTuple):
    text: str
    faults: pl.Series | None = None


class Manner(NamedTuple):
    """How an expression is to be understood."""

    # The text columns that hold only numerals, with the type of their numbers.
    numerals: Mapping[str, pl.DataType] = {}
    # A quoted numeral is a number even where it is only to equal one.
    loosely: bool = False
    # Only a query knows the columns' types, and so that '2024-01-31' stands for a date.
    as_query: bool = True


class Scratch:
    """Works pieces out by themselves."""

    def __init__(self, frame: pl.DataFrame, manner: Manner) -> None:
        self.frame = frame
        self.manner = manner
        # The arithmetic that was checked last, and its values.
        self.chain = "", pl.Series()

    def query(self, text: str, frame: pl.DataFrame) -> pl.DataFrame:
        if self.manner.as_query:
            # A query refuses a column beside an aggregate, as in `n = MAX(n)`.
            with suppress(pl.exceptions.SQLSyntaxError):
                return frame.sql(f"SELECT ({text}) FROM self")
        return frame.select(pl.sql_expr(f"({text})"))

    def values(self, text: str) -> pl.Series:
        known, so_far = self.chain
        if text == known:
            return so_far
        values, height = self.query(text, self.frame).to_series().alias(""), self.frame.height
        return values if len(values) == height else values.new_from_index(0, height)

    def continued(self, whole: str, first: str) -> pl.Series:
        """The values of `whole`. A long chain goes on from its last link, to save planning."""
        known, so_far = self.chain
        if first == known and len(known) > _LONG and whole.startswith(known):
            frame = self.frame.with_columns(so_far.alias(_SO_FAR))
            values = self.query(_SO_FAR + " " + whole.removeprefix(known), frame).to_series()
            return values.alias("")
        return self.values(whole)

    def type(self, text: str) -> pl.DataType:
        # A list may have thousands of these.
        if literal := LITERAL.fullmatch(text):
            return pl.Int64() if literal[1] else pl.String()
        return self.query(text, self.frame.clear()).dtypes[0]

    def holds(self, text: str) -> pl.Series:
        return self.values(text).cast(pl.Boolean).fill_null(False)


def joined(pieces: Sequence[Piece], marks: Tokens = ()) -> Piece:
    gaps = [mark.text for mark in marks] or [""] * (len(pieces) - 1)
    text = "".join(gap + piece.text for gap, piece in zip(["", *gaps], pieces, strict=False))
    return Piece(text, first_faults([piece.faults for piece in pieces]))


def fault_at(rows: pl.Series, why: str) -> pl.Series | None:
    return pl.select(pl.when(rows).then(pl.lit(why))).to_series() if rows.any() else None


def only_where(piece: Piece, rows: pl.Series) -> Piece:
    if piece.faults is None:
        return piece
    faults = piece.faults.set(~rows, None)
    return Piece(piece.text, faults if faults.count() else None)


def first_faults(faults: Sequence[pl.Series | None]) -> pl.Series | None:
    found = [each for each in faults if each is not None]
    return reduce(lambda a, b: a.zip_with(a.is_not_null(), b), found) if found else None

"""True and false."""

from collections.abc import Collection, Sequence
from typing import Any, Unpack

import polars as pl

from phaser.columns.base import ColumnOptions, as_list
from phaser.columns.survey import Survey
from phaser.columns.typed import Parser, TypedColumn
from phaser.errors import PhaserError, listing
from phaser.table.text import WHITESPACE, text_of
from phaser.table.values import filled_with


class BooleanColumn(TypedColumn):
    """True or false, from words in any case. Any other word is an error.

    >>> BooleanColumn("sealed").cast("Yes")
    True
    """

    dtype = pl.Boolean()

    def __init__(
        self,
        name: str,
        *args: Any,
        true_values: str | Collection[Any] | None = None,
        false_values: str | Collection[Any] | None = None,
        **options: Unpack[ColumnOptions],
    ) -> None:
        true, false = _words(true_values), _words(false_values)
        if both := set(true) & set(false):
            raise PhaserError(f"Column {name!r} lists {listing(both)} as both true and false.")
        self.true_values = true or [w for w in ("true", "t", "1", "yes", "y") if w not in false]
        self.false_values = false or [w for w in ("false", "f", "0", "no", "n") if w not in true]
        self._meanings = dict.fromkeys(self.true_values, True) | dict.fromkeys(
            self.false_values, False
        )
        self.expected = (
            f"true ({'/'.join(self.true_values)}) or false ({'/'.join(self.false_values)})"
        )
        # A word that the user gave a meaning is not missing.
        self._null_words = [word for word in self._null_words if word not in self._meanings]
        super().__init__(name, *args, **options)

    def _cast(self, value: Any, survey: Survey) -> Any:
        if isinstance(value, str) and not (value.strip(WHITESPACE) or self._is_null_word(value)):
            return self._meanings.get("")
        return super()._cast(value, survey)

    def _parse(self, text: str, survey: Survey) -> bool:
        if (meaning := self._meanings.get(text.lower())) is None:
            raise self._bad()
        return meaning

    def _convert(self, value: Any) -> bool:
        if isinstance(value, bool):
            return value
        whole = isinstance(value, float) and value.is_integer()
        return self._parse(text_of(int(value) if whole else value) or "", self._survey(None))

    def _parsers(self, survey: Survey) -> Sequence[Parser]:
        return [self._as_spelt_first, lambda text: self._words_of(text.str.to_lowercase())]

    def _as_spelt_first(self, text: pl.Series) -> pl.Series:
        """A column seldom spells its words in more ways than its first cells do."""
        if "" in self._meanings:
            return self._words_of(text.str.strip_chars().str.to_lowercase())
        true = false = filled_with(False, len(text))
        for word in filter(None, text.head(100).unique()):
            if (meaning := self._meanings.get(word.lower())) is True:
                true = true | text.eq_missing(word)
            elif meaning is False:
                false = false | text.eq_missing(word)
        return true.set(~(true | false), None)

    def _words_of(self, lowered: pl.Series) -> pl.Series:
        return lowered.replace_strict(self._meanings, default=None, return_dtype=pl.Boolean)

    def _hopeless(self, text: pl.Expr) -> pl.Expr:
        return ~text.str.to_lowercase().is_in(list(self._meanings))


def _words(values: Any) -> list[str]:
    return [(text_of(value) or "").strip(WHITESPACE).lower() for value in as_list(values)]

"""What all typed columns share: null words, bounds, and the route from text to values.

`_parse` defines what text means. `_parsers` are shortcuts in Polars for common spellings: each
returns the value that `_parse` would, or null to leave the cell to the next one.
"""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import polars as pl

from phaser.columns.base import BadValue, Column
from phaser.columns.survey import Survey
from phaser.errors import PhaserError, TableError
from phaser.rules import MaxValue, MinValue, Rule
from phaser.table.text import WHITESPACE
from phaser.table.typed_cells import BooleanCell, CellsWanted, NumberCell, TypedCell
from phaser.table.values import is_missing, nulls, overlay, series_of, unboxed

Parser = Callable[[pl.Series], pl.Series]

# Python casts this many distinct cells sooner than Polars is set up to try.
_FEW = 40


class TypedColumn(Column):
    """A column that casts its cells. A new type implements `_parse`, `_convert` and `_parsers`."""

    dtype: ClassVar[pl.DataType]
    # Completes "expected ..." for a cell that cannot be cast.
    expected: str
    min_value: Any = None
    max_value: Any = None
    # Missing in any case, unless `null_values` is given.
    _null_words: Sequence[str] = ("null", "none", "nan", "na", "n/a", "#n/a")

    def _parse(self, text: str, survey: Survey) -> Any:
        """The value of stripped text that is not a null word. Raises `BadValue`."""
        raise NotImplementedError

    def _convert(self, value: Any) -> Any:
        """The value of something that is neither text nor missing. Raises `BadValue`."""
        raise NotImplementedError

    def _parsers(self, survey: Survey) -> Sequence[Parser]:
        raise NotImplementedError

    def _convert_many(self, values: pl.Series) -> pl.Series:
        """The shortcut for `_convert`."""
        return values if values.dtype == self.dtype else nulls("", len(values), self.dtype)

    def _hopeless(self, text: pl.Expr) -> pl.Expr:
        """True only where `_parse` would raise `_bad()`."""
        return pl.lit(False)

    def _bad(self, detail: str = "") -> BadValue:
        return BadValue(f"expected {self.expected}{detail}")

    def _set_bounds(self, min_value: Any, max_value: Any) -> None:
        self.min_value = self._bound("min_value", min_value)
        self.max_value = self._bound("max_value", max_value)
        self._check_order("min_value", self.min_value, "max_value", self.max_value)

    def _bound(self, option: str, value: Any) -> Any:
        return self._declared(option, value)

    def cells_wanted(self) -> CellsWanted | None:
        if self.dtype.is_numeric():
            return CellsWanted(NumberCell, getattr(self, "decimal", None) == ",")
        if self.dtype == pl.Boolean:
            words = getattr(self, "true_values", ()), getattr(self, "false_values", ())
            return CellsWanted(BooleanCell, "true" not in words[0] or "false" not in words[1])
        return None

    def rules(self) -> list[Rule]:
        bounds = ((MinValue, self.min_value), (MaxValue, self.max_value))
        return super().rules() + [rule(bound) for rule, bound in bounds if bound is not None]

    def _declared(self, option: str, value: Any) -> Any:
        try:
            return self._cast(value, self._survey(value))
        except (BadValue, TableError) as error:
            raise PhaserError(f"Column {self.name!r} has {value!r} as {option}; {error}.") from None

    def _cast(self, value: Any, survey: Survey) -> Any:
        if is_missing(value := unboxed(value)) or self._is_null_word(value):
            return None
        if not isinstance(value, str):
            return self._convert(value)
        if isinstance(value, TypedCell):
            return self._convert(value.value)
        text = value.strip(WHITESPACE)
        if not text or (self.null_values is None and text.lower() in self._null_words):
            return None
        return self._parse(text, survey)

    def cast_many(self, values: pl.Series, survey: Survey) -> tuple[pl.Series, pl.DataFrame | None]:
        if values.dtype in (pl.Categorical, pl.Enum):
            values = values.cast(pl.String)
        if values.dtype == pl.String:
            return self._cast_text(values, survey)
        done = self._convert_other(values)
        if done.null_count() == values.null_count():
            return done, None
        at = (done.is_null() & values.is_not_null()).arg_true()
        patch, remarks = self._cast_each(values.gather(at).to_list(), survey)
        return overlay(done, at, patch, widen=True), _failed(at, remarks)

    def _convert_other(self, values: pl.Series) -> pl.Series:
        if values.dtype == pl.Object or self.null_values:
            return nulls("", len(values), self.dtype)
        return self._convert_many(values)

    def _cast_text(self, text: pl.Series, survey: Survey) -> tuple[pl.Series, pl.DataFrame | None]:
        if self.null_values:
            text = text.set(text.str.strip_chars().is_in(self.null_values).fill_null(False), None)
        first, *others = self._parsers(survey)
        done = first(text)
        if done.null_count() == text.null_count():
            return done, None
        at = (done.is_null() & text.is_not_null()).arg_true()
        odd = pl.DataFrame({"at": at, "text": text.gather(at)})
        failed = []
        if odd["text"].n_unique() > _FEW:
            odd, hopeless = self._sift(odd)
            failed.append(hopeless)
            for parser in others:
                if odd.height > _FEW:
                    parsed = parser(odd["text"])
                    hit = parsed.is_not_null()
                    done = overlay(done, odd["at"].filter(hit), parsed.filter(hit), widen=True)
                    odd = odd.filter(~hit)
        if odd.is_empty():
            return done, pl.concat(failed)
        distinct = odd["text"].unique()
        patch, remarks = self._cast_each(distinct.to_list(), survey)
        which = odd["text"].replace_strict(distinct, range(len(distinct)), return_dtype=pl.UInt32)
        if patch.null_count() < len(patch):
            done = overlay(done, odd["at"], patch.gather(which), widen=True)
        failed.append(_failed(odd["at"], remarks.gather(which)))
        return done, pl.concat(failed)

    def _sift(self, odd: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Strip, drop the missing, and set aside what no spelling could explain."""
        text = pl.col("text")
        words = ["", *(self._null_words if self.null_values is None else ())]
        odd = odd.with_columns(text.str.strip_chars()).filter(~text.str.to_lowercase().is_in(words))
        hopeless = odd.with_columns(hopeless=self._hopeless(text))["hopeless"]
        return odd.filter(~hopeless), odd.filter(hopeless).select(
            "at", remark=pl.lit(str(self._bad()))
        )

    def _cast_each(self, cells: list[Any], survey: Survey) -> tuple[pl.Series, pl.Series]:
        values: list[Any] = [None] * len(cells)
        remarks: list[str | None] = [None] * len(cells)
        for index, cell in enumerate(cells):
            try:
                values[index] = self._cast(cell, survey)
            except BadValue as error:
                remarks[index] = str(error)
        return self._series(values), pl.Series(remarks, dtype=pl.String)

    def _series(self, values: list[Any]) -> pl.Series:
        return series_of("", values)


def _failed(at: pl.Series, remarks: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"at": at, "remark": remarks}).filter(remarks.is_not_null())

"""What dates and datetimes share."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

import polars as pl

from phaser.columns.date_format import format_fault
from phaser.columns.date_text import (
    SERIAL,
    NotADate,
    format_of,
    parse_formatted,
    parse_moment,
    shape_of,
)
from phaser.columns.survey import Survey
from phaser.columns.typed import Parser, TypedColumn
from phaser.errors import PhaserError
from phaser.table.typed_cells import CellsWanted, DateCell
from phaser.table.values import nulls

_ISO_WIDTHS = {"%Y-%m-%d": 10, "%Y-%m-%d %H:%M:%S": 19, "%Y-%m-%dT%H:%M:%S": 19}
_SAMPLE = 7
_FORMATS_TRIED = 4


class TemporalColumn(TypedColumn):
    given_format: str | None
    dayfirst: bool | None

    def _from_moment(self, moment: datetime) -> Any:
        """A datetime as this column's type. Raises `BadValue`."""
        raise NotImplementedError

    def _from_moments(self, moments: pl.Series) -> pl.Series:
        """The shortcut for `_from_moment`, given dates or datetimes."""
        raise NotImplementedError

    def _set_format(self, name: str, spelling: str | None, dayfirst: bool | None) -> None:
        self.given_format, self.dayfirst = spelling, dayfirst
        if spelling is None:
            return
        self.expected = f"{self.expected} in the format {spelling}"
        if fault := format_fault(spelling):
            raise PhaserError(f"Column {name!r} has the format {spelling!r}. {fault}")

    def cells_wanted(self) -> CellsWanted:
        return CellsWanted(DateCell, self.given_format is not None)

    def _declared(self, option: str, value: Any) -> Any:
        # Options may be given in ISO form whatever format the cells have.
        if isinstance(value, str) and self.given_format:
            try:
                value = datetime.fromisoformat(value)
            except ValueError:
                return super()._declared(option, value)
        return super()._declared(option, value)

    def _parse(self, text: str, survey: Survey) -> Any:
        try:
            if self.given_format:
                return self._from_moment(parse_formatted(text, self.given_format))
            return self._from_moment(parse_moment(text, self.dayfirst, survey))
        except NotADate as error:
            raise self._bad(str(error)) from None

    def _convert(self, value: Any) -> Any:
        if isinstance(value, datetime):
            return self._from_moment(datetime.combine(value.date(), value.timetz()))
        if isinstance(value, date):
            return self._from_moment(datetime.combine(value, time()))
        if isinstance(value, int | float) and not isinstance(value, bool):
            return self._parse(str(value), self._survey(None))  # 20240131 in JSON, say
        raise self._bad()

    def _convert_many(self, values: pl.Series) -> pl.Series:
        if values.dtype in (pl.Date, pl.Datetime):
            return self._from_moments(values)
        return super()._convert_many(values)

    def _parsers(self, survey: Survey) -> Sequence[Parser]:
        return [lambda text: self._like_most(text, survey)] * _FORMATS_TRIED

    def _like_most(self, text: pl.Series, survey: Survey) -> pl.Series:
        """Read the cells that are spelt as most of a sample is."""
        spelling = self.given_format or self._commonest_format(text, survey)
        if spelling is None or (shape := shape_of(spelling)) is None:
            return nulls("", len(text), self.dtype)
        cell = pl.col("text")
        if not self.given_format and spelling in _ISO_WIDTHS:
            # Far cheaper than the pattern. Polars also takes short years and a 60th second.
            fits = (cell.str.len_bytes() == _ISO_WIDTHS[spelling]) & (cell >= "1")
            if "%S" in spelling:
                fits &= ~cell.str.ends_with("60")
        else:
            fits = cell.str.contains(f"^{shape}$")
        timed = "%M" in spelling
        dtype: Any = pl.Datetime("us") if timed else pl.Date
        parsed = cell.str.strptime(dtype, spelling.replace(".%f", "%.f"), strict=False, cache=False)
        frame = text.to_frame("text").lazy().select(fits=fits, parsed=parsed)
        usual = pl.col("fits") & (pl.col("parsed") >= (datetime if timed else date)(1000, 1, 1))
        moments = (
            frame.select(pl.when(usual).then("parsed")).collect(engine="in-memory").to_series()
        )
        if spelling.endswith("Z"):
            moments = moments.dt.replace_time_zone("UTC")
        return self._from_moments(moments)

    def _commonest_format(self, text: pl.Series, survey: Survey) -> str | None:
        sample = text.gather_every(len(text) // _SAMPLE + 1)
        formats = Counter(format_of(cell, self.dayfirst, survey) for cell in sample if cell)
        del formats[None]
        return formats.most_common(1)[0][0] if formats else None

    def _hopeless(self, text: pl.Expr) -> pl.Expr:
        if self.given_format:
            return pl.lit(False)
        # Every date, and every near miss that earns a hint, has one of these.
        return ~text.str.contains(
            f"^{SERIAL}$|^[0-9]{{8}}|^[0-9]{{1,4}}[-/. ].+[-/. ]|"
            "(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
        )

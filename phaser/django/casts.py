"""Columns for the values that phaser's own types do not cover."""

import json
import re
from collections.abc import Sequence
from typing import Any

import polars as pl
from django.core.exceptions import ValidationError
from django.db import models

from phaser.columns import Column
from phaser.columns.base import BadValue
from phaser.columns.survey import Survey
from phaser.columns.typed import Parser, TypedColumn
from phaser.django.fields import Field, is_text
from phaser.errors import describe
from phaser.table.text import text_of
from phaser.table.values import is_missing, nulls

_NO_NUL = "expected text without NUL characters, which a database cannot hold"


class TextColumn(Column):
    """Text that a database can hold. Other values become text, as a `CharField` makes them."""

    def _cast(self, value: Any, survey: Survey) -> Any:
        text = super()._cast(_text(value), survey)
        if text and "\0" in text:
            raise BadValue(_NO_NUL)
        return text

    def cast_many(self, values: pl.Series, survey: Survey) -> tuple[pl.Series, pl.DataFrame | None]:
        if values.dtype != pl.String:
            values = pl.Series([_text(value) for value in values.to_list()], dtype=pl.String)
        text, _ = super().cast_many(values, survey)
        unfit = text.str.contains("\0", literal=True).fill_null(False)
        if not unfit.any():
            return text, None
        failed = unfit.arg_true().to_frame("at").with_columns(remark=pl.lit(_NO_NUL))
        return text.set(unfit, None), failed

    def _declared(self, option: str, value: Any) -> Any:
        return text_of(value)


def _text(value: Any) -> str | None:
    return None if not isinstance(value, str) and is_missing(value) else text_of(value)


class PythonColumn(TypedColumn):
    """Whatever a field's `to_python` makes of a cell: a UUID, a duration, a type of your own."""

    dtype = pl.Null()
    expected = "a value that the field accepts"

    def __init__(self, name: str, *, field: Field, **options: Any) -> None:
        self._field = field
        if is_text(field):
            self._null_words = ()
        super().__init__(name, **options)

    def _parse(self, text: str, survey: Survey) -> Any:
        if "\0" in text:
            raise BadValue(_NO_NUL)
        # Django would drop the offset without a word.
        if isinstance(self._field, models.TimeField) and re.search("[Z+-]", text):
            raise BadValue("expected a time of day without an offset")
        return self._convert(text)

    def _convert(self, value: Any) -> Any:
        try:
            value = self._field.to_python(value)
            # Its `to_python` lets through text that PostgreSQL would refuse.
            if isinstance(self._field, models.GenericIPAddressField):
                self._field.run_validators(value)
        except ValidationError as error:
            raise BadValue(describe(error)) from None
        except (ArithmeticError, TypeError, ValueError):
            raise self._bad() from None
        return value

    def _parsers(self, survey: Survey) -> Sequence[Parser]:
        return [lambda text: nulls("", len(text))]

    def _convert_many(self, values: pl.Series) -> pl.Series:
        return nulls("", len(values))


class JsonColumn(PythonColumn):
    """Text that holds an object or an array is parsed. Other text is a JSON string."""

    expected = "JSON"
    _null_words = ("null",)

    def _parse(self, text: str, survey: Survey) -> Any:
        # So a value that has been cast is the same when it is cast again.
        if not text.startswith(("{", "[")):
            return super()._parse(text, survey)
        try:
            return json.loads(text, cls=getattr(self._field, "decoder", None))
        except (ValueError, RecursionError) as error:
            raise self._bad(f" ({error})") from None

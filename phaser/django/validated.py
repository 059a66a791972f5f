"""Columns that also apply a field's validators and its default."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
from django.core.exceptions import ValidationError
from django.db import models

from phaser.columns import (
    BooleanColumn,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)
from phaser.columns.base import as_list
from phaser.columns.survey import Survey
from phaser.django.casts import JsonColumn, PythonColumn, TextColumn
from phaser.django.fields import QuerySet
from phaser.django.local import LocalColumn
from phaser.django.model_column import ModelColumn
from phaser.django.notes import ABSENT, GIVEN, PRESENCE, note, noted
from phaser.errors import describe
from phaser.table.values import is_missing

Validator = Callable[[Any], object]


class Validated(LocalColumn):
    def __init__(
        self, name: str, *args: Any, validators: Sequence[Validator] = (), **options: Any
    ) -> None:
        self.validators = list(validators)
        super().__init__(name, *args, **options)

    def overrides(self, hook: str) -> bool:
        """A hook with nothing to do leaves the column to Polars."""
        idle = {"check_value": not self.validators, "fix_value": self.default is None}
        return super().overrides(hook) and not idle.get(hook)

    def cast_many(self, values: pl.Series, survey: Survey) -> tuple[pl.Series, pl.DataFrame | None]:
        if not self.required:
            self._note_presence(values, survey)
        return super().cast_many(values, survey)

    def _note_presence(self, values: pl.Series, survey: Survey) -> None:
        """An absent column comes as null text, and a file's empty cells as empty text."""
        origin = survey.origin
        if values.dtype == pl.String:
            given = survey.settle(PRESENCE, lambda cells: cells.first(pl.Series.is_not_null))
            note(origin, self.name, PRESENCE, GIVEN if given else ABSENT)
        # Other nulls may be those of an absent column that an earlier phase has cast.
        elif values.null_count() < len(values) or not noted(origin, self.name, PRESENCE):
            note(origin, self.name, PRESENCE, GIVEN)

    def fix_value(self, value: Any) -> Any:
        # In a column that the source lacks, a default would overwrite what records already hold.
        reading = self._reading()
        if reading and noted(reading.survey.origin, self.name, PRESENCE) == ABSENT:
            return value
        return super().fix_value(value)

    def check_value(self, value: Any) -> None:
        super().check_value(value)
        for validator in () if is_missing(value) else self.validators:
            try:
                validator(value)
            except ValidationError as error:
                raise self._bad_cell(value, describe(error), "check_value") from error


class ForeignKeyColumn(Validated, ModelColumn):
    def __init__(
        self,
        name: str,
        *,
        relation: "models.ForeignKey[Any, Any]",
        queryset: Any = None,
        field: str | None = None,
        **options: Any,
    ) -> None:
        self._relation = relation
        target = relation.target_field
        # That header says that it holds the key itself.
        if field in (None, target.name) or (field == "pk" and target.primary_key):
            options["rename"] = [relation.attname, *as_list(options.get("rename"))]
        queryset = relation.related_model if queryset is None else queryset
        super().__init__(name, queryset, field or target.name, **options)

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().complex_filter(self._relation.get_limit_choices_to())


class BooleanFieldColumn(Validated, BooleanColumn): ...


class IntFieldColumn(Validated, IntColumn): ...


class FloatFieldColumn(Validated, FloatColumn): ...


class DecimalFieldColumn(Validated, DecimalColumn): ...


class DateFieldColumn(Validated, DateColumn): ...


class DateTimeFieldColumn(Validated, DateTimeColumn): ...


class TextFieldColumn(Validated, TextColumn): ...


class JsonFieldColumn(Validated, JsonColumn): ...


class OtherFieldColumn(Validated, PythonColumn): ...


# Each plain type's counterpart.
VALIDATED = {kind.__bases__[1]: kind for kind in Validated.__subclasses__()}

"""Columns that refer to records."""

from typing import Any

import polars as pl
from django.db import models

from phaser.columns import Column
from phaser.columns.base import BadValue, ColumnOptions
from phaser.columns.survey import Survey
from phaser.django.field_types import type_of
from phaser.django.fields import Field, Model
from phaser.rules import Rule
from phaser.table.typed_cells import CellsWanted
from phaser.table.values import series_of


class KeyColumn(Column):
    """Values of one of a model's fields, cast as that field's are. An instance gives its own."""

    def __init__(self, name: str, model: Model, path: str, key: Field, **options: Any) -> None:
        self._model, self._path = model, path
        kind, typed = type_of(key)
        shared = {k: v for k, v in options.items() if k in ColumnOptions.__annotations__}
        own = {k: v for k, v in options.items() if k not in shared or k in ("strip", "null_values")}
        self._type = kind(name, **typed | own)
        super().__init__(name, **shared)

    def rules(self) -> list[Rule]:
        return super().rules() + self._type.rules()

    def cells_wanted(self) -> CellsWanted | None:
        return self._type.cells_wanted()

    def _declared(self, option: str, value: Any) -> Any:
        return self._type._declared(option, self._key_of(value))

    def _cast(self, value: Any, survey: Survey) -> Any:
        return self._type._cast(self._key_of(value), survey)

    def cast_many(self, values: pl.Series, survey: Survey) -> tuple[pl.Series, pl.DataFrame | None]:
        if values.dtype != pl.Object:
            return self._type.cast_many(values, survey)
        keys, remarks = [], {}
        for at, value in enumerate(values.to_list()):
            try:
                keys.append(self._cast(value, survey))
            except BadValue as error:
                keys.append(None)
                remarks[at] = str(error)
        failed = {"at": list(remarks), "remark": list(remarks.values())}
        return series_of("", keys), pl.DataFrame(failed, {"at": pl.UInt32, "remark": pl.String})

    def _key_of(self, value: Any) -> Any:
        if not isinstance(value, models.Model):
            return value
        if not isinstance(value, self._model._meta.concrete_model or self._model):
            raise BadValue(f"expected a {self._model.__name__}, not a {type(value).__name__}")
        if value._state.adding:
            raise BadValue(f"expected a {self._model.__name__} that has been saved")
        *relations, last = self._path.split("__")
        for relation in relations:
            value = getattr(value, relation)
        return value and value.serializable_value(last)

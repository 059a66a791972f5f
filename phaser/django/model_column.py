"""A column whose values must be in the database."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import FieldError
from django.db import NotSupportedError, models

from phaser.columns import IntColumn
from phaser.django.field_types import integer_range
from phaser.django.fields import Field, QuerySet, key_label, stored_as, table_label
from phaser.django.keys import KeyColumn
from phaser.django.local import LocalColumn
from phaser.django.lookup import absent_from
from phaser.errors import PhaserError
from phaser.table.meanings import CHANGED


class ModelColumn(LocalColumn, KeyColumn):
    """Each value must be the `field` of a record in `queryset`, which may be a model or a manager.

    Values are cast to that field's type, and looked up in bulk each time that the column runs.
    """

    def __init__(self, name: str, queryset: Any, field: str = "pk", **options: Any) -> None:
        if isinstance(queryset, type) and issubclass(queryset, models.Model):
            queryset = queryset._default_manager
        if not isinstance(queryset, models.QuerySet | models.Manager):
            raise PhaserError(
                f"Column {name!r} needs a model, a manager or a queryset, "
                f"not a {type(queryset).__name__}."
            )
        self.queryset = queryset
        self.field = field
        self._label = queryset.model._meta.pk.name if field == "pk" else field
        self.key = _field_of(name, queryset, field)
        super().__init__(name, queryset.model, field, self.key, **options)

    def get_queryset(self) -> QuerySet:
        """The records that values may refer to. Override it for a filter that changes."""
        return self.queryset.all()

    def check_values(self, values: list[Any]) -> Mapping[Any, str]:
        meta = self._model._meta
        queryset = self.get_queryset()
        which = "an eligible" if queryset.query.has_filters() else "an existing"
        values, unfit = self._split_by_range(values, queryset.db)
        absent = unfit + absent_from(queryset, self.field, self.key, values)
        return dict.fromkeys(absent, f"expected the {self._label} of {which} {meta.verbose_name}")

    def _split_by_range(self, values: list[Any], database: str) -> tuple[list[Any], list[Any]]:
        """PostgreSQL may refuse a whole query for one number that the field cannot hold."""
        if not isinstance(self._type, IntColumn):
            return values, []
        low, high = integer_range(self.key, database)
        unfit = {v for v in values if isinstance(v, int) and not low <= v <= high}
        return [v for v in values if v not in unfit] if unfit else values, list(unfit)

    def _meaning(self, earlier: Mapping[str, Any]) -> "KeyMeaning":
        model, query = self._model, self.get_queryset().query
        own = [table_label(kind) for kind in (model, *model._meta.all_parents)]
        direct = self.field not in query.annotations and "__" not in self.field
        meaning = KeyMeaning(models=own, field=self._label, key=key_label(stored_as(self.key)))
        meaning.column = self
        # Then a run that lacks this column can do without its queryset.
        if direct and not query.has_filters():
            meaning["whole"] = own[0]
        if earlier.get("models") == own and not earlier.get(CHANGED):
            fields = earlier.get("field"), earlier.get("also")
            if other := next((name for name in fields if name and name != self._label), None):
                meaning["also"] = other
        return meaning


class KeyMeaning(dict[str, Any]):
    """Read back from a checkpoint or a rejects file, it is a plain dict with no `column`."""

    column: ModelColumn


def _field_of(column: str, source: Any, path: str) -> Field:
    """The field or annotation at the end of `path`, found without a query."""
    # A manager may need the database, or a request, even to make its queryset.
    queryset = source if isinstance(source, models.QuerySet) else models.QuerySet(source.model)
    try:
        query = queryset.filter(**{f"{path}__in": []}).annotate(phaser_key=models.F(path)).query
        field: Field = query.annotations["phaser_key"].output_field
    except (FieldError, NotSupportedError, TypeError, ValueError) as error:
        raise PhaserError(
            f"Column {column!r} cannot look up {path!r} in {source.model.__name__}: {error}"
        ) from None
    if isinstance(field, models.CompositePrimaryKey | models.JSONField):
        raise PhaserError(
            f"Column {column!r} cannot look up {path!r}, which is a {type(field).__name__}. "
            "Give field= the name of a field that holds one plain value."
        )
    return field

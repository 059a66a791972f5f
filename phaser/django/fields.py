"""Questions about models and their fields."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from django.db import models

from phaser.errors import PhaserError, listing, suggestion

if TYPE_CHECKING:
    Field: TypeAlias = models.Field[Any, Any]
    QuerySet: TypeAlias = models.QuerySet[Any, Any]
else:
    Field, QuerySet = models.Field, models.QuerySet

Model: TypeAlias = type[models.Model]


def check_model(caller: str, model: Any) -> None:
    if not (isinstance(model, type) and issubclass(model, models.Model)):
        # Not its repr: that of a queryset is a query.
        found = getattr(model, "__name__", f"a {type(model).__name__}")
        raise PhaserError(f"{caller} needs a model class, not {found}.")


def writable_fields(model: Model) -> list[Field]:
    """The fields that have a column in the database, and take their value from us."""
    return [
        field
        for field in model._meta.concrete_fields
        if not getattr(field, "generated", False) and not is_stamp(field)
    ]


def fields_named(model: Model, names: Iterable[str]) -> list[Field]:
    """Each of `names` may be a field's name, its attribute (`supplier_id`) or `pk`."""
    fields = writable_fields(model)
    known = {name: [field] for field in fields for name in (field.name, field.attname)}
    known["pk"] = list(model._meta.pk_fields)
    found = []
    for name in names:
        if name not in known:
            raise PhaserError(
                f"{model.__name__} has no field {name!r} that rows can fill. "
                f"It has {listing(field.name for field in fields)}." + suggestion(str(name), known)
            )
        found += known[name]
    return list(dict.fromkeys(found))


def key_label(field: Field) -> str:
    """`app.Model.field`, or nothing for an annotation's."""
    return f"{field.model._meta.label}.{field.name}" if hasattr(field, "model") else ""


def table_label(model: Model) -> str:
    """`app.Model`, the same for a proxy as for its model."""
    return (model._meta.concrete_model or model)._meta.label


def stored_as(field: Field) -> Field:
    """The field whose type a foreign key has, or `field` itself."""
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    return field


def is_text(field: Field) -> bool:
    return isinstance(field, models.CharField | models.TextField | models.FileField)


def is_stamp(field: Field) -> bool:
    return bool(getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False))


def fills_itself(field: Field) -> bool:
    """Whether a new record gets a value for `field` when it is given none."""
    return field.has_default() or field.has_db_default() or isinstance(field, models.AutoField)

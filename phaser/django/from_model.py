"""Columns made from a model's fields."""

from collections.abc import Iterable, Mapping
from functools import partial
from inspect import signature
from typing import Any

from django.core import validators as checks
from django.core.exceptions import ValidationError
from django.db import models, router
from django.utils.choices import CallableChoiceIterator

from phaser.columns import Column
from phaser.columns.base import as_list
from phaser.columns.number import NumberColumn
from phaser.django.casts import TextColumn
from phaser.django.field_types import limits_of, type_of
from phaser.django.fields import (
    Field,
    Model,
    check_model,
    fields_named,
    fills_itself,
    writable_fields,
)
from phaser.django.model_column import ModelColumn
from phaser.django.validated import VALIDATED, ForeignKeyColumn, Validated, Validator
from phaser.errors import PhaserError, listing, suggestion

# Validators that an option can stand for, and how two limits make one.
_OPTIONS: dict[type, tuple[str, Any]] = {
    checks.MinValueValidator: ("min_value", max),
    checks.MaxValueValidator: ("max_value", min),
    checks.MinLengthValidator: ("min_length", max),
    checks.MaxLengthValidator: ("max_length", min),
}


def columns_from_model(
    model: Model,
    fields: str | Iterable[str] | None = None,
    *,
    exclude: str | Iterable[str] = (),
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> list[Column]:
    """A column for each editable field, or for each of `fields`, that checks what the field does.

    `options` has column options by field name, which replace those that the model implies.
    """
    check_model("columns_from_model", model)
    if fields is None:
        chosen = list(filter(_is_imported, writable_fields(model)))
    else:
        chosen = fields_named(model, as_list(fields))
    left_out = fields_named(model, as_list(exclude))
    given = {f: own for name, own in (options or {}).items() for f in fields_named(model, [name])}
    return [_column(model, f, given.get(f, {})) for f in chosen if f not in left_out]


def _is_imported(field: Field) -> bool:
    automatic = field.auto_created or isinstance(field, models.AutoField)
    return field.editable and not automatic and not isinstance(field, models.FileField)


def _column(model: Model, field: Field, given: Mapping[str, Any]) -> Column:
    if given != {}:
        _check_options(model, field, given)
    optional = field.blank or field.null or fills_itself(field)
    options: dict[str, Any] = {
        "required": not optional,
        "null": optional,
        "unique": _is_unique(model, field),
    }
    if isinstance(field, models.ForeignKey):
        options |= {"validators": field.validators, **given}
        return ForeignKeyColumn(field.name, relation=field, **options)
    kind, typed = type_of(field)
    options |= typed | limits_of(field, router.db_for_write(model))
    options["validators"] = _take_validators(field, kind, options)
    if isinstance(field.choices, CallableChoiceIterator):
        options["validators"].append(partial(_check_choice, field))
    elif field.choices is not None:
        options["allowed_values"] = [value for value, _ in field.flatchoices]
    # A callable is left for the save to call, once for each new record.
    if field.has_default() and not callable(field.default) and field.default != "":
        options["default"] = field.default
    return VALIDATED[kind](field.name, **options | dict(given))


def _check_options(model: Model, field: Field, given: Any) -> None:
    label = f"{model.__name__}.{field.name}"
    if not isinstance(given, Mapping):
        raise PhaserError(
            f"The options for {label} must be a dict, such as {{'rename': 'Header'}}, "
            f"not a {type(given).__name__}."
        )
    typed, extra = field, []
    if isinstance(field, models.ForeignKey):
        source = (
            field.related_model._base_manager
            if given.get("queryset") is None
            else given["queryset"]
        )
        typed = ModelColumn(field.name, source, given.get("field") or field.target_field.name).key
        extra = ["field", "queryset"]
    kinds = [Validated, *type_of(typed)[0].__mro__[:-1]]
    parameters = (p for kind in kinds for p in signature(kind).parameters.values())
    named = {p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    known = sorted((named - {"name", "field"}).union(extra))
    if unknown := [name for name in given if name not in known]:
        raise PhaserError(
            f"The column for {label} has no option {unknown[0]!r}. It has {listing(known)}."
            + suggestion(str(unknown[0]), known)
        )


def _is_unique(model: Model, field: Field) -> bool:
    meta = model._meta
    keys = [*meta.unique_together, *(rule.fields for rule in meta.total_unique_constraints)]
    return field.unique or (field.name,) in map(tuple, keys)


def _take_validators(field: Field, kind: type[Column], options: dict[str, Any]) -> list[Validator]:
    """Put in `options` the validators that it can say, and return the others."""
    others: list[Validator] = []
    # A file's validators need the file, and a row has only its name.
    for validator in () if isinstance(field, models.FileField) else field.validators:
        option, tighter = _OPTIONS.get(type(validator), ("", None))
        suits = issubclass(kind, NumberColumn if option.endswith("value") else TextColumn)
        if option and suits and (limit := _fixed_limit(validator)) is not None:
            options[option] = tighter(v for v in (limit, options.get(option)) if v is not None)
        # `places` and the bounds say what a DecimalField's own validator does.
        elif "places" not in options or validator != _digits_of(field):
            others.append(validator)
    return others


def _fixed_limit(validator: Any) -> Any:
    """A validator's limit, unless it changes or comes with a message of its own."""
    plain = not callable(validator.limit_value) and "message" not in vars(validator)
    return validator.limit_value if plain else None


def _digits_of(field: Any) -> checks.DecimalValidator:
    return checks.DecimalValidator(field.max_digits, field.decimal_places)


def _check_choice(field: Field, value: Any) -> None:
    if value not in (choice for choice, _ in field.flatchoices):
        raise ValidationError(field.error_messages["invalid_choice"], params={"value": value})

"""Dataclasses and Pydantic models, as the column types of any frame library."""

import dataclasses
import sys
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from phaser.graph.errors import GraphValueError
from phaser.graph.frames.base import Types
from phaser.graph.hints import Scope, name_of, unwrapped, without_none


def is_model(model: object) -> bool:
    return isinstance(model, type) and (dataclasses.is_dataclass(model) or _is_pydantic(model))


def _is_pydantic(model: type) -> bool:
    pydantic = sys.modules.get("pydantic")
    return pydantic is not None and issubclass(model, pydantic.BaseModel)


def field_names(model: Any) -> list[str]:
    if _is_pydantic(model):
        return list(model.model_fields)
    return [field.name for field in dataclasses.fields(model)]


def field_hints(model: Any, scope: Scope) -> dict[str, Any]:
    """Each field's hint, with strings resolved. Raises `NameError` if one cannot be."""
    if _is_pydantic(model):
        if not model.__pydantic_complete__:
            model.model_rebuild(_types_namespace=dict(scope))
        return {
            name: Annotated[field.annotation, *field.metadata]
            if field.metadata
            else field.annotation
            for name, field in model.model_fields.items()
        }
    names = {**scope, model.__name__: model}
    nested = {name: value for name, value in vars(model).items() if isinstance(value, type)}
    hints = get_type_hints(model, localns=names | nested, include_extras=True)
    return {name: hints[name] for name in field_names(model)}


def schema_of(
    model: type, types: Types, scope: Scope, inside: tuple[type, ...] = ()
) -> dict[str, Any]:
    """Each field's type in the library that `types` speaks for."""
    if model in inside:
        raise GraphValueError(
            f"The model {model.__name__} contains itself, which no column type can. "
            "Refer to other rows by an id."
        )
    try:
        hints = field_hints(model, scope)
    except NameError as error:
        raise GraphValueError(
            f"The model {model.__name__} has an annotation that cannot be resolved: {error}. "
            "Define or import that name at the top level of the model's module."
        ) from error
    if not hints:
        raise GraphValueError(f"The model {model.__name__} has no fields. Give it one per column.")

    def dtype_of(hint: Any, where: str) -> Any:
        hint, metadata = unwrapped(hint)
        for item in reversed(metadata):
            if (dtype := types.declared(item, where)) is not None:
                return dtype
        if (present := without_none(hint)) is not hint:
            return dtype_of(present, where)
        if get_origin(hint) is Literal:
            kinds = {type(value) for value in get_args(hint) if value is not None}
            if len(kinds) == 1:
                return dtype_of(kinds.pop(), where)
        elif get_origin(hint) is list and get_args(hint):
            return types.list_of(dtype_of(get_args(hint)[0], where))
        elif is_model(hint):
            return types.struct_of(schema_of(hint, types, scope, (*inside, model)))
        elif isinstance(hint, type) and hint in types.scalars:
            return types.scalars[hint]
        raise GraphValueError(
            f"The field {where} has the type {name_of(hint)}, which has no column type. Use "
            f"{', '.join(kind.__name__ for kind in types.scalars)}, list[T], a model or a Literal "
            "of one type, or name the column type: Annotated[T, dtype]."
        )

    return {name: dtype_of(hint, f"{model.__name__}.{name}") for name, hint in hints.items()}

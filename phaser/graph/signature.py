"""A function's annotations, as ports."""

import inspect
from collections.abc import Callable
from functools import partial
from types import NoneType, SimpleNamespace
from typing import Any, get_args, get_type_hints

from phaser.graph.errors import GraphTypeError
from phaser.graph.frames import engine_for
from phaser.graph.hints import (
    Scope,
    enclosing_scope,
    is_checkable,
    is_plain_class,
    name_of,
    types_in,
    unwrapped,
)
from phaser.graph.markers import Inject, Marker
from phaser.graph.ports import FramePort, InjectedPort, InstancePort, Port


def location(transform: str, parameter: str | None) -> str:
    part = "return value" if parameter is None else f"parameter {parameter!r}"
    return f"transform {transform!r}, {part}"


def ports_of(function: Callable[..., Any], name: str) -> tuple[dict[str, Port], Port | None]:
    """The annotated parameters' ports, and the output's if there is one."""
    signature = inspect.signature(function)
    source = _defining(function)
    scope = enclosing_scope(source)
    kept = types_in(scope)

    def port(annotation: Any, parameter: str | None) -> Port | None:
        where = location(name, parameter)
        hint = _resolved(annotation, getattr(source, "__globals__", {}), scope, where)
        return None if hint is NoneType and parameter is None else _port(hint, kept, where)

    ports: dict[str, Port] = {}
    for parameter in signature.parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise GraphTypeError(
                f"Transform {name!r} takes {parameter}. Give each input a parameter of its own."
            )
        if parameter.annotation is not parameter.empty:
            found = port(parameter.annotation, parameter.name)
            assert found
            ports[parameter.name] = found
    returned = signature.return_annotation
    output = None if returned is signature.empty else port(returned, None)
    if isinstance(output, InjectedPort):
        raise GraphTypeError(f"At {location(name, None)}: Inject() is only for parameters.")
    return ports, output


def _defining(function: Any) -> Any:
    """The plain function whose module the annotations were written in."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _defining(function.func)
    return function if inspect.isroutine(function) else type(function).__call__


def _resolved(annotation: Any, module: dict[str, Any], scope: Scope, where: str) -> Any:
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    try:
        return get_type_hints(holder, module, dict(scope), include_extras=True)["hint"]
    except (NameError, AttributeError, SyntaxError) as error:
        raise GraphTypeError(
            f"At {where}: the annotation {annotation!r} cannot be resolved: {error}. "
            "Define or import its names before the function, and not under TYPE_CHECKING."
        ) from error


def _port(hint: Any, scope: Scope, where: str) -> Port:
    kind, metadata = unwrapped(hint)
    if not is_plain_class(kind):
        raise _not_a_class(kind, where)
    for item in metadata:
        if isinstance(item, type) and issubclass(item, Marker | Inject):
            call = "Inject()" if item is Inject else f"{item.__name__}(Model)"
            raise GraphTypeError(f"At {where}: found the class {item.__name__}. Write {call}.")
    ours = [item for item in metadata if isinstance(item, Marker | Inject)]
    if len(ours) > 1:
        raise GraphTypeError(f"At {where}: found {' and '.join(map(repr, ours))}. Keep one.")
    if not ours:
        if not is_checkable(kind):
            raise _not_a_class(kind, where)
        return InstancePort(kind)
    if isinstance(marker := ours[0], Inject):
        if marker.lookup is not None and not is_plain_class(marker.lookup):
            raise _not_a_class(marker.lookup, where)
        return InjectedPort(kind, marker.lookup or kind)
    if (engine := engine_for(kind)) is None:
        raise GraphTypeError(
            f"At {where}: {marker} marks {name_of(kind)}. Markers are for pl.DataFrame, "
            "pl.LazyFrame, and the DataFrame of pandas or Spark."
        )
    return FramePort(kind, marker, engine, scope)


def _not_a_class(hint: Any, where: str) -> GraphTypeError:
    advice = "Use a named class, such as a dataclass that holds the value."
    if NoneType in get_args(hint):
        advice += " For an optional input, annotate just the class and give it a default."
    return GraphTypeError(
        f"At {where}: found {name_of(hint)}; expected a class that isinstance can check. {advice}"
    )

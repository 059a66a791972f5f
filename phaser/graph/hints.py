"""Reading type hints."""

import inspect
import sys
from collections.abc import Mapping
from types import FrameType, NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

Scope = Mapping[str, Any]


def enclosing_scope(owner: Any) -> dict[str, Any]:
    """The local names around a function or class, if the code that defines it is still running.

    String annotations may use them, and `typing` alone cannot see them.
    """
    qualname = getattr(owner, "__qualname__", "")
    scope: dict[str, Any] = {}
    frame: FrameType | None = sys._getframe(1) if "<locals>" in qualname else None
    while frame:
        same_module = frame.f_globals.get("__name__") == owner.__module__
        if same_module and qualname.startswith(f"{frame.f_code.co_qualname}.<locals>."):
            scope = dict(frame.f_locals) | scope
        frame = frame.f_back
    return scope


def types_in(scope: Scope) -> dict[str, Any]:
    """The part of a scope that is worth keeping: a function's other locals may be large."""
    return {
        name: value
        for name, value in scope.items()
        if isinstance(value, type) or inspect.ismodule(value) or get_origin(value)
    }


def unwrapped(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """A hint without `Annotated` and `type` aliases, and its metadata, innermost first."""
    if type(hint).__name__ == "TypeAliasType":
        return unwrapped(hint.__value__)
    if get_origin(hint) is Annotated:
        inner, metadata = unwrapped(hint.__origin__)
        return inner, (*metadata, *hint.__metadata__)
    return hint, ()


def without_none(hint: Any) -> Any:
    """`T` for `Optional[T]`, and otherwise `hint`."""
    if get_origin(hint) in (Union, UnionType):
        others = [member for member in get_args(hint) if member is not NoneType]
        if len(others) == 1:
            return others[0]
    return hint


def is_plain_class(hint: Any) -> bool:
    return isinstance(hint, type) and hint is not Any and get_origin(hint) is None


def is_checkable(kind: type) -> bool:
    """False for a `TypedDict`, and for a protocol that is not `runtime_checkable`."""
    try:
        isinstance(None, kind)
    except TypeError:
        return False
    return True


def is_subclass(kind: type, parent: type) -> bool:
    try:
        return issubclass(kind, parent)
    except TypeError:  # A protocol with data members can only be asked about instances.
        return parent in kind.__mro__


def name_of(hint: Any) -> str:
    """A hint as people say it. Three libraries have a `DataFrame`, so those name theirs."""
    if not is_plain_class(hint):
        return repr(hint).replace("typing.", "")
    library = hint.__module__.partition(".")[0]
    if library in ("polars", "pandas", "pyspark") and hint.__name__.endswith("Frame"):
        return f"{library.removeprefix('py')} {hint.__name__}"
    return "None" if hint is NoneType else str(hint.__name__)

"""`@transform`: a function whose every call is checked against its annotations."""

import inspect
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial, update_wrapper
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, cast, overload

from phaser.graph.errors import GraphTypeError
from phaser.graph.hints import name_of
from phaser.graph.ports import FramePort, InjectedPort, Port
from phaser.graph.signature import location, ports_of
from phaser.graph.transform_step import TransformStep
from phaser.steps import Step

P = ParamSpec("P")
R = TypeVar("R")


class Transform(Generic[P, R]):
    """What `@transform` returns. Call it like the function, or add it to a `Graph`."""

    __name__: str
    side_effect: bool

    def __init__(self, function: Callable[P, R], *, side_effect: bool = False) -> None:
        if isinstance(function, Transform):
            side_effect, function = side_effect or function.side_effect, function.function
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise GraphTypeError(
                f"@transform needs an ordinary function, not {function!r}. "
                "Its option is a keyword: @transform(side_effect=True)."
            )
        update_wrapper(self, function, updated=())
        named = function.func if isinstance(function, partial) else function
        self.__name__ = getattr(named, "__name__", type(named).__name__)
        self.function: Callable[..., Any] = function
        self.side_effect = side_effect
        self.signature = inspect.signature(function)
        self.ports, self.output = ports_of(function, self.__name__)
        undeclared = self.signature.return_annotation is self.signature.empty
        if side_effect and (self.output or undeclared):
            raise GraphTypeError(
                f"Transform {self.__name__!r} is a side effect, so it must declare `-> None`: "
                "a run may skip it, and then nothing could use its output."
            )

    @property
    def inputs(self) -> dict[str, Port]:
        """The parameters that other steps can feed."""
        return {n: port for n, port in self.ports.items() if not isinstance(port, InjectedPort)}

    @property
    def injected(self) -> dict[str, InjectedPort]:
        return {n: port for n, port in self.ports.items() if isinstance(port, InjectedPort)}

    @property
    def defaults(self) -> dict[str, Any]:
        parameters = self.signature.parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise GraphTypeError(f"Transform {self.__name__!r}: {error}.") from None
        return cast(R, self.apply(self.checked(bound.arguments)))

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every argument as the function is to see it, with defaults filled in."""
        arguments = {}
        for name, parameter in self.signature.parameters.items():
            value, port = given.get(name, parameter.default), self.ports.get(name)
            # `model: Fit = None` is how an input is made optional.
            if port and (name in given or (isinstance(port, FramePort) and value is not None)):
                value = port.check(value, location(self.__name__, name))
            arguments[name] = value
        return arguments

    def apply(self, arguments: dict[str, Any]) -> Any:
        """Call the function with `checked` arguments, and check its result."""
        bound = self.signature.bind_partial()
        bound.arguments.update(arguments)
        result = self.function(*bound.args, **bound.kwargs)
        where = location(self.__name__, None)
        if self.output:
            return self.output.check(result, where)
        if result is not None:
            raise GraphTypeError(
                f"At {where}: found {name_of(type(result))}; expected None. "
                "Annotate the return type, or return nothing."
            )
        return None

    def as_step(self) -> Step:
        """This transform as a step of a phase. It must take one frame, and return one or None."""
        return TransformStep(self)

    def __get__(self, instance: object, owner: type | None = None) -> "Transform[..., R]":
        """Let methods be transforms."""
        if instance is None or next(iter(self.signature.parameters), None) != "self":
            return self
        bound = copy(self)
        bound.function = self.function.__get__(instance, owner)
        bound.signature = inspect.signature(bound.function)
        return bound

    def __repr__(self) -> str:
        return f"<transform {self.__name__}>"


class _Decorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> Transform[P, R]: ...


@overload
def transform(function: Callable[P, R], /, *, side_effect: bool = False) -> Transform[P, R]: ...


@overload
def transform(*, side_effect: bool = False) -> _Decorator: ...


def transform(function: Callable[..., Any] | None = None, /, *, side_effect: bool = False) -> Any:
    """Check a function's arguments and result against its annotations, on every call.

    >>> from dataclasses import dataclass
    >>> from typing import Annotated
    >>> import polars as pl
    >>> from phaser.graph import ProjectCast
    >>> @dataclass
    ... class Loan:
    ...     amount: float
    >>> @transform
    ... def total(loans: Annotated[pl.DataFrame, ProjectCast(Loan)]) -> float:
    ...     return loans["amount"].sum()
    >>> total(pl.DataFrame({"amount": ["1.5", "2"], "note": ["a", "b"]}))
    3.5
    """
    if function is None:
        return partial(Transform, side_effect=side_effect)
    return Transform(function, side_effect=side_effect)

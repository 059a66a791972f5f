"""One step of a contract: a method and its arguments, as data."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Self

import polars as pl

from phaser.contracts.actions import Actions
from phaser.contracts.arguments import require, require_choice
from phaser.contracts.documents import located, plain
from phaser.contracts.methods import METHODS
from phaser.contracts.segments import segmentings_of
from phaser.contracts.thresholds import thresholds_of
from phaser.table.records import detached


class Step:
    """A check by name. Its arguments are checked now, before there is any data.

    >>> step = Step("col_vals_between", columns="age", left=0, right=120)
    >>> step.to_dict()
    {'col_vals_between': {'columns': 'age', 'left': 0, 'right': 120}}
    >>> Step.from_dict(step.to_dict()) == step
    True
    """

    def __init__(self, method: str, **kwargs: Any) -> None:
        require_choice("A step's method", method, METHODS)
        self._method = method
        self._kwargs: dict[str, Any] = {
            name: list(value) if isinstance(value, Iterator) else detached(value)
            for name, value in kwargs.items()
        }
        given = self._kwargs.get
        with located(method):
            self.checks = METHODS[method].compile(self._kwargs)
            self.thresholds = thresholds_of(given("thresholds"))
            self.segments = segmentings_of(given("segments"))
            self.actions: Actions | None = given("actions")
            self.active: bool | Callable[[Any], Any] = given("active", True)
            self.pre: Callable[[Any], Any] | None = given("pre")
            # True asks for a brief in our words.
            self.brief: str | bool | None = given("brief")
            self.dimension: str = given("dimension") or METHODS[method].dimension
            require("actions", self.actions, Actions | None, "Actions")
            require("active", self.active, (bool, Callable), "True, False or a function")
            require("pre", self.pre, (type(None), Callable), "a function")
            require("brief", self.brief, str | bool | None, "text")
            require("dimension", self.dimension, str, "text")

    @property
    def method(self) -> str:
        return self._method

    @property
    def kwargs(self) -> dict[str, Any]:
        """A copy of the arguments as they were given."""
        return dict(detached(self._kwargs))

    def needs(self) -> list[str] | None:
        """The columns whose values the step reads. None means all."""
        if self.active is False:
            return []
        needs = [check.needs for check in self.checks]
        if self.pre or callable(self.active) or None in needs:
            return None
        read = [name for names in needs for name in names or ()]
        return read + [segmenting.column for segmenting in self.segments]

    def mentions(self) -> list[str]:
        """The columns that the step names, whether or not it reads their values."""
        named = [name for check in self.checks for name in check.mentions]
        return named + [segmenting.column for segmenting in self.segments]

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Raises `ValueError` for an argument that is not plain data, such as a function."""
        arguments = {}
        for name, value in self._kwargs.items():
            with located(f"{self.method}, argument {name}"):
                if name == "segments" and any(each.values for each in self.segments):
                    raise ValueError(
                        "a tuple cannot be written, because it would read back as a list of "
                        "columns. Name only the column, or keep this contract in Python."
                    )
                arguments[name] = plain(value)
        return {self.method: arguments}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if not isinstance(data, Mapping) or len(data) != 1:
            raise ValueError(
                f"A step is a mapping with exactly one key, its method, but found {data!r}. "
                "In YAML, indent the arguments below the method."
            )
        ((method, arguments),) = data.items()
        require(f"The arguments of {method}", arguments, Mapping | None, "a mapping")
        return cls(method, **(arguments or {}))

    def _comparable(self) -> dict[str, Any]:
        parsed = {
            "thresholds": self.thresholds,
            "segments": [(s.column, [value for value, _ in s.values or ()]) for s in self.segments],
        }
        return dict(plain(self._kwargs | parsed, strict=False))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Step):
            return NotImplemented
        return self.method == other.method and _same(self._comparable(), other._comparable())

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.method, **self._kwargs), ()

    def __repr__(self) -> str:
        arguments = "".join(f", {name}={value!r}" for name, value in self._kwargs.items())
        return f"Step({self.method!r}{arguments})"


def _same(one: Any, other: Any) -> bool:
    """`==`, also for expressions and tables, whose own `==` gives no single answer."""
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, pl.Expr) or isinstance(other, pl.Expr):
        return type(one) is type(other) and one.meta.eq(other)
    if hasattr(one, "equals") or hasattr(other, "equals"):
        return type(one) is type(other) and bool(one.equals(other))
    return (one == other) is True

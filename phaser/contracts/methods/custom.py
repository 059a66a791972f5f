"""Users' own methods."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, TypeVar, overload

import polars as pl

from phaser.contracts.arguments import require
from phaser.contracts.checks import CellCheck, Check
from phaser.contracts.methods.registry import METHODS, SHARED, Method
from phaser.errors import listing
from phaser.rules import RULES, Rule, Unsuitable

Function = TypeVar("Function", bound=Callable[..., pl.Expr])

_ADDED = {
    "columns": Parameter("columns", Parameter.KEYWORD_ONLY),
    "na_pass": Parameter("na_pass", Parameter.KEYWORD_ONLY, default=False),
}


class _UserRule(Rule):
    function: Callable[..., pl.Expr]

    def __init__(self, **arguments: Any) -> None:
        self._arguments = arguments

    @property
    def params(self) -> dict[str, Any]:
        return dict(self._arguments)

    @property
    def expected(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        return f"a value that passes {self.kind}" + (f"({arguments})" if arguments else "")

    def passes(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        function = type(self).function
        trial = function(pl.col("value"), **self._arguments)
        # Polars would take numbers for booleans without a word.
        gives = pl.LazyFrame(schema={"value": dtype}).select(trial).collect_schema().dtypes()
        if not isinstance(trial, pl.Expr) or gives != [pl.Boolean]:
            raise Unsuitable(f"{self.kind} does not return a boolean expression for it")
        return function(value, **self._arguments)


@overload
def register_rule(name: str) -> Callable[[Function], Function]: ...
@overload
def register_rule(name: str, function: Function) -> Function: ...
def register_rule(name: str, function: Any = None) -> Any:
    """Add a row check that steps can name, in Python or in YAML. Also works as a decorator.

    `function` takes the column as a Polars expression, then the step's own arguments, and returns
    an expression that is true for good values. The step also takes `columns` and `na_pass`.

    >>> from phaser.contracts import Contract, Step
    >>> @register_rule("col_vals_in_packs")
    ... def in_packs(column, size):
    ...     return column % size == 0
    >>> eggs = Contract("eggs", steps=[Step("col_vals_in_packs", columns="count", size=6)])
    >>> eggs.validate([{"count": 12}, {"count": 7}]).n_failed()
    {1: 1}
    """
    require("A rule's name", name, str, "text")
    users_own = issubclass(RULES.get(name, Rule), _UserRule)
    if not name.isidentifier() or ((name in METHODS or name in RULES) and not users_own):
        raise ValueError(f"{name!r} cannot name a rule. Use an identifier that is not built in.")
    if function is None:
        return lambda function: register_rule(name, function)
    parameters = _parameters(name, function)
    kind = type(name, (_UserRule,), {"kind": name, "function": staticmethod(function)})

    def compiler(columns: str, na_pass: bool = False, **arguments: Any) -> Check:
        rule = kind(**arguments)
        return CellCheck(
            column=columns,
            values=arguments or None,
            na_pass=na_pass,
            expected=rule.expected,
            rule=lambda: rule,
            missing_passes=na_pass,
            independent=False,
        )

    METHODS[name] = Method(name, compiler, _ADDED | parameters)
    return function


def _parameters(name: str, function: Any) -> dict[str, Parameter]:
    require(f"The rule {name!r}", function, Callable, "a function")
    parameters = list(signature(function).parameters.values())
    own = {parameter.name: parameter for parameter in parameters[1:]}
    reserved = [*_ADDED, *SHARED]
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    if not parameters or any(
        key in reserved or each.kind not in named for key, each in own.items()
    ):
        raise TypeError(
            f"The rule {name!r} must take the column, then only named arguments "
            f"other than {listing(reserved)}."
        )
    return own

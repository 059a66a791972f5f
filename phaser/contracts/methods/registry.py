"""The one list of methods. A method's arguments are those of the function that compiles it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any, Final

from phaser.contracts.arguments import names_of, require_flags
from phaser.contracts.checks import Check
from phaser.errors import listing, suggestion

Compiler = Callable[..., Check]

SHARED: Final = ("thresholds", "actions", "active", "brief", "dimension", "pre", "segments")


@dataclass(frozen=True)
class Method:
    name: str
    # One that takes `columns` is called once for each of them, with that one name.
    compiler: Compiler
    parameters: Mapping[str, Parameter]
    shared: Collection[str] = SHARED
    dimension: str = "validity"

    def compile(self, arguments: Mapping[str, Any]) -> list[Check]:
        self._check_names(arguments)
        own = {name: value for name, value in arguments.items() if name not in self.shared}
        flags = (name for name in own if isinstance(self.parameters[name].default, bool))
        require_flags(**{name: own[name] for name in flags})
        if "columns" not in own:
            return [self.compiler(**own)]
        names = names_of("columns", own.pop("columns"))
        return [self.compiler(columns=name, **own) for name in names]

    def _check_names(self, arguments: Mapping[str, Any]) -> None:
        known = [*self.parameters, *self.shared]
        for name in arguments:
            if name not in known:
                raise TypeError(
                    f"{name!r} is not an argument. The arguments are {listing(known)}."
                    + suggestion(name, known)
                )
        for name, parameter in self.parameters.items():
            if parameter.default is Parameter.empty and name not in arguments:
                raise TypeError(f"the argument {name!r} is missing.")


METHODS: Final[dict[str, Method]] = {}


def method(
    *, without: Collection[str] = (), dimension: str = "validity", like: type | None = None
) -> Callable[[Compiler], Compiler]:
    """Register a compiler under its own name. It takes the shared arguments not in `without`.

    One that hands its arguments on to a rule names that rule as `like`.
    """

    def register(compiler: Compiler) -> Compiler:
        name, shared = compiler.__name__, [each for each in SHARED if each not in without]
        parameters = signature(like or compiler).parameters
        METHODS[name] = Method(name, compiler, parameters, shared, dimension)
        return compiler

    return register

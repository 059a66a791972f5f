"""A graph's context: a dataclass whose fields are found by their types."""

import dataclasses
from typing import Any

from phaser.graph.errors import GraphTypeError
from phaser.graph.hints import enclosing_scope, is_plain_class, name_of, unwrapped
from phaser.graph.models import field_hints
from phaser.graph.transforms import Transform


class ContextFields:
    def __init__(self, context_type: type | None) -> None:
        self.context_type = context_type
        self.by_type: dict[type, str] = {}
        if context_type is None:
            return
        if not (isinstance(context_type, type) and dataclasses.is_dataclass(context_type)):
            raise GraphTypeError(f"context_type is {context_type!r}. Give a dataclass's class.")
        owner = context_type.__name__
        try:
            hints = field_hints(context_type, enclosing_scope(context_type))
        except NameError as error:
            raise GraphTypeError(
                f"The context {owner} has an annotation that cannot be resolved: {error}. "
                "Define or import that name before the graph is made."
            ) from error
        for name, hint in hints.items():
            kind, _ = unwrapped(hint)
            if not is_plain_class(kind):
                raise GraphTypeError(
                    f"The context field {owner}.{name} has the type {name_of(kind)}. Fields are "
                    "found by type, so each needs a plain class: wrap the value in a named class."
                )
            if (first := self.by_type.setdefault(kind, name)) != name:
                raise GraphTypeError(
                    f"The context fields {owner}.{first} and {owner}.{name} are both "
                    f"{name_of(kind)}. Fields are found by type: give each a class of its own."
                )

    def check_step(self, name: str, transform: Transform[..., Any]) -> None:
        for parameter, port in transform.injected.items():
            if port.lookup in self.by_type:
                continue
            needs = f"Step {name!r} injects {name_of(port.lookup)} as {parameter!r}"
            if self.context_type is None:
                raise GraphTypeError(
                    f"{needs}, but the graph has no context. Use Graph(context_type=...), "
                    "with a dataclass that has a field of that type."
                )
            fields = ", ".join(f"{field}: {name_of(kind)}" for kind, field in self.by_type.items())
            raise GraphTypeError(
                f"{needs}, but {self.context_type.__name__} has no field of exactly that type "
                f"(it has {fields or 'none'}). Add one, or name a field's type: Inject(ThatType)."
            )

    def check_value(self, context: object) -> None:
        found = "no context" if context is None else f"a context of type {name_of(type(context))}"
        if self.context_type is None:
            if context is not None:
                raise GraphTypeError(
                    f"run() got {found}, but the graph takes none. "
                    "Leave it out, or use Graph(context_type=...)."
                )
        elif not isinstance(context, self.context_type):
            expected = self.context_type.__name__
            raise GraphTypeError(f"run() got {found}. Call run({expected}(...)).")

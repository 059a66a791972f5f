"""What happens when a step reaches a level, and when a validation ends."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from phaser.contracts.arguments import require_flags
from phaser.contracts.thresholds import LEVELS

Action = str | Callable[[], Any]
Facts = dict[str, Any]

_METADATA: ContextVar[Facts | None] = ContextVar("action_metadata", default=None)
_SUMMARY: ContextVar[Facts | None] = ContextVar("validation_summary", default=None)

# Each placeholder's key in the metadata.
_PLACEHOLDERS = {
    "step": "step", "i": "step", "col": "column", "column": "column", "val": "value",
    "value": "value", "type": "type", "assertion": "type", "level": "level", "severity": "level",
    "time": "time",
}  # fmt: skip


def get_action_metadata() -> Facts | None:
    """Inside a step's action, what is known of the step and its level. Elsewhere, None.

    >>> get_action_metadata() is None
    True
    """
    return deepcopy(_METADATA.get())


def get_validation_summary() -> Facts | None:
    """Inside a final action, the validation's counts. Elsewhere, None.

    >>> get_validation_summary() is None
    True
    """
    return deepcopy(_SUMMARY.get())


def filled(template: str, facts: Mapping[str, Any]) -> str:
    """`template` with the placeholders that `facts` can fill. The others remain."""

    def text(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        shouted = name.isupper() and _PLACEHOLDERS.get(name.lower()) in ("type", "level")
        key = _PLACEHOLDERS.get(name.lower() if shouted else name)
        if key is None or key not in facts:
            return placeholder[0]
        return str(facts[key]).upper() if shouted else str(facts[key])

    return re.sub(r"\{(\w+)\}", text, template)


def _listed(name: str, given: Any) -> list[Action]:
    actions = list(given) if isinstance(given, list | tuple) else [given]
    for action in actions:
        if not isinstance(action, str) and not callable(action):
            raise TypeError(
                f"{name} must be text, a function of no arguments, or a list of those, "
                f"not {type(action).__name__}."
            )
    return actions


def _perform(actions: Iterable[Action], variable: ContextVar[Facts | None], facts: Facts) -> None:
    token = variable.set(facts)
    try:
        for action in actions:
            if isinstance(action, str):
                print(action)
            else:
                action()
    finally:
        variable.reset(token)


@dataclass
class Actions:
    """Text to print or functions to call at each level. `default` fills the levels not given.

    >>> Actions(default="{LEVEL} in step {step}").fire(["warning", "error"], lambda _: {
    ...     "step": 2, "level": "error"})
    ERROR in step 2
    """

    warning: Action | Sequence[Action] | None = None
    error: Action | Sequence[Action] | None = None
    critical: Action | Sequence[Action] | None = None
    default: Action | Sequence[Action] | None = None
    highest_only: bool = True

    def __post_init__(self) -> None:
        require_flags(highest_only=self.highest_only)
        for name in ("default", *LEVELS):
            given = self.default if getattr(self, name) is None else getattr(self, name)
            setattr(self, name, None if given is None else _listed(f"The {name} action", given))

    def fire(self, reached: Sequence[str], metadata: Callable[[str], Facts]) -> None:
        """Run the actions of the levels reached, from the most severe."""
        for level in reversed(LEVELS):
            if level in reached and (actions := getattr(self, level)):
                facts = metadata(level)
                ready = [filled(each, facts) if isinstance(each, str) else each for each in actions]
                _perform(ready, _METADATA, facts)
                if self.highest_only:
                    return


@dataclass(init=False)
class FinalActions:
    """Text to print or functions to call after each validation, whatever its outcome.

    >>> FinalActions("Checked.", lambda: print(get_validation_summary())).fire({"n_steps": 2})
    Checked.
    {'n_steps': 2}
    """

    actions: list[Action]

    def __init__(self, *actions: Action | Sequence[Action]) -> None:
        self.actions = [each for given in actions for each in _listed("A final action", given)]

    def fire(self, summary: Facts) -> None:
        _perform(self.actions, _SUMMARY, summary)

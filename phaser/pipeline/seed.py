"""Each run of a pipeline starts from its context as it was before the first."""

from collections.abc import Mapping
from typing import Any

from phaser.context import Context
from phaser.table.records import detached


class Seed:
    def __init__(self, context: Context, first_variables: Mapping[str, Any]) -> None:
        self._added = _differing(context.variables, first_variables)
        self._extras = dict(context.extras)

    def restart(self, context: Context, given: Mapping[str, Any], of_the_class: Any) -> None:
        # What the class holds is copied, so that no run leaves its mark on it.
        own = _differing(given, of_the_class if isinstance(of_the_class, Mapping) else {})
        variables = {name: detached(value) for name, value in given.items() if name not in own}
        extras = {name: e.holding(detached(e.data)) for name, e in self._extras.items()}
        context.restart(variables | own | self._added, extras)


def _differing(values: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in values.items() if name not in base or base[name] is not v}

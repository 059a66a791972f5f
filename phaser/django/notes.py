"""What a model's columns learn about a source, for a save step in any later phase.

A step sees only values, and `7` does not say whether it is a supplier's id or its code. The notes
go in `Origin.repeated`, under keys that are no header's, because every table made from the source
shares that mapping, checkpoints keep it, and rejects files do not.
"""

from collections.abc import MutableMapping
from typing import Final, cast

from phaser.table import Origin

# The field that a `ModelColumn` looked its values up in, as `app.Model.field`.
KEY: Final = "key"
# Whether the source had the column.
PRESENCE: Final = "presence"
GIVEN, ABSENT = "given", "absent"


def note(origin: Origin, column: str, topic: str, value: str) -> None:
    cast(MutableMapping[str, str], origin.repeated)[_key(column, topic)] = value


def noted(origin: Origin, column: str, topic: str) -> str | None:
    return origin.repeated.get(_key(column, topic))


def _key(column: str, topic: str) -> str:
    return f"{column}.__phaser_{topic}__"

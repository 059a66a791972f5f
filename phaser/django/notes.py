"""What a model's columns learn about a source, for a save step in any later phase.

A step sees only values, and `7` does not say whether it is a supplier's id or its code. The notes
go among the source's conventions, which its tables share, and checkpoints and rejects files keep.
"""

from typing import Any, Final, cast

from phaser.table import Origin

# The field that a `ModelColumn` looked its values up in, as `app.Model.field`.
KEY: Final = "__phaser_key__"
# Whether the source had an optional column.
PRESENCE: Final = "__phaser_presence__"
GIVEN, ABSENT = "given", "absent"


def note(origin: Origin, column: str, topic: str, value: str) -> None:
    cast(dict[str, Any], origin.conventions).setdefault(topic, {})[column] = value


def noted(origin: Origin, column: str, topic: str) -> str:
    return str(origin.conventions.get(topic, {}).get(column, ""))

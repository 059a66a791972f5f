"""What a model's columns learn about a source, for a save step in any later phase.

The notes go among the source's conventions, which its tables share, and checkpoints and rejects
files keep.
"""

from typing import Any, Final, cast

from phaser.table import Origin

# Whether the source had an optional column.
PRESENCE: Final = "__phaser_presence__"
GIVEN, ABSENT = "given", "absent"


def note(origin: Origin, column: str, topic: str, value: str) -> None:
    cast(dict[str, Any], origin.conventions).setdefault(topic, {})[column] = value


def noted(origin: Origin, column: str, topic: str) -> str:
    return str(origin.conventions.get(topic, {}).get(column, ""))

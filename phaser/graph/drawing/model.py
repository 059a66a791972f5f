"""What a picture shows, whatever draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from phaser.errors import PhaserError

Kind = Literal["frame", "instance", "none", "side_effect"]


class Colours(NamedTuple):
    strong: str
    pale: str


COLOURS: dict[Kind, Colours] = {
    "frame": Colours("#0f766e", "#f0fdfa"),  # teal
    "instance": Colours("#7e22ce", "#faf5ff"),  # purple
    "none": Colours("#666666", "#f7f7f7"),  # grey
    "side_effect": Colours("#d35400", "#fff7ed"),  # orange
}
INK = "#1f2937"
PLACEHOLDER = "No steps yet"


class Input(NamedTuple):
    name: str
    type: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.type}" if self.type else self.name


@dataclass(frozen=True)
class Card:
    # What edges call it. It is not shown.
    key: str
    title: str
    subtitle: str = ""
    inputs: Sequence[Input] = ()
    output: str | None = None
    kind: Kind = "frame"
    # Values that come from no other card.
    context: Sequence[Input] = ()


class Edge(NamedTuple):
    """From one card's output to the input of this name on another."""

    source: str
    target: str
    input: str


@dataclass(frozen=True)
class Drawing:
    """Cards, and edges that make no cycle."""

    cards: Sequence[Card] = ()
    edges: Sequence[Edge] = ()

    def __post_init__(self) -> None:
        inputs = {card.key: {given.name for given in card.inputs} for card in self.cards}
        if len(inputs) < len(self.cards):
            raise PhaserError("Two cards of a drawing have one key. Give each its own.")
        for edge in self.edges:
            if edge.source not in inputs or edge.input not in inputs.get(edge.target, ()):
                raise PhaserError(f"{edge} must go from a card's key to another card's input.")


def one_line(text: str) -> str:
    """`text` with spaces for line breaks and other characters that cannot be shown."""
    return "".join(char if char.isprintable() else " " for char in text)

"""The text on a card: wrapped, measured and placed."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from phaser.graph.drawing.layout import Size
from phaser.graph.drawing.model import COLOURS, INK, Card, one_line

PADDING = 9.0
_WIDEST_TEXT = 190.0
_NARROWEST_TEXT = 80.0
_LINE_HEIGHT = 1.35
_ROW_GAP = 5.0
# Where a line may break, best first: between words, inside a name, anywhere.
_BREAKS = (r"(?<= )(?<!→ )|(?=\[)", r"(?<=_)|(?<=[a-z])(?=[A-Z])", "")
_MUTED = "#59626e"


class Style(NamedTuple):
    size: float
    colour: str
    bold: bool = False


class Line(NamedTuple):
    text: str
    style: Style
    # Of its middle, below the card's top.
    y: float


class Face(NamedTuple):
    lines: list[Line]
    heading_height: float
    size: Size


Measure = Callable[[str, Style], float]


def face_of(card: Card, measure: Measure) -> Face:
    lines: list[Line] = []
    y = _ROW_GAP + 1

    def write(text: str, style: Style) -> float:
        """Returns the level of its first line."""
        nonlocal y
        height = style.size * _LINE_HEIGHT
        first = y + height / 2
        for part in _wrapped(one_line(text), style, measure):
            lines.append(Line(part, style, y + height / 2))
            y += height
        return first

    write(card.title, Style(10.5, "white", bold=True))
    write(card.subtitle, Style(8, "white"))
    y = heading_height = y + _ROW_GAP
    inputs = {}
    for given in card.inputs:
        y += _ROW_GAP
        inputs[given.name] = write(given.name, Style(8.5, INK, bold=True))
        write(given.type, Style(8, INK))
    for given in card.context:
        y += _ROW_GAP
        write(f"{given} (context)", Style(8, _MUTED))
    y += _ROW_GAP
    output = write(f"→ {card.output}", Style(8, COLOURS[card.kind].strong, bold=True))
    width = max(_NARROWEST_TEXT, *(measure(line.text, line.style) for line in lines))
    return Face(lines, heading_height, Size(width + 2 * PADDING, y + PADDING, inputs, output))


def _wrapped(text: str, style: Style, measure: Measure) -> Iterator[str]:
    def pieces(text: str, level: int) -> Iterator[str]:
        if level == len(_BREAKS) or measure(text, style) <= _WIDEST_TEXT:
            yield text
        else:
            for part in re.split(_BREAKS[level], text):
                yield from pieces(part, level + 1)

    line = ""
    for piece in pieces(text, 0):
        if line and measure((line + piece).rstrip(), style) > _WIDEST_TEXT:
            yield line.rstrip()
            line = ""
        line += piece
    if line.strip():
        yield line.rstrip()

"""Where cards go: in columns, with a lane kept clear wherever an arrow must pass one.

Arrows bend only between columns, so none can cross a card. Units are points, and y grows down.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from phaser.graph.drawing.model import Drawing, Edge
from phaser.runner import in_order

MARGIN = 18.0
_COLUMN_GAP = 64.0
_CARD_GAP = 20.0
_SWEEPS = 6

Point = tuple[float, float]


class Size(NamedTuple):
    width: float
    height: float
    # How far below the top arrows arrive, by input, and leave.
    inputs: Mapping[str, float]
    output: float


@dataclass(eq=False)
class Box:
    """A card's place, or a lane's, which has no height."""

    height: float = 0.0
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    # Each neighbour, with how far below its top this box's top is when their arrow is level.
    before: list[tuple["Box", float]] = field(default_factory=list)
    after: list[tuple["Box", float]] = field(default_factory=list)


class Layout(NamedTuple):
    boxes: Mapping[str, Box]
    # Where each arrow starts, enters and leaves each lane, and ends.
    routes: Sequence[tuple[Edge, Sequence[Point]]]
    width: float
    height: float


def lay_out(model: Drawing, sizes: Mapping[str, Size]) -> Layout:
    depths = _depths(model)
    columns: list[list[Box]] = [[] for _ in range(max(depths.values()) + 1)]
    boxes = {key: Box(size.height, width=size.width) for key, size in sizes.items()}
    for key, box in boxes.items():
        columns[depths[key]].append(box)
    # Arrows from one card share their lanes.
    lanes: dict[str, list[Box]] = defaultdict(list)
    for edge in model.edges:
        own, crossed = lanes[edge.source], depths[edge.target] - depths[edge.source] - 1
        chain = [(boxes[edge.source], sizes[edge.source].output), *((lane, 0.0) for lane in own)]
        while len(own) < crossed:
            own.append(Box())
            columns[depths[edge.source] + len(own)].append(own[-1])
            _link(*chain[-1], own[-1], 0.0)
            chain.append((own[-1], 0.0))
        _link(*chain[crossed], boxes[edge.target], sizes[edge.target].inputs[edge.input])
    _arrange(columns)
    width, height = _fix_places(columns)

    routes = []
    for edge in model.edges:
        source, target = boxes[edge.source], boxes[edge.target]
        points = [(source.x + source.width, source.y + sizes[edge.source].output)]
        for lane in lanes[edge.source][: depths[edge.target] - depths[edge.source] - 1]:
            points += [(lane.x, lane.y), (lane.x + lane.width, lane.y)]
        points.append((target.x, target.y + sizes[edge.target].inputs[edge.input]))
        routes.append((edge, points))
    return Layout(boxes, routes, width, height)


def _depths(model: Drawing) -> dict[str, int]:
    parents: dict[str, list[str]] = {card.key: [] for card in model.cards}
    children = defaultdict(list)
    for edge in model.edges:
        parents[edge.target].append(edge.source)
        children[edge.source].append(edge.target)
    depths: dict[str, int] = {}
    for key in in_order(parents):
        depths[key] = max((depths[parent] + 1 for parent in parents[key]), default=0)
    # A source sits just before its first reader, for shorter arrows.
    for key, readers in children.items():
        if not parents[key]:
            depths[key] = min(depths[reader] for reader in readers) - 1
    return depths


def _link(left: Box, leaves: float, right: Box, arrives: float) -> None:
    left.after.append((right, arrives - leaves))
    right.before.append((left, leaves - arrives))


def _arrange(columns: Sequence[list[Box]]) -> None:
    """Sweep to and fro, moving each box level with its neighbours. That also uncrosses arrows."""
    for column in columns:
        _stack(column, dict.fromkeys(column, 0.0))
    for sweep in range(2 * _SWEEPS + 1):
        backwards = sweep % 2 == 1
        for column in reversed(columns) if backwards else columns:
            wanted = {}
            for box in column:
                near, far = (box.after, box.before) if backwards else (box.before, box.after)
                levels = [other.y + offset for other, offset in near or far]
                wanted[box] = fmean(levels) if levels else box.y
            column.sort(key=lambda box: wanted[box] + box.height / 2)
            _stack(column, wanted)


def _stack(column: Sequence[Box], wanted: Mapping[Box, float]) -> None:
    """Put boxes as near their wanted tops as they can be, in order and without touching."""
    offsets, below = [], 0.0
    # Runs of boxes that press on each other: the sum of their wanted shifts, and their count.
    runs: list[tuple[float, int]] = []
    for box in column:
        offsets.append(below)
        total, count = wanted[box] - below, 1
        while runs and runs[-1][0] / runs[-1][1] > total / count:
            earlier_total, earlier_count = runs.pop()
            total, count = total + earlier_total, count + earlier_count
        runs.append((total, count))
        below += box.height + _CARD_GAP
    shifts = [total / count for total, count in runs for _ in range(count)]
    for box, offset, shift in zip(column, offsets, shifts, strict=True):
        box.y = offset + shift


def _fix_places(columns: Sequence[Sequence[Box]]) -> tuple[float, float]:
    """Give each column one width, and move all inside the margins. Returns the whole size."""
    top = min(box.y for column in columns for box in column)
    x = MARGIN
    for column in columns:
        width = max((box.width for box in column), default=0.0)
        for box in column:
            box.x, box.y, box.width = x, box.y - top + MARGIN, width
        x += width + _COLUMN_GAP
    bottom = max(box.y + box.height for column in columns for box in column)
    return x - _COLUMN_GAP + MARGIN, bottom + MARGIN

"""Cards and arrows in Matplotlib. Only `draw` imports this, and only on need."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from phaser.graph.drawing.face import PADDING, Face, Style, face_of
from phaser.graph.drawing.layout import Box, Point, lay_out
from phaser.graph.drawing.model import COLOURS, PLACEHOLDER, Card, Drawing

_POINTS_PER_INCH = 72
_DPI = 100
_MOST_PIXELS = 30_000
# Snapping letters to pixels makes text a little wider than its outline.
_HINTING = 1.06
_ARROW_HEAD = 9.0


def paint(figure: Figure, model: Drawing) -> Figure:
    if not model.cards:
        axes = _canvas(figure, 240, 90)
        _write(axes, (PADDING * 9, 45), PLACEHOLDER, Style(11, COLOURS["none"].strong))
        return figure
    letter_width = cache(_width)

    def measure(text: str, style: Style) -> float:
        return sum(letter_width(letter, style) for letter in text)

    faces = {card.key: face_of(card, measure) for card in model.cards}
    layout = lay_out(model, {key: face.size for key, face in faces.items()})
    axes = _canvas(figure, layout.width, layout.height)
    for card in model.cards:
        _card(axes, card, faces[card.key], layout.boxes[card.key])
    colours = {card.key: COLOURS[card.kind].strong for card in model.cards}
    for edge, points in layout.routes:
        _arrow(axes, points, colours[edge.source])
    return figure


def _canvas(figure: Figure, width: float, height: float) -> Axes:
    """Axes that fill the figure and count in points, as fonts do."""
    inches = (width / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    figure.set_layout_engine("none")
    figure.set_facecolor("white")
    if max(inches) * _DPI > _MOST_PIXELS:
        figure.set_dpi(max(10, _MOST_PIXELS / max(inches)))
    figure.set_size_inches(inches)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return axes


def _font(style: Style) -> FontProperties:
    return FontProperties(size=style.size, weight="bold" if style.bold else "normal")


def _width(letter: str, style: Style) -> float:
    width, _, _ = text_to_path.get_text_width_height_descent(letter, _font(style), ismath=False)
    return width * _HINTING


def _write(axes: Axes, at: Point, text: str, style: Style) -> None:
    # Between two `$`, a name would otherwise be read as a formula.
    axes.text(
        *at,
        text,
        fontproperties=_font(style),
        color=style.colour,
        verticalalignment="center",
        parse_math=False,
        usetex=False,
    )


def _card(axes: Axes, card: Card, face: Face, box: Box) -> None:
    strong, pale = COLOURS[card.kind]
    corner = (box.x, box.y)
    axes.add_artist(
        Rectangle(corner, box.width, box.height, facecolor=pale, edgecolor=strong, label=card.title)
    )
    axes.add_artist(Rectangle(corner, box.width, face.heading_height, facecolor=strong))
    for line in face.lines:
        _write(axes, (box.x + PADDING, box.y + line.y), line.text, line.style)


def _arrow(axes: Axes, points: Sequence[Point], colour: str) -> None:
    # It ends level, so that the head points straight at its parameter.
    x, y = points[-1]
    vertices = [points[0]]
    for (x0, y0), (x1, y1) in pairwise([*points[:-1], (x - _ARROW_HEAD, y), (x, y)]):
        middle = (x0 + x1) / 2
        vertices += [(middle, y0), (middle, y1), (x1, y1)]
    path = Path(vertices, [Path.MOVETO, *[Path.CURVE4] * (len(vertices) - 1)])
    axes.add_artist(
        FancyArrowPatch(
            path=path, arrowstyle="-|>", mutation_scale=11, color=colour, linewidth=1.1, zorder=2
        )
    )

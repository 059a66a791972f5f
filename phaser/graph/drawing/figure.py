"""A drawing as a Matplotlib figure, if Matplotlib is there."""

from typing import TYPE_CHECKING

from phaser.graph.drawing.model import Drawing
from phaser.optional import optional

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(model: Drawing, show: bool = True) -> "Figure":
    """The drawing as a figure. With `show=False`, pyplot never hears of it and no window opens.

    >>> from phaser.graph.drawing import Card
    >>> figure = draw(Drawing([Card("a", "load", output="table")]), show=False)
    >>> [text.get_text() for text in figure.axes[0].texts]
    ['load', '→ table']
    """
    optional("matplotlib", "vis")
    from matplotlib.figure import Figure

    from phaser.graph.drawing.paint import paint

    if not show:
        return paint(Figure(), model)
    from matplotlib import pyplot

    figure = paint(pyplot.figure(), model)
    pyplot.show()
    return figure

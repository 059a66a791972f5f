"""Pictures of graphs and pipelines: one model, drawn with Matplotlib or written as Mermaid."""

from phaser.graph.drawing.figure import draw
from phaser.graph.drawing.flowchart import mermaid
from phaser.graph.drawing.model import Card, Drawing, Edge, Input, Kind
from phaser.graph.drawing.phases import phases_model

__all__ = ["Card", "Drawing", "Edge", "Input", "Kind", "draw", "mermaid", "phases_model"]

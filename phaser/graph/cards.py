"""A graph's steps as cards to draw."""

from collections.abc import Mapping, Sequence

from phaser.graph.drawing import Card, Drawing, Edge, Input, Kind
from phaser.graph.drawing.phases import summary
from phaser.graph.frames import engine_for
from phaser.graph.node import Node
from phaser.graph.phase_node import PhaseTransform


def graph_model(nodes: Sequence[Node], feeds: Mapping[str, Mapping[str, str]]) -> Drawing:
    edges = [
        Edge(parent, node.name, parameter)
        for node in nodes
        for parameter, parent in feeds[node.name].items()
    ]
    return Drawing([_card(node, feeds[node.name]) for node in nodes], edges)


def _card(node: Node, fed: Mapping[str, str]) -> Card:
    transform = node.transform
    return Card(
        key=node.name,
        title=node.name,
        subtitle=summary(transform.plan)
        if isinstance(transform, PhaseTransform)
        else f"{transform.__name__}()",
        inputs=[Input(name, str(port)) for name, port in transform.inputs.items() if name in fed],
        context=[Input(name, str(port)) for name, port in transform.injected.items()],
        output=str(transform.output) if transform.output else None,
        kind=_kind(node),
    )


def _kind(node: Node) -> Kind:
    if node.transform.side_effect:
        return "side_effect"
    if node.transform.output is None:
        return "none"
    return "frame" if engine_for(node.transform.output.value_type) else "instance"

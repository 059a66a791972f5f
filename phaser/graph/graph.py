"""`Graph`: steps, and typed connections between them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from phaser.errors import listing
from phaser.graph.cards import graph_model
from phaser.graph.context_fields import ContextFields
from phaser.graph.drawing import Drawing, draw, mermaid
from phaser.graph.edges import Edges
from phaser.graph.errors import GraphCycleError, GraphTypeError, GraphValueError
from phaser.graph.execute import Call, GraphRun
from phaser.graph.matching import matching_input, refused
from phaser.graph.node import Node, as_node, nodes_in
from phaser.graph.overrides import replacements
from phaser.graph.phase_node import as_transform
from phaser.graph.result import GraphResult
from phaser.graph.transforms import Transform
from phaser.phase import Phase

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Runnable = Transform[..., Any] | Phase | type[Phase]

_SHOWN_OF_CYCLE = 10


class Graph:
    """Work that branches and joins. A connection that cannot work is refused when it is made.

    >>> from phaser.graph import transform
    >>> @transform
    ... def count() -> int:
    ...     return 3
    >>> @transform
    ... def stars(n: int) -> str:
    ...     return "*" * n
    >>> graph = Graph()
    >>> graph.add_step(count) >> graph.add_step(stars)
    <step stars>
    >>> graph.run()["stars"]
    '***'
    """

    def __init__(self, context_type: type | None = None) -> None:
        self._context = ContextFields(context_type)
        self._nodes: dict[str, Node] = {}
        self._edges = Edges()

    def add_step(self, transform: Runnable, name: str | None = None) -> Node:
        """Add a transform or a phase, under its own name unless another is given."""
        transform = as_transform(transform)
        if name is None and (name := transform.__name__) == "<lambda>":
            raise GraphValueError("A lambda has no name. Give one: add_step(..., name='...').")
        if not isinstance(name, str) or not name.strip():
            raise GraphValueError(f"A step's name must be text that is not blank, not {name!r}.")
        if name in self._nodes:
            raise GraphValueError(
                f"The graph already has a step named {name!r}. Give this one another name=."
            )
        if bare := [p for p in transform.signature.parameters if p not in transform.ports]:
            raise GraphTypeError(
                f"Step {name!r} has no annotation on {listing(bare)}. "
                "Steps are connected by type, so annotate every parameter."
            )
        self._context.check_step(name, transform)
        self._nodes[name] = Node(name, transform, self)
        self._edges.add_step(name)
        return self._nodes[name]

    def connect(self, upstream: Node, downstream: Node, *, param: str | None = None) -> None:
        """Feed `upstream`'s output to the input that accepts it, or to `param` if several do."""
        self._connect(as_node(upstream), as_node(downstream), param)

    def connect_many(self, upstreams: Sequence[Node], downstream: Node) -> None:
        """Connect each of `upstreams` to `downstream`, or none of them if one is refused."""
        self._connect_all([(node, as_node(downstream)) for node in nodes_in(upstreams)])

    def _connect_all(self, pairs: Sequence[tuple[Node, Node]]) -> None:
        added = []
        try:
            for upstream, downstream in pairs:
                if parameter := self._connect(upstream, downstream, None):
                    added.append((downstream.name, parameter))
        except BaseException:
            for name, parameter in added:
                self._edges.remove(name, parameter)
            raise

    def _connect(self, upstream: Node, downstream: Node, param: str | None) -> str | None:
        """The parameter that was connected, unless it already was."""
        for node in (upstream, downstream):
            if not self._owns(node):
                why = f"{node.name!r} belongs to another graph. Add its transform to this one."
                raise refused(upstream, downstream, why)
        if path := self._edges.make_way(upstream.name, downstream.name):
            raise _cycle(path)
        parameter = matching_input(upstream, downstream, param)
        feeder = self._edges.feeds[downstream.name].get(parameter)
        if feeder == upstream.name:
            return None
        if feeder is not None:
            raise refused(
                upstream,
                downstream,
                f"the input {parameter}: {downstream.transform.inputs[parameter]} is already fed "
                f"by {feeder!r}. Add a parameter, or add the transform again under another name.",
            )
        self._edges.add(upstream.name, downstream.name, parameter)
        return parameter

    def _owns(self, node: Node) -> bool:
        return self._nodes.get(node.name) is node

    def _feeders(self, node: Node) -> dict[str, Node]:
        return {name: self._nodes[step] for name, step in self._edges.feeds[node.name].items()}

    def get_upstream_steps(self, step: Node) -> set[Node]:
        """The steps that feed `step` directly."""
        if not self._owns(as_node(step)):
            raise GraphValueError(f"{step.name!r} belongs to another graph. Ask that one.")
        return set(self._feeders(step).values())

    def get_steps_in_execution_order(self) -> list[Node]:
        """Each step after those that feed it, and otherwise in the order they were added."""
        return [self._nodes[name] for name in self._edges.in_order()]

    def run(
        self,
        context: object = None,
        *,
        transform_overrides: Mapping[str, Runnable] | None = None,
        include_side_effects: bool = True,
    ) -> GraphResult:
        """Run each step once, stopping at the first that fails."""
        self._context.check_value(context)
        replaced = replacements(transform_overrides or {}, self._nodes, self._edges.feeds)
        calls = [
            Call(node, replaced.get(node.name, node.transform), self._feeders(node))
            for node in self.get_steps_in_execution_order()
            if include_side_effects or not node.transform.side_effect
        ]
        return GraphRun(context, self._context.by_type, not include_side_effects).execute(calls)

    def visualize(self, *, show: bool = True) -> "Figure":
        """Draw the graph with Matplotlib, running nothing. `show=False` opens no window."""
        return draw(self._drawing(), show)

    def to_mermaid(self) -> str:
        """The same picture as a Mermaid flowchart."""
        return mermaid(self._drawing())

    def _drawing(self) -> Drawing:
        return graph_model(self.get_steps_in_execution_order(), self._edges.feeds)


def _cycle(path: Sequence[str]) -> GraphCycleError:
    """`path` leads from the new edge's end back to its start."""
    names = [repr(name) for name in (path[-1], *path)]
    if len(names) > _SHOWN_OF_CYCLE:
        names[_SHOWN_OF_CYCLE // 2 : -_SHOWN_OF_CYCLE // 2] = ["..."]
    return GraphCycleError(
        f"Connecting {path[-1]!r} to {path[0]!r} would make a cycle: {' -> '.join(names)}. "
        "To run a transform twice, add it again under another name."
    )

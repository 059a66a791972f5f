"""A step's place in a graph, and the arrows that join places."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from phaser.graph.errors import GraphTypeError, GraphValueError
from phaser.graph.transforms import Transform

if TYPE_CHECKING:
    from phaser.graph.graph import Graph

Right = TypeVar("Right", bound="Node | Sequence[Node]")


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """What `Graph.add_step` returns. `>>` and `<<` connect it, and return their right side."""

    name: str
    transform: Transform[..., Any]
    graph: "Graph"

    def __rshift__(self, downstream: Right) -> Right:
        self.graph._connect_all([(self, node) for node in nodes_in(downstream)])
        return downstream

    def __lshift__(self, upstream: Right) -> Right:
        self.graph.connect_many(nodes_in(upstream), self)
        return upstream

    def __rrshift__(self, upstream: Sequence["Node"]) -> "Node":
        self.__lshift__(upstream)
        return self

    def __rlshift__(self, downstream: Sequence["Node"]) -> "Node":
        self.__rshift__(downstream)
        return self

    def __repr__(self) -> str:
        return f"<step {self.name}>"


def nodes_in(steps: object) -> list[Node]:
    """One step, or a list of them, as a list."""
    found = list(steps) if isinstance(steps, list | tuple) else [steps]
    if not found:
        raise GraphValueError("The list of steps to connect is empty. Give at least one.")
    return list(map(as_node, found))


def as_node(step: object) -> Node:
    if not isinstance(step, Node):
        raise GraphTypeError(f"{step!r} is not a step. Use what graph.add_step(...) returns.")
    return step

"""Typed graphs, for work that branches and joins."""

from phaser.graph.errors import (
    FrameContractError,
    GraphConnectionError,
    GraphCycleError,
    GraphExecutionError,
    GraphOverrideError,
    SchemaCoercionError,
    Violation,
)
from phaser.graph.graph import Graph
from phaser.graph.markers import Inject, Project, ProjectCast, ProjectTopLevel, Strict
from phaser.graph.node import Node
from phaser.graph.phase_node import PhaseReport
from phaser.graph.result import (
    BoundInput,
    ContextSource,
    DefaultSource,
    GraphResult,
    StepInvocation,
)
from phaser.graph.transforms import Transform, transform

__all__ = [
    "BoundInput",
    "ContextSource",
    "DefaultSource",
    "FrameContractError",
    "Graph",
    "GraphConnectionError",
    "GraphCycleError",
    "GraphExecutionError",
    "GraphOverrideError",
    "GraphResult",
    "Inject",
    "Node",
    "PhaseReport",
    "Project",
    "ProjectCast",
    "ProjectTopLevel",
    "SchemaCoercionError",
    "StepInvocation",
    "Strict",
    "Transform",
    "Violation",
    "transform",
]

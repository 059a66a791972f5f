"""One run of a graph, as tasks for the runner."""

from collections.abc import Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

from phaser.errors import describe
from phaser.graph.errors import GraphExecutionError
from phaser.graph.node import Node
from phaser.graph.phase_node import PhaseReport, PhaseTransform, Shared
from phaser.graph.result import (
    BoundInput,
    ContextSource,
    DefaultSource,
    GraphResult,
    StepInvocation,
)
from phaser.graph.transforms import Transform
from phaser.runner import Task, run_tasks


class Call(NamedTuple):
    node: Node
    # The node's own, or its replacement.
    transform: Transform[..., Any]
    feeders: Mapping[str, Node]


class GraphRun:
    def __init__(self, context: object, fields: Mapping[type, str], dry_run: bool) -> None:
        self._context = context
        self._fields = fields
        self._shared = Shared(dry_run)
        self._invocations: list[StepInvocation] = []
        self._reports: dict[str, PhaseReport] = {}

    def execute(self, calls: Sequence[Call]) -> GraphResult:
        """Run `calls`, which are in execution order."""
        _check_complete(calls)
        tasks = [
            Task(
                call.node.name,
                {parameter: node.name for parameter, node in call.feeders.items()},
                partial(self._run, call),
            )
            for call in calls
        ]
        for _ in run_tasks(tasks):
            pass
        return GraphResult(self._invocations, self._reports)

    def _run(self, call: Call, values: dict[str, Any]) -> Any:
        node, transform = call.node, call.transform
        inputs = self._bound(call, values)
        given = {n: b.value for n, b in inputs.items() if not isinstance(b.source, DefaultSource)}
        try:
            arguments = transform.checked(given)
            if isinstance(transform, PhaseTransform):
                output, self._reports[node.name] = transform.run(arguments["table"], self._shared)
            else:
                output = transform.apply(arguments)
        except Exception as error:
            failure = GraphExecutionError(f"Step {node.name!r} failed. {describe(error)}")
            failure.step, failure.result = node.name, GraphResult(self._invocations, self._reports)
            raise failure from error
        self._invocations.append(StepInvocation(node, transform, MappingProxyType(inputs), output))
        return output

    def _bound(self, call: Call, values: Mapping[str, Any]) -> dict[str, BoundInput]:
        inputs = {}
        injected = call.transform.injected
        for name, parameter in call.transform.signature.parameters.items():
            if name in injected:
                field = self._fields[injected[name].lookup]
                inputs[name] = BoundInput(getattr(self._context, field), ContextSource(field))
            elif name in values:
                inputs[name] = BoundInput(values[name], call.feeders[name])
            else:
                inputs[name] = BoundInput(parameter.default, DefaultSource())
        return inputs


def _check_complete(calls: Sequence[Call]) -> None:
    problems = []
    extras: set[str] = set()
    for node, transform, feeders in calls:
        problems += [
            f"Step {node.name!r} needs {name}: {port}. Connect a step to it."
            for name, port in transform.inputs.items()
            if name not in feeders and name not in transform.defaults
        ]
        if isinstance(transform, PhaseTransform):
            problems += [
                f"Step {node.name!r} reads the extra {name!r}, which no earlier phase writes. "
                f"Give it as extra_sources=[ExtraMapping({name!r}, data)]."
                for name in transform.needed_extras()
                if name not in extras
            ]
            extras.update(output.name for output in transform.plan.outputs)
    if problems:
        heading = "The graph has unconnected inputs, so nothing was run:"
        raise GraphExecutionError("\n  ".join([heading, *problems]))

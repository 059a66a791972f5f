"""A pipeline whose nodes come from a file."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from graphlib import CycleError
from pathlib import Path
from typing import Any

from phaser.errors import PhaserError, listing, suggestion
from phaser.formats.options import ReadOptions
from phaser.phase.plan import PhasePlan
from phaser.pipeline.batch import files_of, with_own_files
from phaser.pipeline.job import Files, Node
from phaser.pipeline.pipeline import Pipeline
from phaser.pipeline.yaml.document import Document
from phaser.pipeline.yaml.operations import lookup_key
from phaser.pipeline.yaml.steps import POLICY_NAMES, Pattern, lookups, node_of
from phaser.pipeline.yaml.wording import YamlLog
from phaser.quality.entry import Entry, given
from phaser.runner import in_order

_KEYS = (
    "id",
    "name",
    "description",
    "version",
    "variables",
    "on_error",
    "max_rejected",
    "working_dir",
    "steps",
)


class YamlPipeline(Pipeline):
    """`source` and `output`, if set, stand in for those of its only extract and only load."""

    def __init__(
        self, path: Path, variables: Mapping[str, Any], options: Mapping[str, Any]
    ) -> None:
        document = Document(path, variables)
        root = document.root
        with document.located():
            root.only(_KEYS, "of a pipeline")
            policy, folder = root.choice("on_error", POLICY_NAMES), root.text("working_dir")
            declared = given(
                name=root.text("id") or root.text("name") or path.stem,
                error_policy=policy and POLICY_NAMES[policy],
                max_rejected=root.number("max_rejected"),
                working_dir=folder and document.folder / folder,
            )
            self._declared = _ordered(root, document)
        self._files = document.files
        self._python_phases = {s.data["id"] for s in root.children("steps") if "phase" in s}
        super().__init__(variables=document.variables, **declared | given(**options))

    def plans(self) -> list[PhasePlan]:
        return [node.plan for node in self._declared]

    def _declared_in(self) -> list[Path]:
        return self._files

    def _start_context(self) -> None:
        super()._start_context()
        self.context.log = YamlLog(self._python_phases)

    def _outline(self) -> tuple[list[PhasePlan], dict[str, str | None]]:
        plans = [
            replace(node.plan, sources=dict.fromkeys(node.side_inputs) | node.plan.sources)
            for node in self._declared
        ]
        return plans, {node.name: node.input for node in self._declared}

    def _nodes(self) -> list[Node]:
        nodes = [self._completed(node) for node in self._declared]
        if not any(node.is_final for node in nodes):
            nodes[-1] = replace(nodes[-1], is_final=True)
        if self._batch_stem is not None:
            nodes = [with_own_files(node, self._batch_stem) for node in nodes]
        if self.source is not None:
            index, node = _only(nodes, "source", "extract", [bool(node.feed) for node in nodes])
            assert node.feed
            nodes[index] = replace(node, feed=node.feed._replace(source=self.source))
        if self.output is not None:
            index, node = _only(nodes, "output", "load", [node.is_final for node in nodes])
            nodes[index] = replace(node, target=self._target(self.output))
        return [_matched(node) for node in nodes]

    def _completed(self, node: Node) -> Node:
        """The node with what depends on this pipeline's options."""
        if not node.feed:
            # An extract's rows are in the source's copy, and a load's in its target.
            return (
                node
                if node.is_final
                else replace(node, checkpoint=self._checkpoint_name(node.name))
            )
        options = ReadOptions.of(asdict(node.feed.request.options) | dict(self.read_options or {}))
        readers = self._downstream(node)
        borrowers = [n.plan for n in self._downstream(node, lookups=True) if n not in readers]
        request = self._request([reader.plan for reader in readers], borrowers)
        return replace(node, feed=node.feed._replace(request=request._replace(options=options)))

    def _downstream(self, first: Node, lookups: bool = False) -> list[Node]:
        nodes = {first.name: first}
        for node in self._declared:
            if nodes.keys() & (node.parents if lookups else [node.input]):
                nodes[node.name] = node
        return list(nodes.values())


def _ordered(root: Entry, document: Document) -> list[Node]:
    nodes: dict[str, Node] = {}
    entries: dict[str, Entry] = {}
    for step in root.children("steps"):
        node = node_of(step, document)
        if nodes.setdefault(node.name, node) is not node:
            raise step.error(
                f"an earlier step has the id {node.name!r} too. Give each its own.", "id"
            )
        entries[node.name] = step
    if not nodes:
        raise root.unexpected("steps", "a list of one or more steps")
    for step in entries.values():
        for entry, key in [
            (step, "input"),
            *((found, lookup_key(found)) for found in lookups(step)),
        ]:
            if key in entry and (name := entry.data[key]) not in nodes:
                steps = f"The steps are {listing(nodes)}.{suggestion(name, nodes)}"
                raise entry.error(f"there is no step {name!r}. {steps}", key)
    try:
        return [nodes[name] for name in in_order({name: n.parents for name, n in nodes.items()})]
    except CycleError as error:
        cycle = error.args[1]
        message = f"the steps form a cycle: {' -> '.join(cycle)}. One must read something else."
        raise entries[cycle[0]].error(message, "input") from None


def _only(nodes: list[Node], option: str, kind: str, marks: list[bool]) -> tuple[int, Node]:
    if sum(marks) > 1:
        raise PhaserError(
            f"This pipeline has several {kind} steps, so it cannot be given one {option}. "
            "Use variables in their paths."
        )
    return marks.index(True), nodes[marks.index(True)]


def _matched(node: Node) -> Node:
    if not (node.feed and isinstance(node.feed.source, Pattern)):
        return node
    return replace(node, feed=node.feed._replace(source=Files(files_of(node.feed.source))))

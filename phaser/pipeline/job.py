"""Everything that one run needs, checked before any data is read."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from phaser.formats.base import Format, Request
from phaser.formats.options import ReadOptions
from phaser.formats.source import Source
from phaser.phase.plan import PhasePlan
from phaser.steps.ledger import Progress

LOG = "errors_and_warnings.txt"
RECORD = "run.json"
REJECTS = "_rejected.csv"
# The phases that check a pipeline's two ends.
SOURCE_CONTRACT, TARGET_CONTRACT = "source_contract", "target_contract"


class ExtraFile(NamedTuple):
    source: Any
    options: ReadOptions

    @classmethod
    def of(cls, source: Any, options: ReadOptions) -> Self:
        """A stream is read now, since it can be read only once and may serve many runs."""
        return cls(source if isinstance(source, str | PathLike) else Source.of(source), options)

    def opened(self) -> Source:
        return Source.of(self.source)


class Files(tuple[Path, ...]):
    """Several files that are read as one table."""


class Feed(NamedTuple):
    """Where a node's rows come from, if not from another node."""

    source: Any
    request: Request
    # The pipeline's own `load`, if it overrides it.
    load: Callable[[Any], Any] | None = None


class Target(NamedTuple):
    path: Path
    format: Format


class DeadLetters(NamedTuple):
    path: Path
    contract: str


@dataclass(frozen=True, eq=False)
class Node:
    """A phase and what flows in and out of it. It has either an `input` or a `feed`."""

    plan: PhasePlan
    input: str | None = None
    feed: Feed | None = None
    # Other nodes whose rows its steps read as extra sources.
    side_inputs: Sequence[str] = ()
    # The file name of its checkpoint, if it has one.
    checkpoint: str | None = None
    # Its rows count as written, with a target or without.
    is_final: bool = False
    target: Target | None = None
    dead_letters: DeadLetters | None = None

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def parents(self) -> list[str]:
        return [*filter(None, [self.input]), *self.side_inputs]

    @property
    def rejects_name(self) -> str:
        return file_stem(self.name) + REJECTS


@dataclass(frozen=True)
class Job:
    name: str
    # In the order in which they will run.
    nodes: Sequence[Node]
    extra_files: Mapping[str, ExtraFile]
    working_dir: Path | None
    save_format: Format
    chunk_rows: int
    keep_runs: int | None
    max_rejected: float | None
    # The pipeline's own `save`, if it overrides it.
    save: Callable[[Any, Path], None] | None
    progress: Progress | None
    # In bytes.
    memory_limit: int
    # The files that declare the pipeline, which no output may replace.
    protected: Sequence[Path] = ()

    @property
    def plans(self) -> list[PhasePlan]:
        return [node.plan for node in self.nodes]

    @property
    def resumable(self) -> list[Node]:
        """The nodes that a resumed run can take from this one: each checkpoint but the last."""
        return [node for node in self.nodes if node.checkpoint][:-1]

    def outputs(self) -> list[Path]:
        return [end.path for node in self.nodes for end in (node.target, node.dead_letters) if end]

    def extra_name(self, extra: str) -> str:
        return file_stem(extra) + self.save_format.extensions[0]

    def file_names(self) -> list[str]:
        """Each file that the run might write in its working directory, but sources' copies."""
        extras = dict.fromkeys(output.name for plan in self.plans for output in plan.outputs)
        return [
            LOG,
            RECORD,
            *(node.checkpoint for node in self.nodes if node.checkpoint),
            *(node.rejects_name for node in self.nodes),
            *map(self.extra_name, extras),
        ]


def file_stem(name: str) -> str:
    """A phase's or extra's name as part of a file name, which stays in its folder."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", name)


def nodes_from(nodes: Sequence[Node], name: str) -> list[Node]:
    """A node, and those that its rows reach."""
    found: dict[str | None, Node] = {}
    for node in nodes:
        if node.name == name or node.input in found:
            found[node.name] = node
    return list(found.values())

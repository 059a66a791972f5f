"""A run's sources and extra sources, and telling whether they have changed."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from phaser.columns.request import among_strangers, cells_wanted
from phaser.context import Context
from phaser.errors import TableError
from phaser.extras import holder_for_file
from phaser.formats.base import Request
from phaser.formats.files import read_whole
from phaser.formats.registry import extension_of
from phaser.formats.source import Source
from phaser.pipeline.feed import OpenFeed, followed
from phaser.pipeline.job import Job, Node
from phaser.pipeline.outline import outline
from phaser.pipeline.stored import Unstorable, encode
from phaser.pipeline.wiring import needed_sources


class Inputs:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.extras = {name: file.opened() for name, file in job.extra_files.items()}
        self.feeds = {node.name: OpenFeed(node.feed) for node in job.nodes if node.feed}

    def copies(self) -> dict[str, Source]:
        """Each source file, under the name of its copy."""
        files = [file for feed in self.feeds.values() for file in feed.files]
        numbers = ["", *(f"_{number}" for number in range(2, len(files) + 1))]
        return {
            f"source_copy{number}{extension_of(file.name) or '.txt'}": file
            for number, file in zip(numbers, files, strict=False)
        }

    def paths(self) -> list[Path]:
        return [file.path for file in (*self.copies().values(), *self.extras.values()) if file.path]

    def follow(self, moved: Mapping[Path, Path]) -> None:
        for feed in self.feeds.values():
            feed.follow(moved)
        self.extras = {name: followed(file, moved) for name, file in self.extras.items()}

    def load_extras(self, context: Context, skip: Sequence[Node]) -> None:
        """`skip` are nodes that an earlier run did, whose extras it has left in `context`."""
        needed = needed_sources(self._job.plans)
        restored = needed_sources([node.plan for node in skip])
        for name, file in self.extras.items():
            try:
                typed = among_strangers(cells_wanted([]))
                table = read_whole(file, Request(self._job.extra_files[name].options, typed=typed))
            except TableError as error:
                message = f"In the extra source {name!r} ({file.name}): {error.message}"
                raise TableError(message, code=error.code) from None
            context.with_semicolons.update([name] * table.origin.semicolons)
            if name in restored:
                continue
            holder = needed[name].sources[name]
            context.extras[name] = holder.loaded(table) if holder else holder_for_file(name, table)

    def same_sources(self, working_dir: Path) -> bool:
        copies = {working_dir / name: file for name, file in self.copies().items()}
        return all(copy.exists() and file.equals(copy) for copy, file in copies.items())

    def fingerprint(self, last: Node, context: Context) -> dict[str, Any]:
        """What the nodes up to `last` depend on but sources' bytes, under words that name it."""
        nodes = self._job.nodes[: self._job.nodes.index(last) + 1]
        plans = [node.plan for node in nodes]
        marks: dict[str, Any] = {
            "the list of phases": [[node.name, *node.parents] for node in nodes],
            "the error policy": [plan.policy or context.error_policy for plan in plans],
            "the read options": [_given(node.feed.request.options) for node in nodes if node.feed],
            "the source": [self.feeds[node.name].mark for node in nodes if node.feed],
        }
        marks |= {f"the phase {plan.name!r}": outline(plan) for plan in plans}
        for name in needed_sources(plans).keys() & self.extras.keys():
            with self.extras[name].open() as stream:
                marks[f"the extra source {name!r}"] = hashlib.sha256(stream.read()).hexdigest()
        return marks


def _given(options: Any) -> dict[str, Any]:
    """Only options that were set, so that a release with more of them can still resume."""
    defaults = asdict(type(options)())
    return {name: value for name, value in asdict(options).items() if value != defaults[name]}


def context_marks(context: Context) -> dict[str, str]:
    """Digests of the variables and extras that a run is given."""
    given = {f"the variable {name!r}": value for name, value in context.variables.items()}
    given |= {f"the extra source {name!r}": extra.data for name, extra in context.extras.items()}
    marks = {}
    for name, value in given.items():
        with suppress(Unstorable, RecursionError):
            stable = (
                sorted(map(repr, value)) if isinstance(value, set | frozenset) else encode(value)
            )
            marks[name] = hashlib.sha256(json.dumps(stable).encode()).hexdigest()
    return marks

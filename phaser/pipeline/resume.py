"""Starting from a phase: only when that gives what a full run would."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from phaser.context import Context
from phaser.errors import PhaserError, listing, suggestion
from phaser.pipeline.job import Job, Node
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.snapshot import (
    FORMAT_VERSION,
    PARTS,
    checksum,
    part_name,
    restore_context,
    restore_events,
    restore_table,
)
from phaser.pipeline.step_result import StepResult
from phaser.table import Table


class Resumption:
    """The phases before one, as the last run in the working directory left them.

    A YAML pipeline's extracts and loads have no checkpoints, and simply run again.
    """

    def __init__(self, job: Job, phase: Any) -> None:
        self._job = job
        self.name = getattr(phase, "name", None) or getattr(phase, "__name__", phase)
        names = [node.name for node in job.nodes]
        if self.name not in names:
            raise PhaserError(
                f"There is no phase {self.name!r} to resume from. The phases are {listing(names)}."
                + suggestion(str(self.name), names)
            )
        before = job.nodes[: names.index(self.name)]
        if before and job.working_dir is None:
            raise self._refusal("there is no working directory to hold a checkpoint")
        if before and not any(node.checkpoint for node in job.nodes):
            raise self._refusal("the pipeline keeps no checkpoints")
        self.done = [node for node in before if node.checkpoint]
        if self.done and self.done[-1] not in job.resumable:
            raise self._refusal(
                f"the last phase that can be resumed from is {self.done[-1].name!r}"
            )
        self._folder = job.working_dir or Path()
        self._states: dict[str, dict[str, Any]] = {}

    def _refusal(self, why: str) -> PhaserError:
        return PhaserError(f"Cannot resume from {self.name!r}: {why}. Run the whole pipeline.")

    def _path_of(self, node: Node, part: str) -> Path:
        return self._folder / part_name(node.name, part)

    def _checkpoint(self, node: Node) -> Path:
        return self._folder / str(node.checkpoint)

    def _is_read_again(self, node: Node) -> bool:
        return any(
            node.name in other.parents for other in self._job.nodes if other not in self.done
        )

    def read_states(self) -> None:
        for node in self.done:
            if not all(self._path_of(node, part).exists() for part in PARTS):
                folder = str(self._folder)
                raise self._refusal(
                    f"the last run in {folder!r} left no checkpoint of {node.name!r}"
                )
            self._states[node.name] = state = json.loads(
                self._path_of(node, "state.json").read_bytes()
            )
            if state["format_version"] > FORMAT_VERSION:
                raise self._refusal("a later release of phaser wrote the checkpoint")

    def check(self, inputs: Mapping[str, Any], same_sources: bool) -> None:
        """Refuse if anything that the earlier phases used has changed."""
        if not same_sources:
            raise self._refusal("the source has changed since the checkpoint was written")
        then, now = self._states[self.done[-1].name]["inputs"], json.loads(json.dumps(inputs))
        for name in now | then:
            if now.get(name) != then.get(name):
                raise self._refusal(f"{name} changed after the checkpoint was written")
        for node in self.done:
            state, path = self._states[node.name], self._checkpoint(node)
            if node is not self.done[-1] and not self._is_read_again(node):
                continue
            if "refusal" in state:
                raise self._refusal(state["refusal"])
            if state["checksum"] is not None and not (
                path.exists() and checksum(path) == state["checksum"]
            ):
                raise self._refusal(f"the checkpoint {path.name} has been changed or removed")

    def restore_context(self, context: Context) -> None:
        plans = [node.plan for node in self.done]
        holders = {
            name: holder for plan in plans for name, holder in plan.sources.items() if holder
        }
        holders |= {output.name: output for plan in plans for output in plan.outputs}
        restore_context(self._states[self.done[-1].name], context, holders)

    def restore(self, node: Node, result: PipelineResult) -> Table | None:
        """Put what the node did in `result`. Returns its rows, if another node needs them."""
        state, path_of = self._states[node.name], partial(self._path_of, node)
        result.phases.append(StepResult.from_dict(state["result"]))
        for events in restore_events(path_of):
            result.log.add_many(events)
        if not self._is_read_again(node):
            return None
        return restore_table(state, path_of, self._checkpoint(node), self._job.chunk_rows)

    def file_names(self) -> list[str]:
        """The earlier phases' files, which belong to the resumed run too."""
        return [
            name
            for node in self.done
            for name in (
                str(node.checkpoint),
                node.rejects_name,
                *(self._job.extra_name(output.name) for output in node.plan.outputs),
                *(part_name(node.name, part) for part in reversed(PARTS)),
            )
        ]

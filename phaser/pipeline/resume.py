"""Starting from a phase: only when that gives what a full run would."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from phaser.context import Context
from phaser.errors import PhaserError, listing, suggestion
from phaser.phase.execute import PhaseResult
from phaser.pipeline.job import Job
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
from phaser.table import Table


def position_of(job: Job, phase: Any) -> int:
    name = getattr(phase, "name", None) or getattr(phase, "__name__", phase)
    names = [plan.name for plan in job.phases]
    if name not in names:
        raise PhaserError(
            f"There is no phase {name!r} to resume from. The phases are {listing(names)}."
            + suggestion(str(name), names)
        )
    return names.index(name)


class Resumption:
    """The phases before `start`, as the last run in the working directory left them."""

    def __init__(self, job: Job, start: int) -> None:
        self._job = job
        self._name = job.phases[start].name
        self._done = job.phases[:start]
        if job.working_dir is None:
            raise self.refusal("there is no working directory to hold a checkpoint")
        self._folder = job.working_dir
        self._states = [self._state(plan.name) for plan in self._done]
        self._checkpoint = self._folder / job.checkpoint_names[self._done[-1].name]

    def refusal(self, why: str) -> PhaserError:
        return PhaserError(f"Cannot resume from {self._name!r}: {why}. Run the whole pipeline.")

    def _path_of(self, phase: str, part: str) -> Path:
        return self._folder / part_name(phase, part)

    def _state(self, phase: str) -> dict[str, Any]:
        if not all(self._path_of(phase, part).exists() for part in PARTS):
            raise self.refusal(
                f"the last run in {str(self._folder)!r} left no checkpoint of {phase!r}"
            )
        state: dict[str, Any] = json.loads(self._path_of(phase, "state.json").read_bytes())
        if state["format_version"] > FORMAT_VERSION:
            raise self.refusal("a later release of phaser wrote the checkpoint")
        return state

    def check(self, inputs: Mapping[str, Any], same_source: Callable[[Path], bool]) -> None:
        """Refuse if anything that the earlier phases used has changed."""
        state = self._states[-1]
        if not same_source(self._folder):
            raise self.refusal("the source has changed since the checkpoint was written")
        now = json.loads(json.dumps(inputs))
        for name in now | state["inputs"]:
            if now.get(name) != state["inputs"].get(name):
                raise self.refusal(f"{name} changed after the checkpoint was written")
        if "refusal" in state:
            raise self.refusal(state["refusal"])
        if state["checksum"] is not None and (
            not self._checkpoint.exists() or checksum(self._checkpoint) != state["checksum"]
        ):
            raise self.refusal(
                f"the checkpoint {self._checkpoint.name} has been changed or removed"
            )

    def restore(self, context: Context, result: PipelineResult) -> Table:
        state = self._states[-1]
        holders = {name: h for plan in self._done for name, h in plan.sources.items() if h}
        holders |= {output.name: output for plan in self._done for output in plan.outputs}
        restore_context(state, context, holders)
        for plan, earlier in zip(self._done, self._states, strict=True):
            result.phases.append(PhaseResult(**earlier["result"]))
            context.log.add_many(restore_events(partial(self._path_of, plan.name)))
        result.rows_read = result.phases[0].rows_in
        result.read_as = state["read_as"]
        result.resumed_from = self._name
        path_of = partial(self._path_of, self._done[-1].name)
        return restore_table(state, path_of, self._checkpoint, self._job.request.chunk_rows)

    def file_names(self) -> list[str]:
        """The earlier phases' files, which belong to the resumed run too."""
        job = self._job
        return [
            name
            for plan in self._done
            for name in (
                job.checkpoint_names[plan.name],
                job.rejects_name(plan.name),
                *(job.extra_name(output.name) for output in plan.outputs),
                *(part_name(plan.name, part) for part in reversed(PARTS)),
            )
        ]

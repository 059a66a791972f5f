"""Everything that one run needs, checked before any data is read."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from phaser.errors import PhaserError, listing, suggestion
from phaser.formats.base import Format, Request
from phaser.formats.options import ReadOptions
from phaser.formats.source import Source
from phaser.phase import Phase
from phaser.phase.plan import PhasePlan
from phaser.steps.ledger import Progress

LOG = "errors_and_warnings.txt"
RECORD = "run.json"


class ExtraFile(NamedTuple):
    source: Any
    options: ReadOptions

    @classmethod
    def of(cls, source: Any, options: ReadOptions) -> Self:
        """A stream is read now, since it can be read only once and may serve many runs."""
        return cls(source if isinstance(source, str | PathLike) else Source.of(source), options)

    def opened(self) -> Source:
        return self.source if isinstance(self.source, Source) else Source.of(self.source)


@dataclass(frozen=True)
class Job:
    name: str
    phases: Sequence[PhasePlan]
    # The file name of each phase's checkpoint.
    checkpoint_names: Mapping[str, str]
    source: Any
    request: Request
    extra_files: Mapping[str, ExtraFile]
    working_dir: Path | None
    output: Path | None
    output_format: Format
    save_format: Format
    checkpoints: bool
    keep_runs: int | None
    max_rejected: float | None
    # The pipeline's own `load` and `save`, if it overrides them.
    load: Callable[[Any], Any] | None
    save: Callable[[Any, Path], None] | None
    progress: Progress | None

    def rejects_name(self, phase: str) -> str:
        return f"{file_stem(phase)}_rejected.csv"

    def extra_name(self, extra: str) -> str:
        return file_stem(extra) + self.save_format.extensions[0]

    def file_names(self) -> list[str]:
        """Each file that the run might write in its working directory, but the source's copy."""
        extras = dict.fromkeys(output.name for phase in self.phases for output in phase.outputs)
        return [
            LOG,
            RECORD,
            *(self.checkpoint_names.values() if self.checkpoints else ()),
            *(self.rejects_name(phase.name) for phase in self.phases),
            *map(self.extra_name, extras),
        ]


def file_stem(name: str) -> str:
    """A phase's or extra's name as part of a file name, which stays in its folder."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", name)


def plans_of(phases: Sequence[Phase]) -> list[PhasePlan]:
    """The phases' plans, with a number added where the same class is used again."""
    plans: dict[str, PhasePlan] = {}
    for position, phase in enumerate(phases, 1):
        if type(phase).run is not Phase.run:
            raise PhaserError(
                f"Phase {phase.name!r} overrides run(), which pipelines do not call. "
                "Move that code to a step."
            )
        plan = PhasePlan.of(phase)
        if plan.name in plans and plan.name == type(phase).__name__:
            plan = replace(plan, name=f"{plan.name}_{position}")
        if plans.setdefault(plan.name, plan) is not plan:
            raise PhaserError(f"Two phases are named {plan.name!r}. Give each its own name.")
    return list(plans.values())


def needed_sources(phases: Sequence[PhasePlan]) -> dict[str, PhasePlan]:
    """Extra sources that no earlier phase produces, with the first phase that reads each."""
    produced: set[str] = set()
    needed: dict[str, PhasePlan] = {}
    for phase in phases:
        needed = {name: phase for name in phase.sources if name not in produced} | needed
        for output in phase.outputs:
            if output.name in produced and output.name not in phase.sources:
                raise PhaserError(
                    f"The extra output {output.name!r} is declared again in phase {phase.name!r}, "
                    "which would replace it. To add to it, list it in extra_sources too."
                )
            produced.add(output.name)
    return needed


def check_sources(phases: Sequence[PhasePlan], files: Iterable[str], preset: Iterable[str]) -> None:
    needed = needed_sources(phases)
    outputs = {output.name: phase.name for phase in phases for output in phase.outputs}
    for name, phase in needed.items():
        holder = phase.sources[name]
        if name in files or name in preset or (holder and holder.data):
            continue
        later = f" Phase {outputs[name]!r} produces it too late." if name in outputs else ""
        raise PhaserError(
            f"Phase {phase.name!r} needs the extra source {name!r}, but no earlier phase makes it."
            f"{later or suggestion(name, outputs)} To read it from a file, call "
            f"init_source({name!r}, path) or pass --{name} PATH."
        )
    for name in set(files).difference(needed):
        raise PhaserError(
            f"No phase needs an extra source {name!r} from a file. Those needed are "
            f"{listing(needed)}.{suggestion(name, needed)}"
        )

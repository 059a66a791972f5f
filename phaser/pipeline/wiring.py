"""Mistakes in how a pipeline is put together, found before any data is read."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from phaser.columns import Column, FloatColumn
from phaser.errors import PhaserError, listing, suggestion
from phaser.formats.staging import is_stream
from phaser.phase import Phase
from phaser.phase.plan import PhasePlan
from phaser.pipeline.job import Job
from phaser.pipeline.parts import holds_only_parts
from phaser.pipeline.workdir import is_inside
from phaser.steps.columns import ColumnsStep

if TYPE_CHECKING:
    from phaser.contracts import Contract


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


def first_columns(plan: PhasePlan) -> Sequence[Column]:
    """The columns that a phase applies before anything else."""
    first = next(iter(plan.steps), None)
    return plan.columns or (first.columns if isinstance(first, ColumnsStep) else [])


def all_columns(plan: PhasePlan) -> list[Column]:
    """Its own columns, those of its steps, and stand-ins for the numbers in a contract's schema."""
    columns = list(plan.columns)
    for step in plan.steps:
        if isinstance(step, ColumnsStep):
            columns += step.columns
        elif contract := getattr(step, "contract", None):
            columns += map(FloatColumn, _numbers_in(contract))
    return columns


def _numbers_in(contract: "Contract") -> Iterator[str]:
    # Contracts take a while to import, and most phases have none.
    from phaser.contracts.casting import declared_types
    from phaser.contracts.dtypes import dtype_named
    from phaser.contracts.schema import alternatives

    for name, declared in declared_types(contract).items():
        dtypes = map(dtype_named, alternatives(declared))
        if name.strip() and any(dtype and dtype.is_numeric() for dtype in dtypes):
            yield name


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
            f"init_source({name!r}, path) or pass --extra {name}=PATH."
        )
    for name in set(files).difference(needed):
        raise PhaserError(
            f"No phase needs an extra source {name!r} from a file. Those needed are "
            f"{listing(needed)}.{suggestion(name, needed)}"
        )


def check_paths(
    job: Job, names: Sequence[str], sources: Sequence[Path], *, in_parts: bool = False
) -> None:
    """Refuse paths that would make one file replace another. `names` are the working files.

    With `in_parts`, an output is a folder of parts, and may replace another.
    """
    if job.working_dir and job.working_dir.is_file():
        raise PhaserError(
            f"The working directory {str(job.working_dir)!r} is a file. "
            "The working directory comes first, and then the source."
        )
    if job.working_dir and (file := _file_above(job.working_dir)):
        raise PhaserError(
            f"The working directory {str(job.working_dir)!r} cannot be made, since {str(file)!r} "
            "is a file. Give another path."
        )
    names = names if job.working_dir else []
    if twice := [name for name, n in Counter(map(str.casefold, names)).items() if n > 1]:
        raise PhaserError(
            f"Two of this run's files would be named {listing(twice)}. Rename a phase or an extra."
        )
    if outside := [name for name in names if not is_inside(name)]:
        raise PhaserError(
            "phase_save_filename must give a name inside the working directory, "
            f"not {listing(outside)}."
        )
    folder = (job.working_dir or Path()).resolve()
    taken = dict.fromkeys((folder / name for name in names), "is one of the run's working files")
    kept = _files_to_keep(job, sources)
    kept |= {path.parent: what for path, what in kept.items() if in_parts}
    outputs = [output for output in job.outputs() if not is_stream(output)]
    files = {*taken, *(output.resolve() for output in outputs)}
    for output in outputs:
        why = taken.get(output.resolve())
        is_folder = output.is_dir() and not (in_parts and holds_only_parts(output))
        if is_folder or (job.working_dir and folder.is_relative_to(output.resolve())):
            why = "is a folder"
        elif file := _file_above(output, files):
            why = f"cannot be made, since {str(file)!r} is a file and not a folder"
        elif output.exists() and (same := next(filter(output.samefile, kept), None)):
            why = f"would overwrite {kept[same]}"
        if why:
            raise PhaserError(f"The output {str(output)!r} {why}. Give another path.")
        taken[output.resolve()] = "would be written twice"


def _files_to_keep(job: Job, sources: Sequence[Path]) -> dict[Path, str]:
    """The files that a run reads, each with what to call it."""
    kept = dict.fromkeys(sources, "the source")
    for name, file in job.extra_files.items():
        if path := file.opened().path:
            kept[path] = f"the extra source {name!r}"
    kept |= dict.fromkeys(job.protected, "a file that declares the pipeline")
    return {path: what for path, what in kept.items() if path.exists()}


def _file_above(path: Path, planned: Container[Path] = ()) -> Path | None:
    """A file, there now or `planned`, in the place of one of the folders that `path` is in."""
    for parent in path.parents:
        if (parent.exists() and not parent.is_dir()) or parent.resolve() in planned:
            return parent
    return None

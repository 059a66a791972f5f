"""`phaser describe`."""

import argparse
from collections.abc import Iterator

from phaser.cli.loader import add_pipeline_argument, load_pipeline
from phaser.columns import Column
from phaser.errors import PhaserError, listing
from phaser.phase.plan import PhasePlan
from phaser.pipeline.problems import printable
from phaser.pipeline.wiring import needed_sources
from phaser.policy import parse_policy
from phaser.steps import Step

HELP = "Print a pipeline's phases, columns, steps and extras."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pipeline_argument(parser)


def execute(arguments: argparse.Namespace, others: list[str]) -> bool:
    if others:
        raise PhaserError(f"describe takes only a pipeline, but was also given {listing(others)}.")
    pipeline = load_pipeline(arguments)
    plans = pipeline.plans()
    lines = [f"{pipeline.name} (error policy: {parse_policy(pipeline.error_policy)})"]
    for position, plan in enumerate(plans, 1):
        notes = ["contract only"] * (
            bool(plan.columns) and all(step.kind == "contract" for step in plan.steps)
        )
        notes += [f"error policy: {plan.policy}"] * bool(plan.policy)
        lines += ["", f"{position}. {plan.name}" + (f" ({'; '.join(notes)})" if notes else "")]
        lines += (f"   {line}" for line in _phase(plan))
    if needed := needed_sources(plans):
        lines += ["", "Needs: " + " ".join(f"--{name} PATH" for name in needed)]
    print(*map(printable, lines), sep="\n")
    return True


def _phase(plan: PhasePlan) -> Iterator[str]:
    name_width = max((len(column.name) for column in plan.columns), default=0)
    type_width = max((len(type(column).__name__) for column in plan.columns), default=0)
    sections = {
        "Columns": [
            (
                f"{c.name:{name_width}}  {type(c).__name__:{type_width}}  " + "; ".join(_facts(c))
            ).rstrip()
            for c in plan.columns
        ],
        "Steps": list(map(_step, plan.steps)),
        "Extra sources": list(plan.sources),
        "Extra outputs": [f"{output.name} ({type(output).__name__})" for output in plan.outputs],
    }
    for title, entries in sections.items():
        if entries:
            yield title
            yield from (f"  {entry}" for entry in entries)


def _facts(column: Column) -> Iterator[str]:
    if column.rename:
        yield f"also called {listing(column.rename)}"
    if not column.required:
        yield "optional"
    if column.default is not None:
        yield f"default {column.default!r}"
    yield from (rule.expected for rule in column.rules())
    if column.unique:
        yield "unique"
    if not column.save:
        yield "not saved"
    if column.on_error:
        yield f"on error: {column.on_error}"


def _step(step: Step) -> str:
    summary = (vars(step).get("__doc__") or "").strip().partition("\n")[0]
    kind = step.kind + ", side effect" * step.side_effect
    return f"{step.__name__} ({kind})" + (f": {summary}" if summary else "")

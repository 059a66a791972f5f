"""A phase as a step of a graph."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from phaser.context import Context
from phaser.errors import DataErrorException
from phaser.events import ERROR
from phaser.extras import Extra
from phaser.graph.errors import GraphTypeError
from phaser.graph.phase_ports import PhaseInput, PhaseOutput
from phaser.graph.transform_step import data_of
from phaser.graph.transforms import Transform
from phaser.phase import Phase
from phaser.phase.execute import PhaseResult, PhaseRun
from phaser.phase.plan import PhasePlan
from phaser.table import Table
from phaser.table.convert import frame_of

logger = logging.getLogger("phaser")

_SHOWN_ERRORS = 5


@dataclass(frozen=True, eq=False)
class PhaseReport:
    """What became of every row that a phase was given. Row n is row n of its input, from 1."""

    counts: PhaseResult
    # Errors, warnings, and rejected and filtered rows.
    events: pl.DataFrame
    # As they entered the phase, with their numbers under `PHASER_ROW_NUM`.
    rejected: pl.DataFrame
    # The data of the phase's extra outputs.
    extras: Mapping[str, Any]


@dataclass
class Shared:
    """What the phases of one run hand on to later ones, as in a pipeline."""

    dry_run: bool = False
    variables: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, Extra] = field(default_factory=dict)


class PhaseTransform(Transform[[Any], pl.DataFrame]):
    """Takes a frame as `table`, and returns the rows that pass."""

    def __init__(self, phase: Phase) -> None:
        def run(table: pl.DataFrame) -> pl.DataFrame:
            return self.run(table, Shared())[0]

        super().__init__(run)
        self.phase = phase
        self.plan = PhasePlan.of(phase)
        self.__name__, self.__doc__ = self.plan.name, phase.__doc__
        self.ports, self.output = {"table": PhaseInput(self.plan)}, PhaseOutput(self.plan)

    @property
    def writes(self) -> bool:
        return any(step.side_effect for step in self.plan.steps)

    def needed_extras(self) -> list[str]:
        """The extra sources that only an earlier phase can supply."""
        own = self.phase.context.extras
        return [
            name for name, holder in self.plan.sources.items() if not holder and name not in own
        ]

    def run(self, frame: Any, shared: Shared) -> tuple[pl.DataFrame, PhaseReport]:
        """Raises `DataErrorException`, with the report as its `result`, if the phase fails."""
        # A context of its own leaves the phase as it was, for other nodes and later runs.
        own = self.phase.context
        context = Context(None, own.working_dir, own.error_policy, own.verbose)
        extras = {name: extra.fresh() for name, extra in own.extras.items()}
        context.restart(own.variables | shared.variables, extras | shared.extras)
        run = PhaseRun(self.plan, Table.of(frame_of(frame)), context, dry_run=shared.dry_run)
        run.execute()
        written = {output.name: context.extras[output.name] for output in self.plan.outputs}
        report = PhaseReport(
            run.result,
            context.log.frame(),
            run.ledger.rejected_rows().tightened().frame(),
            {name: extra.data for name, extra in written.items()},
        )
        if not run.result.success:
            raise _failure(report)
        if rejected := run.result.rows_rejected:
            logger.warning(
                "%s: %d of %d rows rejected", self.__name__, rejected, run.result.rows_in
            )
        shared.extras |= {name: extra.fresh() for name, extra in written.items()}
        shared.variables |= {
            name: value
            for name, value in context.variables.items()
            if name not in own.variables or value is not own.variables[name]
        }
        return data_of(run.table), report

    def __repr__(self) -> str:
        return f"<phase {self.__name__}>"


def _failure(report: PhaseReport) -> DataErrorException:
    errors = report.events.filter(type=ERROR)
    lines = [f"Phase {report.counts.name!r} failed:"]
    for number, message in errors.head(_SHOWN_ERRORS).select("row_num", "message").iter_rows():
        lines.append(f"  row {number}: {message}" if number else f"  {message}")
    if errors.height > _SHOWN_ERRORS:
        lines.append(f"  and {errors.height - _SHOWN_ERRORS:,} more")
    if errors["row_num"].is_not_null().any():
        lines.append("Mend the data, or set bad rows aside with error_policy='drop_row'.")
    failure = DataErrorException("\n".join(lines), code=errors["code"][0])
    failure.result = report
    return failure


def as_transform(step: object) -> Transform[..., Any]:
    """A transform as it is, or a phase or its class as a transform."""
    if isinstance(step, Transform):
        return step
    if isinstance(step, type) and issubclass(step, Phase):
        step = step()
    if isinstance(step, Phase):
        return PhaseTransform(step)
    raise GraphTypeError(
        f"{getattr(step, '__name__', step)!r} is not a transform. "
        "Decorate the function with @transform, or give a Phase."
    )

"""What became of each row over a whole run, in which several phases may report the same one."""

from collections.abc import Mapping, Sequence

import polars as pl

from phaser.events import ERROR, WARNING, EventLog
from phaser.pipeline.step_result import OUTCOMES, StepResult, with_total

_WORST_FIRST = pl.Enum(["rejected", "quarantined", "skipped", "warned"])


def run_outcomes(
    phases: Sequence[StepResult], inputs: Mapping[str, str | None], log: EventLog, rows: int
) -> dict[str, int]:
    """`inputs` has each phase that keeps its row numbers, and `rows` are those read and added."""
    counts = {name: sum(phase.record_outcomes[name] for phase in phases) for name in OUTCOMES}
    reporting = [p for p in phases if any(p.record_outcomes[n] for n in _WORST_FIRST.categories)]
    if len(reporting) > 1 and (batches := log.batches(fields=["phase", "type", "row_num"])):
        events = pl.concat(batches, rechunk=False)
        by_name = {phase.name: phase for phase in phases}
        reported = pl.concat(
            _reported(phase, events).with_columns(maker=_maker(phase, by_name, inputs))
            for phase in reporting
        ).sort("outcome")
        again = reported.filter(~pl.struct("maker", "row_num").is_first_distinct())
        for outcome, count in again["outcome"].value_counts().rows():
            counts[outcome] = max(counts[outcome] - count, 0)
    left = rows
    for name in (*_WORST_FIRST.categories, "unprocessed"):
        counts[name] = min(counts[name], left)
        left -= counts[name]
    return with_total(counts | {"valid": left})


def _reported(phase: StepResult, events: pl.DataFrame) -> pl.DataFrame:
    """Each row that the phase reported, with its outcome there."""
    dropped = "quarantined" if phase.record_outcomes["quarantined"] else "skipped"
    outcome = pl.col("type").replace_strict(
        {ERROR: "rejected", WARNING: "warned"}, default=dropped, return_dtype=_WORST_FIRST
    )
    own = events.filter(pl.col("row_num").is_not_null(), phase=phase.name)
    return own.select("row_num", outcome=outcome).sort("outcome").unique("row_num", keep="first")


def _maker(
    phase: StepResult, phases: Mapping[str, StepResult], inputs: Mapping[str, str | None]
) -> pl.Expr:
    """The phase that gave a row its number. Two branches may each add a row 10."""
    earlier = inputs.get(phase.name)
    if earlier is None:
        return pl.lit(phase.name)
    inherited = pl.col("row_num") <= phase.route.get("last_number", 2**32 - 1)
    maker = _maker(phases[earlier], phases, inputs)
    if earlier not in inputs:
        maker = pl.lit(f"{earlier} renumbered")
    return pl.when(inherited).then(maker).otherwise(pl.lit(phase.name))

"""What a report must know of a phase to follow rows through it. None of it is a cell's value."""

from collections.abc import Sequence
from typing import Any

from phaser.columns import Column
from phaser.phase.execute import PhaseRun
from phaser.steps.base import Step
from phaser.steps.columns import ColumnsStep
from phaser.table.names import header_key

# The options of a column that say what its text means.
SPELLINGS = (
    "decimal", "dayfirst", "date_format", "datetime_format", "default_tz", "true_values",
    "false_values", "null_values",
)  # fmt: skip


def route_of(run: PhaseRun) -> dict[str, Any]:
    plan, entry = run.plan, run.ledger.entry
    later = (step.columns for step in plan.steps if isinstance(step, ColumnsStep))
    columns = [*plan.columns, *(column for group in later for column in group)]
    headers = entry.headers
    return {
        "headers": headers,
        "last_number": entry.origin.last_number,
        "steps": ["columns"] * bool(plan.columns) + [step.__name__ for step in plan.steps],
        "contracts": [
            step.__name__
            for step in plan.steps
            if step.kind == "contract" and not step.blank_report()
        ],
        "renamed": _then_by_steps(headers, _renamed(headers, columns), plan.steps),
        "spellings": {column.name: found for column in columns if (found := _spelling(column))},
        "renumbered": plan.renumber,
        "raised_at": list(run.ledger.raised_at),
    }


def _renamed(headers: list[str], columns: list[Column]) -> dict[str, str]:
    absent = [column for column in columns if column.name not in headers]
    owners = {key: column.name for column in absent for key in column.header_keys()}
    return {h: owners[key] for h in headers if owners and (key := header_key(h)) in owners}


def _then_by_steps(
    headers: list[str], renamed: dict[str, str], steps: Sequence[Step]
) -> dict[str, str]:
    for step in steps:
        if given := getattr(step, "options", {}).get("renames"):
            new = {header_key(old): name for old, name in given.items()}
            keys = {h: header_key(renamed.get(h, h)) for h in headers}
            renamed = renamed | {h: new[key] for h, key in keys.items() if key in new}
    return renamed


def _spelling(column: Column) -> dict[str, Any]:
    given = ((name, vars(column).get(name)) for name in SPELLINGS)
    return {name: _plain(value) for name, value in given if value is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(str, value))
    return value if isinstance(value, bool) else str(value)

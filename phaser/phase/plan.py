"""A phase's declaration, checked and in one form."""

from dataclasses import dataclass
from typing import Any, Self

from phaser.columns import Column
from phaser.columns.base import as_list
from phaser.columns.headers import UNDECLARED, check_distinct
from phaser.errors import PhaserError, listing
from phaser.extras import Extra, name_of
from phaser.policy import parse_max_rejected, parse_policy
from phaser.steps.base import FunctionStep, Step


@dataclass(frozen=True)
class PhasePlan:
    name: str
    columns: list[Column]
    steps: list[Step]
    # By name, with the holder if the phase gave one. It includes those that only a step names.
    sources: dict[str, Extra | None]
    outputs: list[Extra]
    policy: str | None
    max_rejected: float | None
    undeclared: str
    renumber: bool

    @classmethod
    def of(cls, phase: Any) -> Self:
        name = phase.name or type(phase).__name__
        columns = _all_of(name, "columns", phase.columns, Column, "Column('name')")
        columns, checks = _with_contract(name, columns, phase.contract)
        check_distinct(columns)
        # A graph's transform is not a step, but can make one.
        given = [
            step.as_step() if hasattr(step, "as_step") else step for step in as_list(phase.steps)
        ]
        steps = _all_of(
            name,
            "steps",
            given,
            Step,
            "a function decorated with @row_step, or sort_by('id')",
        )
        outputs = _all_of(name, "extra_outputs", phase.extra_outputs, Extra, "ExtraMapping('name')")
        declared = _all_of(name, "extra_sources", phase.extra_sources, Extra | str, "a name")
        sources = {name_of(s): s if isinstance(s, Extra) else None for s in declared}
        written = [output.name for output in outputs]
        for step in steps:
            if isinstance(step, FunctionStep):
                step.check_signature()
            for output in set(step.extra_outputs).difference(written):
                raise PhaserError(
                    f"Step {step.__name__!r} writes the extra {output!r}, but phase {name!r} has "
                    f"the extra_outputs {listing(written)}. Add ExtraMapping({output!r}) or "
                    f"ExtraRecords({output!r}) to them."
                )
            sources = dict.fromkeys(s for s in step.extra_sources if s not in written) | sources
        if phase.undeclared not in UNDECLARED:
            raise PhaserError(
                f"Phase {name!r} has undeclared={phase.undeclared!r}. "
                f"Use one of {listing(UNDECLARED)}."
            )
        return cls(
            name,
            columns,
            [*checks, *steps],
            sources,
            outputs,
            parse_policy(phase.error_policy),
            parse_max_rejected(phase.max_rejected),
            phase.undeclared,
            phase.renumber,
        )


def _all_of(phase: str, option: str, given: Any, kind: Any, example: str) -> list[Any]:
    for item in (items := as_list(given)):
        if not isinstance(item, kind):
            found = getattr(item, "__name__", item)
            raise PhaserError(
                f"Phase {phase!r} has {found!r} among its {option}. Each must be like {example}."
            )
    return items


def _with_contract(
    phase: str, columns: list[Column], contract: Any
) -> tuple[list[Column], list[Step]]:
    """The phase's columns with the contract's, and the steps that check the rest of it."""
    if contract is None:
        return columns, []
    # Contracts take a while to import, and most phases have none.
    from phaser.contracts import Contract
    from phaser.steps.contract import contract_steps

    if not isinstance(contract, Contract):
        raise PhaserError(
            f"Phase {phase!r} has {contract!r} as its contract. Give a Contract; "
            "Contract.from_yaml reads one from a file."
        )
    return [*contract.columns, *(c for c in columns if c not in contract.columns)], contract_steps(
        contract
    )

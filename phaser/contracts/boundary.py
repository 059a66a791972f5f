"""Contracts at both ends of a function."""

import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from phaser.contracts import files
from phaser.contracts.actions import Actions, FinalActions
from phaser.contracts.arguments import require, require_flags, require_keys, require_text
from phaser.contracts.contract import SIDES, Contract
from phaser.contracts.documents import FilePath, as_yaml, located, plain, without_defaults
from phaser.contracts.reports import boundary_html, verdict
from phaser.contracts.thresholds import Thresholds, ThresholdsLike, thresholds_of
from phaser.contracts.validation import Validation

logger = logging.getLogger("phaser.contract")

_OPTIONS = ("label", "thresholds", "short_circuit")


@dataclass
class BoundaryResult:
    """What `Boundary.run` found. What it did not reach is None, and has not passed."""

    source_validation: Validation | None = None
    target_validation: Validation | None = None
    transform_output: Any = None
    # There is a target contract, but the source failed first.
    target_skipped: bool = False

    @property
    def source_passed(self) -> bool:
        return self.source_validation is None or self.source_validation.all_passed()

    @property
    def target_passed(self) -> bool:
        if self.target_validation is None:
            return not self.target_skipped
        return self.target_validation.all_passed()

    @property
    def passed(self) -> bool:
        return self.source_passed and self.target_passed

    def get_report(self) -> str:
        blocks = ["Pipeline Boundary Validation Results\n" + "=" * 40]
        sides = {"Source": self.source_validation, "Target": self.target_validation}
        for side, validation in sides.items():
            if validation is not None:
                steps = validation.steps
                blocks.append(
                    f"{side} Boundary: {verdict(validation)}\n{'-' * 30}\n"
                    f"  Steps: {len(steps)}\n"
                    f"  Test units passed: {sum(step.n_passed or 0 for step in steps)}\n"
                    f"  Test units failed: {sum(step.n_failed or 0 for step in steps)}"
                )
        return "\n\n".join([*blocks, f"Overall: {'PASSED' if self.passed else 'FAILED'}"])

    def _repr_html_(self) -> str:
        return boundary_html(self)

    def __repr__(self) -> str:
        return (
            f"BoundaryResult(source_passed={self.source_passed}, "
            f"target_passed={self.target_passed})"
        )


class ContractViolationError(RuntimeError):
    """A contract with `on_violation="raise"` failed. Only `Boundary.run` sets `result`."""

    def __init__(
        self,
        message: str,
        contract: Contract,
        validation: Validation,
        result: BoundaryResult | None = None,
    ) -> None:
        super().__init__(message)
        self.contract = contract
        self.validation = validation
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        # To leave a worker process it must pickle, which a validation's table may not.
        return type(self), (str(self), None, None)


@dataclass(init=False)
class Boundary:
    """Checks what goes into a function and what comes out. It keeps nothing between runs.

    >>> from phaser.contracts import Step
    >>> priced = Contract("priced", steps=[Step("col_vals_not_null", columns="price")])
    >>> result = Boundary(target=priced).run([{"cost": 4}], lambda rows: [{"price": 5}])
    >>> result.passed, result.transform_output
    (True, [{'price': 5}])
    """

    source: Contract | None
    target: Contract | None
    thresholds: Thresholds | None
    actions: Actions | None
    final_actions: FinalActions | None
    label: str | None
    short_circuit: bool

    def __init__(
        self,
        source: Contract | None = None,
        target: Contract | None = None,
        thresholds: ThresholdsLike | None = None,
        actions: Actions | None = None,
        final_actions: FinalActions | None = None,
        label: str | None = None,
        short_circuit: bool = True,
    ) -> None:
        if source is None and target is None:
            raise ValueError("A boundary has no contract. Give a source, a target or both.")
        require("source", source, Contract | None, "a Contract")
        require("target", target, Contract | None, "a Contract")
        require("actions", actions, Actions | None, "Actions")
        require("final_actions", final_actions, FinalActions | None, "FinalActions")
        require_text(label=label)
        require_flags(short_circuit=short_circuit)
        self.source = source
        self.target = target
        self.thresholds = thresholds_of(thresholds)
        self.actions = actions
        self.final_actions = final_actions
        self.label = label
        self.short_circuit = short_circuit

    def validate_source(self, data: Any) -> Validation:
        validation = self._validate("source", data)
        _enforce("source", validation)
        return validation

    def validate_target(self, data: Any) -> Validation:
        validation = self._validate("target", data)
        _enforce("target", validation)
        return validation

    def run(self, data: Any, transform: Callable[[Any], Any]) -> BoundaryResult:
        """Validate `data`, call `transform` on all of it, and validate what that returns."""
        require("transform", transform, Callable, "a function")
        result = BoundaryResult(target_skipped=self.target is not None)
        held = None
        if self.source:
            result.source_validation = self._validate("source", data)
            try:
                _enforce("source", result.source_validation, result)
            except ContractViolationError as error:
                held = error
        if result.source_passed or not self.short_circuit:
            result.transform_output = transform(data)
            if self.target:
                if result.transform_output is None:
                    raise TypeError("The transform returned None. Return the table that it makes.")
                validation = self._validate("target", result.transform_output)
                result.target_validation, result.target_skipped = validation, False
                try:
                    _enforce("target", validation, result)
                except ContractViolationError as error:
                    held = held or error
        if held:
            raise held
        return result

    def _validate(self, side: str, data: Any) -> Validation:
        contract: Contract | None = getattr(self, side)
        if contract is None:
            raise ValueError(f"This boundary has no {side} contract. Give it one as {side}=.")
        return Validation(
            contract,
            data,
            label=f"{self.label or f'Pipeline: {contract.name}'} [{side}]",
            thresholds=self.thresholds,
            actions=self.actions,
            final_actions=self.final_actions,
        ).interrogate()

    def to_dict(self) -> dict[str, Any]:
        """Plain data. Actions are never stored."""
        options = {name: getattr(self, name) for name in _OPTIONS}
        data = {"pipeline": plain(without_defaults(options, short_circuit=True))}
        return data | {side: each.to_dict() for side in SIDES if (each := getattr(self, side))}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        require_keys("The boundary", data, ("pipeline", *SIDES))
        options = {} if data.get("pipeline") is None else data["pipeline"]
        require_keys("pipeline", options, _OPTIONS)
        given = without_defaults(options)
        for side in SIDES:
            if data.get(side) is not None:
                with located(side):
                    given[side] = Contract.from_dict(data[side])
                    if data[side].get("contract", data[side]).get("direction") is None:
                        given[side].direction = side
        return cls(**given)

    def to_yaml(self, path: FilePath | None = None) -> str:
        """The boundary as YAML, which is also written to `path` if there is one."""
        return as_yaml(self.to_dict(), path)

    @classmethod
    def from_yaml(cls, path: FilePath) -> Self:
        data = files.load_yaml(path)
        with located(path):
            return cls.from_dict(data)


def _enforce(side: str, validation: Validation, result: BoundaryResult | None = None) -> None:
    if validation.all_passed():
        return
    contract = validation.contract
    message = f"Contract '{contract.name}' ({side}) violated: validation has failing steps."
    if contract.on_violation == "raise":
        raise ContractViolationError(message, contract, validation, result)
    if contract.on_violation == "log":
        logger.warning(message)
    else:
        warnings.warn(message, UserWarning, stacklevel=3)

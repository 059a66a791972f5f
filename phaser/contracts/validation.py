"""One contract checked against one table."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from time import perf_counter
from typing import TYPE_CHECKING, Any, Final, Self

import polars as pl

from phaser.contracts import column_steps, reports
from phaser.contracts.actions import Actions, FinalActions
from phaser.contracts.arguments import require_choice
from phaser.contracts.data import Data, data_of
from phaser.contracts.data.distributed import Distributed
from phaser.contracts.evaluate import columns_needed, evaluate, planned
from phaser.contracts.results import StepResult
from phaser.contracts.thresholds import LEVELS, Thresholds
from phaser.formats.base import Loaded
from phaser.formats.options import ReadOptions
from phaser.quality import QualityReport, evaluate_quality
from phaser.table.values import filled_with

if TYPE_CHECKING:
    from phaser.contracts.contract import Contract

EXTRACTED_ROWS: Final = 500

Selection = int | Sequence[int] | None


class Validation:
    """What `Contract.validate` returns. `steps` holds one result for each expanded step.

    >>> from phaser.contracts import Contract, Step
    >>> stock = Contract("stock", steps=[Step("col_vals_ge", columns="count", value=0)])
    >>> validation = stock.validate([{"count": 4}, {"count": -1}])
    >>> validation.all_passed(), validation.n_failed(), validation.get_sundered_data("fail")
    (False, {1: 1}, [{'count': -1}])
    """

    def __init__(
        self,
        contract: "Contract",
        data: Any,
        *,
        label: str | None = None,
        thresholds: Thresholds | None = None,
        actions: Actions | None = None,
        final_actions: FinalActions | None = None,
        read_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.contract = contract
        self.tbl_name = contract.name
        version = f" v{contract.version}" if contract.version else ""
        self.label = label or f"Contract: {contract.name}{version}"
        self.thresholds = thresholds or contract.thresholds
        self.actions = actions
        self.final_actions = final_actions
        # None until the validation has run, and for a contract without quality rules.
        self.quality_report: QualityReport | None = None
        self.seconds: float | None = None
        self._source = data if isinstance(data, str | os.PathLike | Data) else data_of(data)
        self._read_options = ReadOptions.of(read_options)
        # If the data is a file: its text, its lines and how it was read.
        self.file: Loaded | None = None
        self._data: Data | None = None
        self._steps: list[StepResult] | None = None

    @property
    def steps(self) -> list[StepResult]:
        return planned(self.contract.all_steps()) if self._steps is None else self._steps

    def interrogate(self) -> Self:
        """Run every step and quality rule, then the actions."""
        started, now = perf_counter(), datetime.now(UTC)
        steps = self.contract.all_steps()
        data, column_results = self._prepared()
        results = evaluate(steps, data)
        # These come last, so that a step has the same number whatever kind of table it judges.
        for number, result in enumerate(column_results, results[-1].i_o + 1 if results else 1):
            result.i_o = number
        self._steps, self._data = results + column_results, data
        for number, result in enumerate(self._steps, 1):
            result.i, result.time = number, now
            result.thresholds = (result.step and result.step.thresholds) or self.thresholds
            if result.thresholds and result.active:
                result.levels = result.thresholds.reached(result.n_failed, result.n)
        if self.contract.quality and isinstance(data, Distributed):
            self.quality_report = data.quality(self.contract.quality)
        elif self.contract.quality:
            needs = self._quality_needs()
            names = [name for name in data.names if needs is None or name in needs]
            # If none of its columns is there, the frame must still show that the table has others.
            frame = data.frame(names or data.names[:1])
            source = getattr(data, "table", None)
            self.quality_report = evaluate_quality(self.contract.quality, frame, source=source)
        self.seconds = perf_counter() - started
        self._act(data)
        return self

    def _quality_needs(self) -> list[str] | None:
        needs = [rule.columns for rule in self.contract.quality]
        return None if None in needs else [name for names in needs for name in names or ()]

    def _prepared(self) -> tuple[Data, list[StepResult]]:
        contract, data = self.contract, self._source
        if not isinstance(data, Data):
            self.file = column_steps.load(contract, data, self._read_options)
            return column_steps.typed(contract, self.file)
        if isinstance(data, Distributed):
            return data.with_columns(contract)
        if contract.columns or contract.quality:
            # A query is best asked once for all that will be needed.
            steps, quality = columns_needed(contract.all_steps()), self._quality_needs()
            own = [name for name in data.names if any(c.matches(name) for c in contract.columns)]
            data.load(None if steps is None or quality is None else steps + quality + own)
        return column_steps.apply(contract, data)

    def _act(self, data: Data) -> None:
        for result in self.steps:
            if actions := (result.step and result.step.actions) or self.actions:
                actions.fire([level for level in LEVELS if result.levels[level]], result.metadata)
        if self.final_actions:
            self.final_actions.fire(reports.summary(self, data))

    def _executed(self) -> Data:
        return self._data or self.interrogate()._executed()

    # Verdicts

    def all_passed(self) -> bool:
        """Whether no step failed or went unevaluated, and no quality rule failed as an error."""
        if self._data is None and (self.contract.quality or self.contract.columns):
            return False
        quality_holds = self.quality_report is None or self.quality_report.success
        return quality_holds and all(result.passed is not False for result in self.steps)

    def above_threshold(self, level: str = "warning", i: Selection = None) -> bool:
        return bool(self._above(level, i))

    def assert_passing(self) -> None:
        self._executed()
        if not self.all_passed():
            failures = [result.failure_text for result in self.steps if result.passed is False]
            outcomes = self.quality_report.outcomes if self.quality_report else []
            failures += [f"Quality rule {each.name!r} failed." for each in outcomes if each.blocks]
            raise AssertionError("\n".join([f"{self.label} failed:", *failures]))

    def assert_below_threshold(
        self, level: str = "warning", i: Selection = None, message: str | None = None
    ) -> None:
        self._executed()
        if above := self._above(level, i):
            heading = f"These steps reached the {level} threshold:"
            raise AssertionError(message or "\n".join([heading, *(r.failure_text for r in above)]))

    def _above(self, level: str, i: Selection) -> list[StepResult]:
        level = level.lower() if isinstance(level, str) else level
        require_choice("level", level, LEVELS)
        return [result for result in self._selected(i) if result.levels[level]]

    # Values by step. `i` picks steps; with one number, `scalar` gives the value alone.

    def n(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(attrgetter("n"), i, scalar)

    def n_passed(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(attrgetter("n_passed"), i, scalar)

    def n_failed(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(attrgetter("n_failed"), i, scalar)

    def f_passed(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(attrgetter("f_passed"), i, scalar)

    def f_failed(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(attrgetter("f_failed"), i, scalar)

    def warning(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(lambda result: result.levels["warning"], i, scalar)

    def error(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(lambda result: result.levels["error"], i, scalar)

    def critical(self, i: Selection = None, scalar: bool = False) -> Any:
        return self._by_step(lambda result: result.levels["critical"], i, scalar)

    def _by_step(self, value: Callable[[StepResult], Any], i: Selection, scalar: bool) -> Any:
        values = {result.i: value(result) for result in self._selected(i)}
        return values[i] if scalar and isinstance(i, int) else values

    def _selected(self, i: Selection) -> list[StepResult]:
        steps = self.steps
        if i is None:
            return steps
        numbers = list(i) if isinstance(i, Iterable) else [i]
        for number in numbers:
            if number not in range(1, len(steps) + 1):
                raise ValueError(f"There is no step {number!r}. Steps go from 1 to {len(steps)}.")
        return [steps[number - 1] for number in numbers]

    # Rows

    def get_data_extracts(self, i: Selection = None, frame: bool = False) -> Any:
        """Each step's first 500 failing rows, after a `_row_num_` column. None for table checks."""
        self._executed()
        return self._by_step(lambda result: result.extract(EXTRACTED_ROWS), i, frame)

    def get_sundered_data(self, type: str = "pass") -> Any:
        """The rows that pass every row check, or with `"fail"` the rest.

        No row passes a check that was not evaluated, or whose failing rows cannot be told apart.
        """
        require_choice("type", type, ("pass", "fail"))
        data = self._executed()
        failed = [r for r in self.steps if r.per_row and r.passed is False]
        failed = [result for result in failed if result.method != column_steps.READ]
        if isinstance(data, Distributed):
            return data.sundered(failed, failing=type == "fail")
        failing = filled_with(False, data.height)
        for result in failed:
            origins = result.origins() if result.evaluated else None
            if origins is None:
                failing = filled_with(True, data.height)
                break
            failing.scatter(origins, True)
        return data.rows((failing if type == "fail" else ~failing).arg_true())

    # Reports. None holds a cell's value, unless `segment_values` asks for those of segments.

    def to_frame(self, *, segment_values: bool = False) -> pl.DataFrame:
        """One row for each step."""
        return reports.as_frame(self, segment_values)

    def get_json_report(
        self,
        use_fields: Sequence[str] | None = None,
        exclude_fields: Sequence[str] | None = None,
        *,
        segment_values: bool = False,
    ) -> str:
        """A JSON array with one object for each step."""
        return reports.as_json(self, use_fields, exclude_fields, segment_values)

    def get_html_report(self, *, segment_values: bool = False) -> str:
        return reports.as_html(self, segment_values)

    def _repr_html_(self) -> str:
        return self.get_html_report()

    def __repr__(self) -> str:
        return f"<Validation {self.label!r}: {reports.verdict(self)}, {len(self.steps)} steps>"

"""Row checks: each part gives its counts, once it knows which rows fail for others' sake."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from time import perf_counter
from typing import Any, NamedTuple, NoReturn

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from phaser.contracts.checks import Check, OrderCheck, RowCheck
from phaser.contracts.data import Data, PolarsData
from phaser.contracts.evaluate import evaluate
from phaser.contracts.results import StepResult
from phaser.contracts.segments import Segment, Segmenting
from phaser.contracts.step import Step
from phaser.errors import PhaserError
from phaser.spark.contracts.across_rows import AT, TO, out_of_order, repeated, with_addresses
from phaser.spark.contracts.results import PartData, SparkStepResult, shippable
from phaser.spark.export import to_spark
from phaser.spark.keys import letters_of
from phaser.spark.part import Part
from phaser.spark.table import SparkTable
from phaser.spark.tasks import portable, rebuilt
from phaser.steps.builtin.shared import is_by_row
from phaser.table.values import filled_with, series_of


@dataclass(kw_only=True, eq=False)
class _Found(RowCheck):
    """Stands in for a check whose failing rows Spark has found. They may fail `also`."""

    unit: int
    also: RowCheck | None = None

    def failing(self, data: Data) -> pl.Series:
        assert isinstance(data, PartData)
        received = data.part.received
        mask = filled_with(False, data.height)
        if received.height:
            mask.scatter(received.filter(unit=self.unit)["at"].sort(), True)
        return mask | self.also.failing(data) if self.also else mask


class _Count(NamedTuple):
    segment: Segment | None
    n: int | None
    n_failed: int | None
    reason: str | None
    error: Any


class Units(NamedTuple):
    """Each check under each way of segmenting it, as a step that any part can judge."""

    names: Sequence[str]
    steps: list[Step]
    # The checks as users gave them, which describe the failures.
    described: list[RowCheck]

    def judge(self, part: Part, only: int | None = None) -> list[list[StepResult]]:
        wanted = range(len(self.steps)) if only is None else [only]
        found: list[list[StepResult]] = [[] for _ in wanted]
        for result in evaluate([self.steps[unit] for unit in wanted], PartData(part, self.names)):
            result.check = self.described[wanted[result.i_o - 1]]
            found[result.i_o - 1].append(result)
        return found

    def counts(self, part: Part) -> list[list[_Count]]:
        return [
            [
                _Count(r.segment, r.n, r.n_failed, r.reason, r.error and portable(r.error))
                for r in own
            ]
            for own in self.judge(part)
        ]

    def locate(self, unit: int, segment: str, part: Part) -> tuple[PartData, pl.Series]:
        own = [r.positions() for r in self.judge(part, unit)[0] if repr(r.segment) == segment]
        return PartData(part, self.names), pl.concat([pl.Series(dtype=pl.UInt32), *own])


class Judging:
    def __init__(self, table: SparkTable, names: Sequence[str], spark_functions: bool) -> None:
        """With `spark_functions`, users' functions are written for a Spark frame."""
        self.table = table
        self.units = Units(names, [], [])
        self._spark_functions = spark_functions
        self._blank = PartData(table.blank(), names)
        self._failing: list[DataFrame] = []
        self.letters: Any = None

    def run(self, results: Sequence[StepResult]) -> list[list[StepResult]]:
        started = perf_counter()
        segmentings = [[*(r.step.segments if r.step else ())] or [None] for r in results]
        units = [
            [self._add(result, segmenting) for segmenting in own]
            for result, own in zip(results, segmentings, strict=True)
        ]
        if self._failing and (letters := letters_of(reduce(DataFrame.union, self._failing))):
            self.letters, self.table = letters, self.table.receiving(letters)
        by_part = list(self.table.ask(self.units.counts).values())
        seconds = (perf_counter() - started) / len(results)
        return [
            [
                self._result(result, unit, counts, seconds)
                for unit in own
                for counts in _by_segment(self.units.steps[unit], [part[unit] for part in by_part])
            ]
            for result, own in zip(results, units, strict=True)
        ]

    def _add(self, result: StepResult, segmenting: Segmenting | None) -> int:
        assert isinstance(result.check, RowCheck)
        unit = len(self.units.steps)
        step = object.__new__(Step)
        vars(step).update(vars(result.step), pre=None, active=True)
        step.segments = [segmenting] if segmenting else []
        step.checks = [self._by_row(result, unit, [segmenting.column] if segmenting else [])]
        self.units.steps.append(step)
        self.units.described.append(shippable(result.check))
        return unit

    def _by_row(self, result: StepResult, unit: int, segment: list[str]) -> Check:
        check: Any = result.check
        if check.independent:
            return result.check
        if hasattr(check, "expressions"):
            return self._expressions(result, unit)
        try:
            verdict = check.failing(self._blank)
            self._blank.frame(segment)
            self._blank.frame().select(verdict)
        except Exception:
            # Each part will find the same fault with its columns, and say what it is.
            return result.check
        if isinstance(check, OrderCheck):
            return self._found(unit, out_of_order(self.table, check, segment))
        if result.method == "rows_distinct":
            names = [*(check.needs or self.units.names), *segment]
            return self._found(unit, repeated(self.table, names))
        if isinstance(verdict, pl.Expr):
            self._require_by_row(result, verdict)
        return result.check

    def _found(self, unit: int, rows: DataFrame, also: RowCheck | None = None) -> _Found:
        self._failing.append(rows.withColumn("unit", F.lit(unit)))
        return _Found(expected="", unit=unit, also=also)

    def _expressions(self, result: StepResult, unit: int) -> Check:
        check: Any = result.check
        names, frame = self.units.names, None
        if self._spark_functions and any(map(callable, check.expressions)):
            frame = to_spark(with_addresses(self.table, names), [*names, TO, AT])
        expressions: list[Any] = []
        failing = []
        for given in check.expressions:
            try:
                made = (
                    given
                    if not callable(given)
                    else given(frame.drop(TO, AT) if frame else _NoRows(result))
                )
                if isinstance(made, Column) and frame:
                    failing.append(_not_true(frame, made))
                    continue
            except PhaserError:
                raise
            except Exception as error:
                return replace(check, expressions=[partial(_raise, portable(error))])  # type: ignore[no-any-return]
            self._require_by_row(result, made)
            expressions.append(made)
        own: RowCheck = replace(check, expressions=expressions)
        return self._found(unit, reduce(DataFrame.union, failing), own) if failing else own

    def _require_by_row(self, result: StepResult, expression: object) -> None:
        if not isinstance(expression, pl.Expr):
            raise refusal(result, "it gives neither a Polars expression nor a Spark column")
        known = set(expression.meta.root_names()) <= set(self.units.names)
        if known and not is_by_row(expression, self._blank.frame().schema):
            raise refusal(result, "its expression looks at other rows than its own")

    def _result(
        self, planned: StepResult, unit: int, counts: Sequence[_Count], seconds: float
    ) -> StepResult:
        locate = partial(self.units.locate, unit, repr(counts[0].segment))
        result = SparkStepResult(**vars(planned), table=self.table, locate=locate)
        result.segment, result.seconds = counts[0].segment, seconds
        result.n = None if counts[0].n is None else sum(each.n or 0 for each in counts)
        if lost := next((each for each in counts if each.n_failed is None), None):
            result.reason, result.error = lost.reason, lost.error and rebuilt(lost.error)
        else:
            result.n_failed = sum(each.n_failed or 0 for each in counts)
        return result


def _by_segment(step: Step, by_part: Sequence[Sequence[_Count]]) -> list[list[_Count]]:
    """The counts of each segment, in the order that one table would have given them."""
    groups: dict[str, list[_Count]] = {}
    for count in (count for counts in by_part for count in counts):
        groups.setdefault(repr(count.segment), []).append(count)
    found = list(groups.values())
    values = [counts[0].segment.value for counts in found if counts[0].segment]
    if len(values) < max(len(found), 2) or step.segments[0].values:
        return found
    distinct = PolarsData(series_of(step.segments[0].column, values).to_frame())
    return [
        [count for index in at for count in found[index]]
        for _, at in step.segments[0].split(distinct)
    ]


def _not_true(frame: DataFrame, verdict: Column) -> DataFrame:
    judged = frame.select(F.col(TO).alias("to"), F.col(AT).alias("at"), verdict.alias("verdict"))
    if (kind := judged.dtypes[-1][1]) != "boolean":
        raise TypeError(f"The expression gives {kind}, not booleans.")
    return judged.where("verdict IS NOT TRUE").drop("verdict")


def _raise(makings: Any, _: object) -> NoReturn:
    raise rebuilt(makings)


def refusal(result: StepResult, why: str) -> PhaserError:
    return PhaserError(
        f"Step {result.i_o} ({result.method}) of the contract cannot run on Spark: {why}. Add "
        "what it needs as a column beforehand, and check that column."
    )


class _NoRows:
    """Given to a function written for Polars, which is fine if it only makes an expression."""

    def __init__(self, result: StepResult) -> None:
        self.__result = result

    def __refuse(self, *_: object) -> NoReturn:
        raise refusal(self.__result, "its function needs the whole table")

    __getattr__: Callable[..., Any] = __refuse
    __getitem__ = __len__ = __iter__ = __refuse

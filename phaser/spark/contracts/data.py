"""Tables on the executors, as the data that a validation judges."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import polars as pl
from pyspark.sql import DataFrame

from phaser.contracts import Contract
from phaser.contracts.checks import Check, RowCheck
from phaser.contracts.data import Data, TableData
from phaser.contracts.data.distributed import Distributed
from phaser.contracts.evaluate import judge
from phaser.contracts.results import StepResult
from phaser.errors import PhaserError
from phaser.quality import QualityReport, QualityRule
from phaser.spark.contracts.columns import apply_columns
from phaser.spark.contracts.judging import Judging
from phaser.spark.contracts.quality import Measuring
from phaser.spark.contracts.results import SparkStepResult
from phaser.spark.export import to_spark
from phaser.spark.part import Part
from phaser.spark.reading.frames import schema_of, table_of
from phaser.spark.table import SparkTable
from phaser.spark.tasks import require_classic
from phaser.table.values import filled_with, nulls


class SparkData(Distributed):
    """Its `table` has native types wherever they fit, and may have more columns than `names`."""

    spark_functions = True
    judging: Judging | None = None

    def __init__(self, table: SparkTable, names: Iterable[str]) -> None:
        super().__init__(names)
        self.table = table

    @property
    def height(self) -> int:
        return self.table.height

    def dtype(self, name: str) -> pl.DataType:
        self.require(name)
        return self.table.schema[name]

    def for_functions(self) -> Any:
        return to_spark(self.table, self.names)

    def with_columns(self, contract: Contract) -> tuple[Data, list[StepResult]]:
        if not contract.columns:
            return self, []
        table, names, results = apply_columns(self.table, self.names, contract)
        return _Revised(table, names, self), results

    def judged(self, results: Sequence[StepResult]) -> list[list[StepResult]]:
        by_row = [result for result in results if isinstance(result.check, RowCheck)]
        found = {}
        if by_row:
            self.judging = Judging(self.table, self.names, self.spark_functions)
            found = dict(zip(by_row, self.judging.run(by_row), strict=True))
        for result in results:
            if result not in found:
                judge([result], _Summary(self, result.check))
        return [found.get(result, [result]) for result in results]

    def quality(self, rules: Sequence[QualityRule], report: Any = None) -> QualityReport:
        return Measuring(self.table, self.names, rules).report(report or QualityReport("contract"))

    def sundered(self, failed: Sequence[StepResult], failing: bool) -> DataFrame:
        if any(result.trace and result.evaluated for result in failed):
            raise PhaserError(
                "On Spark, rows that failed after a pre function cannot be traced back. Apply the "
                "function first, and validate what it returns."
            )
        all_fail = not all(result.evaluated for result in failed)
        finders = [r.locate for r in failed if isinstance(r, SparkStepResult) and not all_fail]

        def rows(part: Part) -> Part:
            mask = filled_with(all_fail, part.frame.height)
            for locate in filter(None, finders):
                mask.scatter(locate(part)[1], True)
            return part.taking((mask if failing else ~mask).arg_true())

        return to_spark(self.judging.table if self.judging else self.table, self.names, rows)


class FrameData(SparkData):
    """A Spark DataFrame. It is worked out once, when its rows are first needed."""

    def __init__(self, frame: DataFrame) -> None:
        require_classic(frame.sparkSession)
        Distributed.__init__(self, frame.columns)
        self._frame = frame

    @cached_property
    def table(self) -> SparkTable:  # type: ignore[override]
        return table_of(self._frame)

    @cached_property
    def height(self) -> int:
        return self.table.height if "table" in vars(self) else self._frame.count()

    @cached_property
    def _schema(self) -> dict[str, pl.DataType]:
        return schema_of(self._frame)

    def dtype(self, name: str) -> pl.DataType:
        self.require(name)
        return self._schema[name]

    def own_type(self, name: str) -> str | None:
        return dict(self._frame.dtypes)[name]

    def for_functions(self) -> Any:
        return self._frame


class _Revised(SparkData):
    def __init__(self, table: SparkTable, names: Iterable[str], base: SparkData) -> None:
        super().__init__(table, names)
        self._base = base

    def own_type(self, name: str) -> str | None:
        kept = name in self._base.names and self._base.dtype(name) == self.dtype(name)
        return self._base.own_type(name) if kept else None


class PhaseData(SparkData):
    """A phase's table, as `TableData` would show it."""

    loose = True
    spark_functions = False

    def __init__(self, table: SparkTable, names: Iterable[str], empty_is_null: bool) -> None:
        def shown(part: Part) -> Part:
            data = TableData(part.table(), empty_is_null)
            return part.with_columns(list(map(data.cells, data.names)))

        view = table.changed(shown)
        super().__init__(view.natively(), names)


class _Summary(Data):
    """For a check of the whole table. A column is only what such a check may ask of it."""

    def __init__(self, data: SparkData, check: Check) -> None:
        super().__init__(data.names)
        self.loose = data.loose
        self._data, self._counts_nulls = data, bool(check.needs)

    @property
    def height(self) -> int:
        return self._data.height

    def dtype(self, name: str) -> pl.DataType:
        return self._data.dtype(name)

    def own_type(self, name: str) -> str | None:
        return self._data.own_type(name)

    def column(self, name: str) -> pl.Series:
        self.require(name)
        ask = self._data.table.ask
        if self._counts_nulls:
            return nulls(name, sum(ask(lambda part: part.frame[name].null_count()).values()))
        return pl.concat(list(ask(lambda part: _extremes(part.frame[name].alias(""))).values()))


def _extremes(values: pl.Series) -> pl.Series:
    """The values that would be the first not to fit a narrower type."""
    values = values.filter(values.is_not_null())
    if values.is_empty() or not values.dtype.is_numeric():
        return values.head(1)
    places = values.cast(pl.String).str.strip_chars_end("0").str.extract(r"\.(.*)").str.len_bytes()
    return values.gather([values.arg_min() or 0, values.arg_max() or 0, places.arg_max() or 0])

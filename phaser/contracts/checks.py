"""What a step compiles to: rules, tied to the columns that they judge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import polars as pl

from phaser.contracts.data import Data, Unevaluable
from phaser.contracts.dtypes import NUMBER, TEXT, family_of, type_name
from phaser.contracts.operands import ColumnReference, fitted
from phaser.rules import Rule, Unsuitable
from phaser.rules.base import by_type
from phaser.rules.bounds import Neighbour
from phaser.rules.keys import sort_order
from phaser.table import col
from phaser.table.values import filled_with


@dataclass(kw_only=True, eq=False)
class Check:
    """One expanded step, as reports describe it."""

    # Follows the word "expected".
    expected: str
    column: str | list[str] | None = None
    values: Any = None
    inclusive: tuple[bool, bool] | None = None
    na_pass: bool | None = None

    @property
    def named(self) -> list[str] | None:
        return [self.column] if isinstance(self.column, str) else self.column

    @property
    def needs(self) -> list[str] | None:
        """The columns whose values it reads. None means all."""
        return self.named

    @property
    def mentions(self) -> Sequence[str]:
        return self.needs or ()


@dataclass(kw_only=True, eq=False)
class TableCheck(Check):
    """One test unit for the whole table."""

    # What is wrong, in sentences that hold no cell value. Nothing if the table passes.
    problem: Callable[[Data], str | None]
    reads_values: bool = False
    listed: Sequence[str] = ()

    @property
    def mentions(self) -> Sequence[str]:
        return self.named or self.listed

    @property
    def needs(self) -> list[str] | None:
        return self.named if self.reads_values else []


@dataclass(kw_only=True, eq=False)
class RowCheck(Check):
    """One test unit for each row."""

    # A row's verdict does not depend on other rows, so segments can share one evaluation.
    independent: bool = True
    # `failing` does the work itself, on one core, and calls no user's function.
    serial: ClassVar[bool] = False

    def failing(self, data: Data) -> pl.Expr | pl.Series:
        """True for bad rows, and never null. Expressions of all checks run in one pass."""
        raise NotImplementedError

    def extracted(self, data: Data, at: pl.Series) -> tuple[pl.Series, list[str] | None]:
        """The failing rows in the order of an extract, and its columns if not all."""
        return at, None

    def blamed(self, data: Data, at: pl.Series) -> pl.Series | None:
        """For each failing row, the column at fault, if that differs from row to row."""
        return None


@dataclass(kw_only=True, eq=False)
class CellCheck(RowCheck):
    """A rule on one column's values."""

    column: str
    # Given `operands` as they read against the column's type, makes the rule.
    rule: Callable[..., Rule]
    operands: Sequence[Any] = ()
    # The families of type that it can judge. None means any.
    families: Sequence[str] | None = None
    # The verdict on missing values. None leaves it to the rule.
    missing_passes: bool | None = None
    nan_is_missing: bool = False
    _compiled: dict[tuple[pl.DataType, ...], pl.Expr] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        others = [each.name for each in self.operands if isinstance(each, ColumnReference)]
        self._compared = [self.column, *others]

    @property
    def needs(self) -> list[str]:
        return self._compared

    def failing(self, data: Data) -> pl.Expr | pl.Series:
        dtypes = tuple(data.column(name).dtype for name in self._compared)
        if len(dtypes) == 1 and dtypes[0] == pl.Object:
            return self._failing_by_type(data.column(self.column))
        if dtypes not in self._compiled:
            try:
                self._compiled[dtypes] = ~self._passes(
                    dict(zip(self._compared, dtypes, strict=True))
                )
            except Unsuitable as error:
                raise self._unsuitable(str(error), dtypes[0]) from None
        return self._compiled[dtypes]

    def _passes(self, dtypes: dict[str, pl.DataType]) -> pl.Expr:
        value, dtype = col(self.column), dtypes[self.column]
        if dtype in (pl.Categorical, pl.Enum):
            value, dtype = value.cast(pl.String), pl.String()
        if self.missing_passes is None:
            return self.rule().passes(value, dtype)
        missing = pl.any_horizontal(self._missing(*pair) for pair in dtypes.items())
        if pl.Null in dtypes.values():
            return missing & self.missing_passes
        if self.families is not None and family_of(dtype) not in self.families:
            *others, last = self.families
            judged = f"{', '.join(others)} or {last}" if others else last
            raise Unsuitable(f"it is {type_name(dtype)}, and this step judges {judged}")
        rule = self.rule(*(self._fitted(each, dtype, dtypes) for each in self.operands))
        passes = rule.passes_as_read(value, dtype)
        return (missing | passes if self.missing_passes else ~missing & passes).fill_null(False)

    def _missing(self, name: str, dtype: pl.DataType) -> pl.Expr:
        if self.nan_is_missing and dtype.is_float():
            return col(name).is_nan().fill_null(True)
        return col(name).is_null()

    def _fitted(self, operand: Any, dtype: pl.DataType, dtypes: dict[str, pl.DataType]) -> Any:
        if not isinstance(operand, ColumnReference):
            return fitted(operand, dtype)
        other = dtypes[operand.name]
        if family_of(other) != family_of(dtype):
            raise Unsuitable(
                f"{type_name(dtype)} cannot be compared with {operand}, which is {type_name(other)}"
            )
        return Neighbour(operand.name, other)

    def _failing_by_type(self, values: pl.Series) -> pl.Series:
        """Among mixed values, those of a type that the rule cannot judge fail."""
        failing = filled_with(True, len(values))
        judged = self.missing_passes is None
        for at, alike in by_type(values.to_list(), lambda cell: cell is None):
            frame = alike.to_frame(self.column)
            try:
                passes = self._passes({self.column: alike.dtype})
            except Unsuitable:
                continue
            judged |= alike.dtype != pl.Null
            failing.scatter(at, frame.select(~passes).to_series())
        if not judged:
            raise self._unsuitable("none of its values has a type that suits", values.dtype)
        return failing

    def _unsuitable(self, why: str, dtype: pl.DataType) -> Unevaluable:
        wants_more = family_of(dtype) == TEXT and NUMBER in (self.families or ())
        advice = " Cast it first, or declare it in the contract's columns." if wants_more else ""
        return Unevaluable(f"the column {self.column!r} does not suit: {why}.{advice}")


@dataclass(kw_only=True, eq=False)
class OrderCheck(CellCheck):
    """A rule on one column's values as a sequence."""

    order_by: Sequence[str] = ()
    independent: bool = False

    @property
    def needs(self) -> list[str]:
        return list(dict.fromkeys([self.column, *self.order_by]))

    def failing(self, data: Data) -> pl.Expr | pl.Series:
        frame = data.frame(self.needs)
        if pl.Object in frame.dtypes:
            raise self._unsuitable("values of mixed types have no order", pl.Object())
        failing = super().failing(data)
        if not self.order_by:
            return failing
        order = sort_order(map(frame.get_column, self.order_by))
        return frame[order].select(failing).to_series().gather(order.arg_sort())

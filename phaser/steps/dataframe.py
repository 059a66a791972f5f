"""Steps over a pandas or Polars frame."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from operator import is_
from typing import Annotated, Any, get_args, get_origin

import polars as pl

from phaser.steps.base import Decorator, WholeTableStep
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Table
from phaser.table.convert import frame_of
from phaser.table.native import native
from phaser.table.pandas_frames import column_from_pandas, flattened, is_pandas, to_pandas
from phaser.table.records import records_of, written_back
from phaser.table.text import as_text
from phaser.table.values import nulls, take


class DataFrameStep(WholeTableStep):
    """Make a step of a function that takes a frame and returns one.

    The frame is pandas', or Polars' if the parameter is annotated so.
    """

    kind = "dataframe"
    bundle_cells = 4_000_000

    def __init__(
        self, function: Callable[..., Any], *, pass_row_nums: bool = True, **options: Any
    ) -> None:
        super().__init__(function, **options)
        self.pass_row_nums = pass_row_nums

    def __call__(self, data: Any, *args: Any, **kwargs: Any) -> Any:
        """Given a list of dicts, as in a unit test, this returns one too."""
        if not isinstance(data, list):
            return super().__call__(data, *args, **kwargs)
        call = super().__call__
        frame = Table.of(frame_of(data)).frame()
        return records_of(self._through(frame, lambda given: call(given, *args, **kwargs)))

    def transform(self, table: Table, ledger: Ledger) -> Table:
        before = table.tightened().frame()
        after = self._through(before, self.bound(ledger.context))
        numbers = _claimed_numbers(after, table) if self.pass_row_nums else None
        if numbers is None:
            # A bundle of one-row groups looks unchanged by grouping, where others would not.
            same_rows = not (self.partition_by and self.pass_row_nums) and _same_rows(before, after)
            numbers = (
                table.numbers if same_rows else nulls(PHASER_ROW_NUM, after.height, ROW_NUM_TYPE)
            )
        columns = [column for column in after if column.name != PHASER_ROW_NUM]
        result = table.with_frame(pl.DataFrame([*columns, numbers]))
        return replace(result, open_headers=table.open_headers and not result.height)

    def _through(self, frame: pl.DataFrame, call: Callable[[Any], Any]) -> pl.DataFrame:
        """Call the function on `frame`. Columns that it leaves alone come back as they were."""
        *columns, numbers = frame.get_columns()
        columns += [numbers.cast(pl.Int64)] if self.pass_row_nums else []
        frame_type = _annotated_type(self.function)
        if frame_type is None:
            given: Any = to_pandas(pl.DataFrame(columns))
            result = call(given.copy(deep=False))
        else:
            given = pl.DataFrame([native(column) for column in columns])
            result = call(given.lazy() if frame_type is pl.LazyFrame else given.clone())
        if isinstance(result, pl.LazyFrame | pl.DataFrame):
            result = frame_of(result)
        elif is_pandas(result):
            result = _without_false_numbers(flattened(result), result.index.names, frame)
        else:
            raise self.wrong_result(result, "a DataFrame (for a Series, call .reset_index())")
        # Objects change form on the way, so they are compared with the rows that they came from.
        if pl.Object in frame.dtypes and (at := _positions(result, numbers)) is not None:
            columns = [take(column, at) for column in columns]
            given = given[at] if frame_type else given.iloc[at.to_numpy()]
        old = {column.name: column for column in columns}
        if isinstance(result, pl.DataFrame):
            new = [old[c.name] if frame_type and _unconverted(c, given, old) else c for c in result]
            return pl.DataFrame(new)
        return pl.DataFrame(
            [
                _from_pandas(name, cells, None if frame_type else given.get(name), old.get(name))
                for name, cells in result.items()
            ]
        )


def _without_false_numbers(result: Any, keys: list[Any], before: pl.DataFrame) -> Any:
    """A group's count or sum can pass for a row number, but not of a row with the group's key."""
    keys = [key for key in keys if key in before.columns and key in result.columns]
    if keys and (at := _positions(result, before.get_column(PHASER_ROW_NUM))) is not None:
        for key in keys:
            now = as_text(native(column_from_pandas("", result[key])))
            if not now.equals(as_text(native(take(before.get_column(key), at)))):
                return result.drop(columns=PHASER_ROW_NUM)
    return result


def _positions(result: Any, numbers: pl.Series) -> pl.Series | None:
    """Where each row of `result` stood, if the step has only moved, repeated or left out rows."""
    if PHASER_ROW_NUM not in result.columns:
        return None
    claimed = result[PHASER_ROW_NUM]
    claimed = column_from_pandas("", claimed) if is_pandas(result) else claimed
    if claimed.dtype != pl.Int64 or claimed.is_empty() or claimed.equals(numbers):
        return None
    places = pl.int_range(len(numbers), dtype=ROW_NUM_TYPE, eager=True)
    at = claimed.replace_strict(numbers, places, default=None, return_dtype=ROW_NUM_TYPE)
    return None if at.has_nulls() else at


def _unconverted(column: pl.Series, given: pl.DataFrame, old: dict[str, pl.Series]) -> bool:
    """Whether this is just the native form of a column of objects."""
    if column.name not in old or old[column.name].dtype != pl.Object or column.dtype == pl.Object:
        return False
    return column.equals(given.get_column(column.name), check_dtypes=True)


def _from_pandas(name: str, cells: Any, given: Any, old: pl.Series | None) -> pl.Series:
    """The column for `cells`, which the step was handed as `given` and which was `old` before."""
    if old is None:
        return column_from_pandas(name, cells)
    if given is not None and cells.dtype == given.dtype and len(cells) == len(given):
        if cells.dtype != object:
            if cells.array.equals(given.array):
                return old
        elif all(map(is_, values := cells.tolist(), given)):
            # The same objects, though lists and dicts among them may have been edited.
            return written_back(name, values, values, old)
    return _typed_like(column_from_pandas(name, cells), old)


def _typed_like(column: pl.Series, old: pl.Series) -> pl.Series:
    """Undo what passing through pandas does to a column's type, where no value changes."""
    if column.dtype == old.dtype:
        return column
    if column.dtype == pl.Null:
        return nulls(column.name, len(column), old.dtype)
    if old.dtype.is_nested() and (nested := native(column)).dtype == old.dtype:
        return nested
    return column


def _claimed_numbers(frame: pl.DataFrame, table: Table) -> pl.Series | None:
    """The row numbers that came back, with null for new rows and for second copies."""
    if PHASER_ROW_NUM not in frame.columns:
        return None
    if not (claimed := native(frame.get_column(PHASER_ROW_NUM))).dtype.is_numeric():
        return None
    numbers = claimed.cast(ROW_NUM_TYPE, strict=False)
    if numbers.equals(table.numbers):
        return numbers
    # Sums and means of row numbers, as grouping leaves, are not row numbers.
    known = numbers.is_in(table.numbers.implode()) & (numbers == claimed)
    if not (known.fill_null(False) | claimed.is_null()).all():
        return None
    return numbers.set(~numbers.is_first_distinct(), None)


def _same_rows(before: pl.DataFrame, after: pl.DataFrame) -> bool:
    """Without numbers to go by: whether unchanged columns show each row is still in its place."""
    shared = [name for name in before.columns[:-1] if name in after.columns]
    if before.height != after.height or not shared:
        return False
    pairs = [(as_text(before.get_column(name)), as_text(after.get_column(name))) for name in shared]
    unchanged = [old.alias(str(index)) for index, (old, new) in enumerate(pairs) if old.equals(new)]
    if len(unchanged) == len(shared):
        return True
    return bool(unchanged) and not pl.DataFrame(unchanged).is_duplicated().any()


def _annotated_type(function: Callable[..., Any]) -> type | None:
    """`pl.DataFrame` or `pl.LazyFrame`, if the first parameter asks for one."""
    hint = next(iter(inspect.signature(function).parameters.values())).annotation
    if isinstance(hint, str):
        path = re.sub(r"^(?:\w+\.)?Annotated\[", "", hint.strip("'\"")).split(",")[0].split(".")
        hint = getattr(inspect.unwrap(function), "__globals__", {}).get(path[0])
        # Imported only for type checking, or inside a function.
        hint = pl if hint is None and path[0] in ("pl", "polars") else hint
        for part in path[1:]:
            hint = getattr(hint, part, None)
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    return hint if hint in (pl.DataFrame, pl.LazyFrame) else None


dataframe_step = Decorator(DataFrameStep)

"""One column applied to one table: cast, fix, check."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import polars as pl

from phaser.columns.base import CAST, READING, Column, Reading
from phaser.columns.survey import Survey
from phaser.errors import DataException, PhaserError, TableError, describe, is_fault
from phaser.policy import ON_ERROR_STOP_NOW, policy_for
from phaser.rules import failures
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.records import cells_of, written_back
from phaser.table.text import as_text, text_of
from phaser.table.values import (
    filled_with,
    is_missing,
    missing_cells,
    overlay,
    series_of,
    split_like,
    unify,
)

# `at` is a position in the table, which after a sort is not a row number.
PROBLEMS = pl.Schema(
    {
        "at": pl.UInt32,
        "value": pl.String,
        "code": pl.String,
        "remark": pl.String,
        "policy": pl.String,
    }
)


@dataclass
class _Part:
    """The column's cells in one chunk."""

    start: int
    given: pl.Series
    values: pl.Series
    # Cells that need no more work: they failed, or their row has.
    done: pl.Series


class ColumnRun:
    """Each stage sees every chunk before the next starts, so hooks cannot tell the chunk size."""

    def __init__(self, column: Column, table: Table, policy: str) -> None:
        self.column = column
        self.policy = column.on_error or policy
        self.problems: list[pl.DataFrame] = []
        self._casts = column.overrides("cast")
        self._fixes = column.overrides("fix_value") or bool(column.fix_value_fn)
        given = [chunk.get_column(column.name).alias("") for chunk in table.chunks]
        starts = accumulate(map(len, given), initial=0)
        self._parts = [
            _Part(start, cells, cells, filled_with(False, len(cells)))
            for start, cells in zip(starts, given, strict=False)
        ]
        numbers = [chunk.get_column(PHASER_ROW_NUM) for chunk in table.chunks]
        self.survey = Survey(column.name, given, numbers, table.origin, embedded=self._casts)
        self._reading = Reading(column, self.survey, column.rules())

    @property
    def has_hooks(self) -> bool:
        checks = map(self.column.overrides, ("check_value", "check_values"))
        return self._casts or self._fixes or any(checks)

    def changed(self) -> list[pl.Series] | None:
        """The column's new values, one series per chunk, unless they are the old ones."""
        if all(part.values is part.given for part in self._parts):
            return None
        return [part.values for part in self._parts]

    def run(self, failed_rows: pl.Series | None = None) -> None:
        """`failed_rows` marks the rows that hooks must not see."""
        column = self.column
        if self._casts:
            self._skip(failed_rows)
            self._call(column.cast, CAST)
        else:
            self._cast()
        if self._fixes:
            self._skip(failed_rows)
            self._call(column.fix_value, "fix_value")
        elif column.default is not None:
            self._fill()
        if column.overrides("check_value"):
            self._skip(failed_rows)
            self._call(column.check_value, "check_value")
        else:
            self._check()
        if column.overrides("check_values"):
            self._skip(failed_rows)
            self._check_together()

    def _cast(self) -> None:
        for part in self._parts:
            part.values, failed = self.column.cast_many(part.given, self.survey)
            if failed is not None:
                self._report(part, failed["at"], CAST, failed["remark"])
        self._unify(widen=True)

    def _fill(self) -> None:
        default = series_of("", [self.column.default])
        for part in self._parts:
            at = (missing_cells(part.values) & ~part.done).arg_true()
            patch = default.gather(filled_with(0, len(at)))
            part.values = overlay(part.values, at, patch, widen=True)
        self._unify(widen=True)

    def _check(self) -> None:
        rules = self._reading.rules
        for part in self._parts:
            for rule, broken in zip(rules, failures(rules, part.values), strict=True):
                if broken.any():
                    at = (broken & ~part.done).arg_true()
                    self._report(part, at, rule.kind, f"expected {rule.expected}")

    def _call(self, hook: Callable[[Any], Any], stage: str) -> None:
        """Call a hook on each cell, in row order, on the caller's thread."""
        column = self.column
        names_only = not column.overrides(stage) and all(
            isinstance(fixer, str) for fixer in column.fix_value_fn
        )
        if column.cache or names_only:
            hook = _cached(hook)
        token = READING.set(self._reading)
        try:
            for part in self._parts:
                self._call_on(part, hook, stage)
        finally:
            READING.reset(token)
            self._reading.judged = False
        self._unify()

    def _call_on(self, part: _Part, hook: Callable[[Any], Any], stage: str) -> None:
        given = cells_of(part.values)
        # A cell that was not cast becomes null; one that was not fixed stays as it is.
        results = [None] * len(given) if stage == CAST else given.copy()
        found = []
        for at in self._open_cells(part, given, judge=stage == "check_value"):
            try:
                results[at] = hook(given[at])
            except Exception as error:
                found.append(self._problem(error, stage, at, given[at]))
                if found[-1][-1] == ON_ERROR_STOP_NOW:
                    self._stop_at(part.start + at)
                    break
        if found:
            self._record(part, pl.DataFrame(found, schema=PROBLEMS, orient="row"))
        if stage != "check_value":
            part.values = written_back("", results, given, part.values)

    def _open_cells(self, part: _Part, cells: list[Any], judge: bool) -> Iterator[int]:
        """Positions still to be worked on. With `judge`, `super().check_value` gets its answer."""
        positions = (~part.done).arg_true().to_list()
        if not judge:
            yield from positions
            return
        reading = self._reading
        broken = {
            at: rule
            for rule, mask in reversed(
                list(zip(reading.rules, failures(reading.rules, part.values), strict=True))
            )
            for at in mask.arg_true().to_list()
        }
        reading.judged = True
        for at in positions:
            reading.cell, reading.broken = cells[at], broken.get(at)
            yield at

    def _problem(self, error: Exception, stage: str, at: int, cell: Any) -> tuple[Any, ...]:
        self._raise_unless_about_a_row(error, stage)
        code, remark = stage, describe(error)
        if isinstance(error, DataException) and error.remark:
            code, remark = error.code, error.remark
        return at, text_of(cell), code, text_of(remark), policy_for(error, self.policy)

    def _raise_unless_about_a_row(self, error: Exception, stage: str) -> None:
        if is_fault(error) or isinstance(error, TableError):
            error.add_note(f"In {stage} of column {self.column.name!r}.")
            raise error

    def _check_together(self) -> None:
        cells = [part.values.to_list() for part in self._parts]
        live = (
            cell
            for part, values in zip(self._parts, cells, strict=True)
            for cell, done in zip(values, part.done.to_list(), strict=True)
            if not done
        )
        firsts: dict[Any, Any] = {}
        for cell in live:
            firsts.setdefault(_key(cell), cell)
        distinct = [cell for cell in firsts.values() if not is_missing(cell)]
        bad = {_key(value): str(why) for value, why in self._bad_among(distinct).items()}
        for part, values in zip(self._parts, cells, strict=True) if bad else ():
            remarks = pl.Series([bad.get(_key(cell)) for cell in values], dtype=pl.String)
            at = (remarks.is_not_null() & ~part.done).arg_true()
            self._report(part, at, "check_values", remarks.gather(at))

    def _bad_among(self, distinct: list[Any]) -> Mapping[Any, str]:
        name = self.column.name
        try:
            bad = self.column.check_values(distinct) if distinct else None
        except Exception as error:
            self._raise_unless_about_a_row(error, "check_values")
            message = f"{name}: check_values could not check the column: {describe(error)}"
            raise TableError(message, code="check_values", column=name) from error
        if bad is not None and not isinstance(bad, Mapping):
            raise PhaserError(
                f"check_values of column {name!r} returned {type(bad).__name__}. "
                "Return a dict of each bad value and its message."
            )
        return bad or {}

    def _report(self, part: _Part, at: pl.Series, code: str, remark: str | pl.Series) -> None:
        if at.is_empty():
            return
        # The text as it stands in the file is easiest to find, unless a hook has changed it.
        rewritten = code != CAST and (self._casts or self._fixes)
        value = as_text((part.values if rewritten else part.given).gather(at))
        found = pl.DataFrame({"at": at, "value": value}).with_columns(
            code=pl.lit(code), remark=pl.lit(remark), policy=pl.lit(self.policy)
        )
        self._record(part, found)
        if self.policy == ON_ERROR_STOP_NOW:
            self._stop_at(part.start + int(at.min()))  # type: ignore[arg-type]

    def _record(self, part: _Part, found: pl.DataFrame) -> None:
        part.done = part.done.clone().scatter(found["at"].sort(), True)
        self.problems.append(found.with_columns(found["at"] + part.start))

    def _skip(self, rows: pl.Series | None) -> None:
        if rows is not None:
            masks = split_like(rows, [part.values for part in self._parts])
            for part, mask in zip(self._parts, masks, strict=True):
                part.done = part.done | mask

    def _stop_at(self, position: int) -> None:
        height = sum(len(part.values) for part in self._parts)
        self._skip(pl.int_range(height, eager=True) >= position)

    def _unify(self, widen: bool = False) -> None:
        unified = unify([part.values for part in self._parts], widen=widen)
        for part, values in zip(self._parts, unified, strict=True):
            part.values = values


def _key(value: Any) -> Any:
    """`value` as a dict key."""
    try:
        hash(value)
    except TypeError:
        return type(value), repr(value)
    return value


def _cached(hook: Callable[[Any], Any]) -> Callable[[Any], Any]:
    outcomes: dict[Any, tuple[Any, Exception | None]] = {}

    def call(value: Any) -> Any:
        # Equal values may still differ: 1 and True, or one instant in two zones.
        key = value if type(value) is str else (type(value), repr(value))
        if key not in outcomes:
            try:
                outcomes[key] = hook(value), None
            except Exception as error:
                outcomes[key] = None, error
                raise
        result, raised = outcomes[key]
        if raised:
            raise raised.with_traceback(None)
        return result

    return call

"""One column applied to one table: cast, fix, check."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

import polars as pl

from phaser.columns.base import CAST, READING, Column, Reading
from phaser.columns.survey import Survey
from phaser.errors import DataException, PhaserError, TableError, describe, is_fault
from phaser.events import event_type
from phaser.policy import ON_ERROR_STOP_NOW, policy_for
from phaser.raised import Places, place_of
from phaser.rules import failures
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.cells import Cells, loading, unify_cells
from phaser.table.chunk import Chunk
from phaser.table.records import cells_of, written_back
from phaser.table.table import counting
from phaser.table.text import as_text, text_of
from phaser.table.values import (
    filled_with,
    is_missing,
    missing_cells,
    overlay,
    series_of,
    split_like,
)

# `at` is a position in a chunk, not a row number.
PROBLEMS = pl.Schema(
    {
        "at": pl.UInt32,
        "value": pl.String,
        "code": pl.String,
        "remark": pl.String,
        "policy": pl.String,
    }
)


class _Part:
    """The column's cells in one chunk. They are loaded while they are worked on."""

    def __init__(self, start: int, cells: Cells) -> None:
        self.start = start
        self.cells = self._given = cells
        # Cells that need no more work: they failed, or their row has.
        self.done = filled_with(False, len(cells))
        self.problems: list[Chunk] = []

    @cached_property
    def given(self) -> pl.Series:
        return self._given.get()

    @contextmanager
    def opened(self) -> Iterator[None]:
        self.values = before = self.given if self.cells is self._given else self.cells.get()
        yield
        if self.values is not before:
            self.cells = Cells(self.values)
        del self.values
        vars(self).pop("given", None)


class ColumnRun:
    """A hook sees every chunk before the next stage starts, so it cannot tell the chunk size."""

    def __init__(self, column: Column, table: Table, policy: str) -> None:
        self.column = column
        self.policy = column.on_error or policy
        self._casts = column.overrides("cast")
        self._fixes = column.overrides("fix_value") or bool(column.fix_value_fn)
        self._only_strips = column.strip and not (
            column.null_values or column.overrides("cast_many")
        )
        given = table.cells(column.name)
        self._parts = list(map(_Part, accumulate(map(len, given), initial=0), given))
        self.survey = Survey(
            column.name, loading(given), table.parts(PHASER_ROW_NUM), table.origin, self._casts
        )
        self._reading = Reading(column, self.survey, column.rules())
        # Where its hooks raised: the events' type, column and code, and the place.
        self.raised_at: Places = {}

    @property
    def has_hooks(self) -> bool:
        checks = map(self.column.overrides, ("check_value", "check_values"))
        return self._casts or self._fixes or any(checks)

    @property
    def cells(self) -> list[Cells]:
        return [part.cells for part in self._parts]

    @property
    def problems(self) -> list[list[Chunk]]:
        """Those of each chunk."""
        return [part.problems for part in self._parts]

    def run(self, failed_rows: pl.Series | None = None) -> None:
        """`failed_rows` marks the rows that hooks must not see."""
        column = self.column
        # Stages that are ours wait here, to share one pass.
        ours: list[Callable[[_Part], None]] = []

        def catch_up() -> None:
            self._sweep(ours, widen=True)
            ours.clear()
            self._skip(failed_rows)

        if self._casts:
            catch_up()
            self._call(column.cast, CAST)
        else:
            ours.append(self._cast)
        if self._fixes:
            catch_up()
            self._call(column.fix_value, "fix_value")
        elif column.default is not None:
            ours.append(self._fill)
        if column.overrides("check_value"):
            catch_up()
            self._call(column.check_value, "check_value")
        else:
            ours.append(self._check)
        catch_up()
        if column.overrides("check_values"):
            self._check_together()

    def _sweep(self, stages: Sequence[Callable[[_Part], None]], widen: bool = False) -> None:
        if not stages:
            return
        for part in self._parts:
            with part.opened():
                for stage in stages:
                    stage(part)
        for part, cells in zip(self._parts, unify_cells(self.cells, widen=widen), strict=True):
            part.cells = cells

    def _cast(self, part: _Part) -> None:
        if self._only_strips and part.cells.stripped:
            return
        part.values, failed = self.column.cast_many(part.given, self.survey)
        part.cells.stripped |= self._only_strips and part.values is part.given
        if failed is not None:
            self._report(part, failed["at"], CAST, failed["remark"])

    def _fill(self, part: _Part) -> None:
        at = (missing_cells(part.values) & ~part.done).arg_true()
        patch = series_of("", [self.column.default]).gather(filled_with(0, len(at)))
        part.values = overlay(part.values, at, patch, widen=True)

    def _check(self, part: _Part) -> None:
        rules = self._reading.rules
        for rule, broken in zip(rules, failures(rules, part.values), strict=True):
            if (broken := broken & ~part.done).any():
                self._report(part, broken.arg_true(), rule.kind, f"expected {rule.expected}")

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
            self._sweep([partial(self._call_on, hook=hook, stage=stage)])
        finally:
            READING.reset(token)
            self._reading.judged = False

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
        policy = policy_for(error, self.policy)
        # One with a remark is the verdict of one of our own rules.
        if code == stage and (place := place_of(error)):
            self.raised_at[event_type(policy), self.column.name, code, place] = None
        return at, text_of(cell), code, text_of(remark), policy

    def _raise_unless_about_a_row(self, error: Exception, stage: str) -> None:
        if is_fault(error) or isinstance(error, TableError):
            error.add_note(f"In {stage} of column {self.column.name!r}.")
            raise error

    def _check_together(self) -> None:
        firsts: dict[Any, Any] = {}
        for part in self._parts:
            live = part.cells.get().filter(~part.done)
            if live.dtype == pl.String or live.dtype.is_integer():
                live = live.unique(maintain_order=True)
            for cell in live.to_list():
                firsts.setdefault(_key(cell), cell)
        distinct = [cell for cell in firsts.values() if not is_missing(cell)]
        bad = {_key(value): str(why) for value, why in self._bad_among(distinct).items()}

        def report(part: _Part) -> None:
            remarks = pl.Series([bad.get(_key(c)) for c in part.values.to_list()], dtype=pl.String)
            at = (remarks.is_not_null() & ~part.done).arg_true()
            self._report(part, at, "check_values", remarks.gather(at))

        self._sweep([report] if bad else [])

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
        value = as_text((part.values if rewritten else part.given)[at])
        fields = at, value, code, remark, self.policy
        columns = [filled_with(f, len(at)) if isinstance(f, str) else f for f in fields]
        self._record(part, pl.DataFrame(dict(zip(PROBLEMS, columns, strict=True))))
        if self.policy == ON_ERROR_STOP_NOW:
            self._stop_at(part.start + int(at.min()))  # type: ignore[arg-type]

    def _record(self, part: _Part, found: pl.DataFrame) -> None:
        part.done = part.done.clone().scatter(found["at"].sort(), True)
        part.problems.append(Chunk.of(found))

    def _skip(self, rows: pl.Series | None) -> None:
        if rows is not None:
            masks = split_like(rows, self.cells)
            for part, mask in zip(self._parts, masks, strict=True):
                part.done = part.done | mask

    def _stop_at(self, position: int) -> None:
        height = sum(map(len, self.cells))
        self._skip(counting(height, 0) >= position)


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

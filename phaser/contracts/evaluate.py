"""Judging a table by steps. The row checks on one table share one pass over it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from time import perf_counter
from typing import Final

import polars as pl

from phaser.contracts.checks import RowCheck, TableCheck
from phaser.contracts.data import Data, Unevaluable
from phaser.contracts.data.base import Revised, Subset
from phaser.contracts.data.distributed import Distributed
from phaser.contracts.results import StepResult
from phaser.contracts.step import Step
from phaser.contracts.tracing import Trace
from phaser.table.values import nulls

# A panic in Polars is not an Exception.
_ANYTHING: Final = (Exception, pl.exceptions.PanicException)
# From here on it pays to spread each expression over threads.
_WORTH_STREAMING = 50_000

_Passes = dict[Data, list[tuple[StepResult, pl.Expr]]]


def planned(steps: Sequence[Step]) -> list[StepResult]:
    """A result without counts for each column of each step."""
    checks = ((step, check) for step in steps for check in step.checks)
    return [
        StepResult(step.method, check, step, number, number, active=step.active is not False)
        for number, (step, check) in enumerate(checks, 1)
    ]


def columns_needed(steps: Sequence[Step]) -> list[str] | None:
    needs = [step.needs() for step in steps]
    return None if None in needs else [name for names in needs for name in names or ()]


def evaluate(steps: Sequence[Step], data: Data) -> list[StepResult]:
    if data.open_headers:
        data = _assuming(steps, data)
    data.load(columns_needed(steps))
    results = planned(steps)
    tables: dict[int, Trace | bool | BaseException] = {}
    for result in results:
        assert result.step
        if id(result.step) not in tables:
            tables[id(result.step)] = _prepared(result.step, data)
        _place(result, tables[id(result.step)], data)
    ready = [result for result in results if result.data is not None]
    remote = _judged_remotely(ready)
    local = [r for r in ready if r not in remote and not _judged_by_segment(r)]
    (_judge_in_parts if len(data.parts([])) > 1 else judge)(local)
    results = [each for result in results for each in remote.get(result) or _segmented(result)]
    if data.open_headers and not data.height:
        # A function may want a column that only rows would have brought. Zero rows pass.
        for result in results:
            if result.per_row and result.error:
                result.n, result.n_failed, result.reason, result.error = 0, 0, None, None
    return results


def _judged_remotely(results: Sequence[StepResult]) -> dict[StepResult, list[StepResult]]:
    found: dict[StepResult, list[StepResult]] = {}
    for data in dict.fromkeys(result.data for result in results):
        if isinstance(data, Distributed):
            own = [result for result in results if result.data is data]
            found |= dict(zip(own, data.judged(own), strict=True))
    return found


def _assuming(steps: Sequence[Step], data: Data) -> Data:
    """With no rows to say otherwise, the columns that steps name are there."""
    names = [name for step in steps for name in step.mentions() if name not in data.names]
    return Revised(data, {name: nulls(name, 0) for name in names})


def _prepared(step: Step, data: Data) -> Trace | bool | BaseException:
    """Whether the step is active, or what its `pre` made, or what went wrong."""
    try:
        active = step.active(data.for_functions()) if callable(step.active) else step.active
        # A predicate that forgets to return must not switch its step off.
        if type(active).__name__ != "bool":
            raise Unevaluable(f"active returned {type(active).__name__}, not True or False.")
        return Trace(step.pre, data) if active and step.pre else bool(active)
    except _ANYTHING as error:
        return error


def _place(result: StepResult, prepared: Trace | bool | BaseException, data: Data) -> None:
    if isinstance(prepared, BaseException):
        _unevaluated(result, prepared, "its pre or active function")
    elif isinstance(prepared, Trace):
        result.data, result.trace = prepared.result, prepared
    elif prepared:
        result.data = data
    else:
        result.active = False


def _unevaluated(result: StepResult, error: BaseException, culprit: str = "checking it") -> None:
    if isinstance(error, Unevaluable):
        result.reason = str(error)
    else:
        result.error = error
        result.reason = f"{culprit} raised {type(error).__name__}. See the step's `error`."


def _judged_by_segment(result: StepResult) -> bool:
    segmented = bool(result.step and result.step.segments)
    return segmented and isinstance(result.check, RowCheck) and not result.check.independent


def judge(results: Sequence[StepResult], subset: Data | None = None) -> None:
    # Finding repeats uses one core, so the pass runs beside it.
    later = [r for r in results if _is_long_and_serial(r, subset or r.data)]
    passes = _started([result for result in results if result not in later], subset)
    if not later:
        return _finish(passes)
    with ThreadPoolExecutor(1, "phaser") as pool:
        beside = pool.submit(copy_context().run, _finish, passes)
        _finish(_started(later, subset))
    return beside.result()


def _is_long_and_serial(result: StepResult, data: Data | None) -> bool:
    serial = isinstance(result.check, RowCheck) and result.check.serial
    return serial and data is not None and data.height > _WORTH_STREAMING


def _started(results: Sequence[StepResult], subset: Data | None) -> _Passes:
    """Judge what can be judged at once, and return the expressions that wait for a pass."""
    passes: _Passes = defaultdict(list)
    for result in results:
        data, check, started = subset or result.data, result.check, perf_counter()
        assert data
        try:
            result.n = data.height
            if isinstance(check, RowCheck):
                failing = check.failing(data)
                if isinstance(failing, pl.Expr):
                    passes[data].append((result, failing))
                else:
                    _record(result, failing)
            elif isinstance(check, TableCheck):
                result.reason = check.problem(data)
                result.n, result.n_failed = 1, int(result.reason is not None)
        except _ANYTHING as error:
            _unevaluated(result, error)
        result.seconds = perf_counter() - started
    return passes


def _finish(passes: _Passes) -> None:
    for data, waiting in passes.items():
        _in_one_pass(data, waiting)


def _judge_in_parts(results: Sequence[StepResult]) -> None:
    """For a table on disk. A check across rows loads its columns, when no other has any loaded."""
    apart = list(filter(is_judged_in_parts, results))
    for result in results:
        if result not in apart:
            judge([result])
    if not apart:
        return
    assert apart[0].data
    found: list[list[StepResult]] = []
    for part in apart[0].data.parts([]):
        found.append([replace(result, data=part) for result in apart])
        judge(found[-1])
        for own in found[-1]:
            own.data = None
    for result, parts in zip(apart, zip(*found, strict=True), strict=True):
        result.n, result.seconds = sum(p.n or 0 for p in parts), sum(p.seconds or 0 for p in parts)
        if stuck := next((part for part in parts if part.failing is None), None):
            result.reason, result.error = stuck.reason, stuck.error
        else:
            _record(result, pl.concat([p.failing for p in parts if p.failing is not None]))


def is_judged_in_parts(result: StepResult) -> bool:
    by_row = isinstance(result.check, RowCheck) and result.check.independent
    return by_row and bool(result.data and len(result.data.parts(result.check.needs)) > 1)


def _in_one_pass(data: Data, waiting: Sequence[tuple[StepResult, pl.Expr]]) -> None:
    started = perf_counter()
    needs = [result.check.needs for result, _ in waiting]
    names = None if None in needs else list({name: 0 for each in needs for name in each or ()})
    masks = [failing.alias(str(index)) for index, (_, failing) in enumerate(waiting)]
    try:
        query = data.frame(names).lazy().select(masks)
        found = query.collect(engine="streaming" if data.height > _WORTH_STREAMING else "in-memory")
    except _ANYTHING as error:
        if len(waiting) == 1:
            return _unevaluated(waiting[0][0], error)
        # One step's trouble must not cost the others their verdicts.
        for each in waiting:
            _in_one_pass(data, [each])
        return None
    share = (perf_counter() - started) / len(waiting)
    for (result, _), failing in zip(waiting, found.get_columns(), strict=True):
        _record(result, failing)
        result.seconds = (result.seconds or 0) + share
    return None


def _record(result: StepResult, failing: pl.Series) -> None:
    result.failing, result.n_failed = failing, int(failing.sum())


def _segmented(whole: StepResult) -> Iterator[StepResult]:
    if whole.data is None or not whole.step or not whole.step.segments:
        yield whole
        return
    data = whole.data
    for segmenting in whole.step.segments:
        try:
            parts = [replace(whole, segment=s, within=at) for s, at in segmenting.split(data)]
        except _ANYTHING as error:
            unsplit = replace(whole, n=None, n_failed=None, failing=None)
            _unevaluated(unsplit, error, "segmenting it")
            yield unsplit
            continue
        # With no rows there are no segments, but a missing column must still be found out.
        for part in parts or [replace(whole, within=pl.Series(dtype=pl.UInt32))]:
            assert part.within is not None
            part.n = len(part.within)
            if _judged_by_segment(whole):
                judge([part], Subset(data, part.within))
            elif whole.failing is not None:
                _record(part, whole.failing.gather(part.within))
            yield part

"""Methods that judge a table as a whole."""

from typing import Any

from phaser.contracts.arguments import pair_of, require_amount
from phaser.contracts.checks import Check, TableCheck
from phaser.contracts.data import Data, Unevaluable, data_of
from phaser.contracts.methods.registry import method
from phaser.contracts.schema import SchemaMatch
from phaser.rules.counts import CountMatch


def _tolerances(tol: Any) -> tuple[float, float]:
    is_pair = isinstance(tol, list | tuple)
    below, above = pair_of("tol", tol, "a number, or (below, above)") if is_pair else (tol, tol)
    require_amount("tol", below)
    require_amount("tol", above)
    return below, above


def _count(given: Any, of_columns: bool) -> int:
    """A whole number, or the count that another table has."""
    if hasattr(type(given), "__index__") and not isinstance(given, bool):
        require_amount("count", int(given))
        return int(given)
    try:
        data = data_of(given)
    except TypeError:
        kind = type(given).__name__
        raise TypeError(f"count must be a whole number or a table, not {kind}.") from None
    return len(data.names) if of_columns else data.height


def _miscount(rule: CountMatch, found: int, what: str) -> str | None:
    if rule.accepts(found):
        return None
    return f"The count of {what} is {found:,}; expected {rule.expected}."


@method(without=["pre", "segments"])
def col_exists(columns: str) -> Check:
    def problem(data: Data) -> str | None:
        try:
            data.require(columns)
        except Unevaluable as error:
            return str(error)[0].upper() + str(error)[1:]
        return None

    return TableCheck(column=columns, expected="the column to exist", problem=problem)


@method(without=["pre", "segments"], dimension="completeness")
def col_pct_null(columns: str, p: float, tol: Any = 0) -> Check:
    require_amount("p", p)
    if p > 1:
        raise ValueError(f"p is {p!r}. Give a share from 0 to 1.")
    below, above = _tolerances(tol)

    def problem(data: Data) -> str | None:
        rule = CountMatch(round(data.height * p), below, above)
        return _miscount(rule, data.column(columns).null_count(), f"nulls in {columns!r}")

    return TableCheck(
        column=columns,
        values={"p": p, "tol": tol},
        expected=f"a share of {p} to be null",
        problem=problem,
        reads_values=True,
    )


@method(without=["segments"], dimension="volume")
def row_count_match(count: Any, tol: Any = 0, inverse: bool = False) -> Check:
    rule = CountMatch(_count(count, of_columns=False), *_tolerances(tol), inverse)
    return TableCheck(
        values={"count": rule.count, "tol": tol, "inverse": inverse},
        expected=f"a row count of {rule.expected}",
        problem=lambda data: _miscount(rule, data.height, "rows"),
    )


@method(without=["segments"], dimension="volume")
def col_count_match(count: Any, inverse: bool = False) -> Check:
    rule = CountMatch(_count(count, of_columns=True), inverse=inverse)
    return TableCheck(
        values={"count": rule.count, "inverse": inverse},
        expected=f"a column count of {rule.expected}",
        problem=lambda data: _miscount(rule, len(data.names), "columns"),
    )


@method(without=["segments"], like=SchemaMatch)
def col_schema_match(**arguments: Any) -> Check:
    rule = SchemaMatch(**arguments)
    return TableCheck(
        values=rule.params | {"schema": rule.schema.to_dict()},
        expected=rule.expected,
        listed=list(rule.schema.to_dict()),
        problem=lambda data: " ".join(rule.differences(data)) or None,
    )

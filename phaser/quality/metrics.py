"""The built-in measurements. Each takes a rule's options and the columns that it names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import polars as pl

from phaser.columns.survey import Survey
from phaser.columns.unconverted import read_numbers
from phaser.errors import TableError
from phaser.quality.totals import Subtotal, combined, subtotal
from phaser.rules import AllowedValues, Pattern, Rule, Unique, failures
from phaser.table import Table
from phaser.table.native import native
from phaser.table.values import is_missing, missing_cells

Options = Mapping[str, Any]


class Unmeasurable(Exception):
    """The rule has no observed value for this data, so it fails. The message says why."""


class Ambiguous(Unmeasurable):
    """A column's text has two readings. Only `stop`, the typed column's error, quotes a cell."""

    def __init__(self, stop: TableError) -> None:
        super().__init__(
            f"column {stop.column!r} is ambiguous: nothing settles its decimal mark or its order "
            "of day and month; declare its type under columns, with decimal or dayfirst"
        )
        self.stop = stop

    def __reduce__(self) -> tuple[Any, ...]:
        return Unmeasurable, self.args


@contextmanager
def unless_ambiguous() -> Iterator[None]:
    try:
        yield
    except TableError as stop:
        raise Ambiguous(stop) from None


class Measure(NamedTuple):
    observed: int | float
    # The rows at fault, where the metric counts rows.
    rows: int = 0


class Metric(NamedTuple):
    measure: Callable[[Options, pl.DataFrame], Measure]
    # The keys that it takes, and groups of keys of which it needs at least one each.
    keys: tuple[str, ...] = ()
    needs: tuple[tuple[str, ...], ...] = ()
    # What it observes when no unit is given, if it can observe a share of the rows.
    unit: str | None = None


def share_of(rows: int, height: int, unit: str | None) -> Measure:
    scale = {"percent": 100, "fraction": 1}.get(unit or "")
    # Dividing last keeps 7 in 100 at exactly 7 percent.
    return Measure(rows if scale is None else scale * rows / max(height, 1), rows)


def _counting(
    count: Callable[[Options, pl.DataFrame], int],
    *more: str,
    columns: tuple[str, ...] = ("column",),
    unit: str = "rows",
) -> Metric:
    def measure(options: Options, frame: pl.DataFrame) -> Measure:
        return share_of(count(options, frame), frame.height, options.get("unit", unit))

    return Metric(measure, (*columns, *more, "unit"), (columns, more) if more else (columns,), unit)


def _missing(options: Options, frame: pl.DataFrame) -> int:
    return int(missing_cells(frame.to_series()).sum())


def _empty_text(values: pl.Series) -> int:
    if values.dtype == pl.Object:
        return sum(isinstance(value, str) and not value for value in values.to_list())
    if values.dtype in (pl.String, pl.Categorical, pl.Enum):
        return int((values.cast(pl.String) == "").sum())
    return 0


def _null(options: Options, frame: pl.DataFrame) -> int:
    return _missing(options, frame) - _empty_text(frame.to_series())


def _breaking(rules: list[Rule], values: pl.Series) -> int:
    return int(pl.select(pl.any_horizontal(failures(rules, values)).sum()).item())


def _members(options: Options) -> AllowedValues:
    return AllowedValues(value for value in options["values"] if not is_missing(value))


def _listed(options: Options, frame: pl.DataFrame) -> int:
    values, listed = frame.to_series(), options["values"]
    present = frame.height - _missing(options, frame)
    count = present - _breaking([_members(options)], values)
    count += _empty_text(values) if "" in listed else 0
    return count + (_null(options, frame) if None in listed else 0)


def _invalid(options: Options, frame: pl.DataFrame) -> int:
    values = frame.to_series()
    rules: list[Rule] = [_members(options)] if "values" in options else []
    # Rules pass over empty text, which here is a value like any other.
    empty_is_valid = "" in options.get("values", [""])
    if "pattern" in options:
        rules.append(pattern := Pattern(options["pattern"]))
        empty_is_valid &= pl.select(pattern.passes(pl.lit(pl.Series([""])), pl.String())).item()
    return _breaking(rules, values) + (0 if empty_is_valid else _empty_text(values))


def _repeats(options: Options, frame: pl.DataFrame) -> int:
    keys = Unique().keys(Table.bare(frame), frame.columns)
    present = keys.filter(pl.any_horizontal(pl.all().is_not_null()))
    return present.height - present.n_unique() if present.height else 0


def as_numbers(values: pl.Series, survey: Survey | None = None) -> pl.Series:
    """The column as numbers; text is read as a number column would read it."""
    if (plain := native(values)).dtype.is_numeric():
        return plain
    with unless_ambiguous():
        numbers = read_numbers(values, survey or Survey(values.name, [values.alias("")]))
    if numbers is None:
        raise Unmeasurable(
            f"column {values.name!r} has values that are not plainly numbers; "
            "declare its type under columns to find them"
        )
    if numbers.null_count() == len(numbers):
        return pl.Series(values.name, dtype=pl.Int64).clear(len(numbers))
    return numbers.alias(values.name)


def aggregated(name: str, column: str, parts: Iterable[Subtotal]) -> Measure:
    parts = [part for part in parts if part.height]
    if not parts and name != "sum":
        raise Unmeasurable(f"column {column!r} has no values, so it has no {name}")
    if (found := combined(name, parts)) is None:
        raise Unmeasurable(f"the {name} of column {column!r} is not finite")
    return Measure(found)


def _aggregate(name: str) -> Metric:
    def measure(options: Options, frame: pl.DataFrame) -> Measure:
        numbers = as_numbers(frame.to_series())
        return aggregated(name, numbers.name, [subtotal(name, numbers)])

    return Metric(measure, ("column",), (("column",),))


COUNTS_BY_ROW = ("null_rate", "null_count", "value_count", "invalid_count")
AGGREGATES = ("min", "max", "mean", "sum")
METRICS: dict[str, Metric] = {
    "row_count": Metric(lambda options, frame: Measure(frame.height)),
    "null_rate": _counting(_missing, unit="fraction"),
    "null_count": _counting(_null),
    "value_count": _counting(_listed, "values"),
    "invalid_count": _counting(_invalid, "values", "pattern"),
    "unique_check": _counting(_repeats, columns=("column", "columns")),
    **{name: _aggregate(name) for name in AGGREGATES},
}

"""`Column`: the options that every type shares, and the hooks that subclasses override."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict

import polars as pl

from phaser.columns.fixers import Fixer, apply_fixer, fixers_of
from phaser.columns.survey import Survey
from phaser.errors import (
    DataErrorException,
    DataException,
    DropRowException,
    PhaserError,
    WarningException,
    listing,
)
from phaser.policy import ON_ERROR_DROP_ROW, ON_ERROR_WARN, parse_policy
from phaser.rules import (
    AllowedValues,
    MaxLength,
    MinLength,
    NotBlank,
    NotNull,
    Pattern,
    Rule,
    failures,
)
from phaser.table.names import header_key
from phaser.table.text import WHITESPACE, text_of
from phaser.table.typed_cells import CellsWanted
from phaser.table.values import is_missing, series_of

CAST = "cast"


class ColumnOptions(TypedDict, total=False):
    """The keywords that typed columns pass on to `Column`."""

    required: bool
    null: bool
    blank: bool
    default: Any
    fix_value_fn: Fixer | Sequence[Fixer] | None
    rename: str | Sequence[str] | None
    allowed_values: Any
    save: bool
    on_error: str | None
    strip: bool
    unique: bool
    pattern: str | re.Pattern[str] | None
    min_length: int | None
    max_length: int | None
    null_values: str | Collection[str] | None


class BadValue(ValueError):
    """A cell cannot be cast. The message says what was expected."""


@dataclass(slots=True)
class Reading:
    """What the engine knows while it calls a column's hooks, for `super()` to use."""

    column: "Column"
    survey: Survey
    rules: list[Rule]
    # The cell being checked and the first rule that it breaks, found for all cells at once.
    cell: Any = None
    broken: Rule | None = None
    judged: bool = False


READING: ContextVar[Reading | None] = ContextVar("reading", default=None)


class Column:
    """A text column, or one of any type that needs no casting.

    >>> Column("city", fix_value_fn="upper").check_and_cast_value({"City": " Oslo "})
    {'city': 'OSLO'}
    """

    # True calls the hooks once per distinct value instead of once per cell.
    cache: ClassVar[bool] = False

    def __init__(
        self,
        name: str,
        required: bool = True,
        null: bool = True,
        blank: bool = True,
        default: Any = None,
        fix_value_fn: Fixer | Sequence[Fixer] | None = None,
        rename: str | Sequence[str] | None = None,
        allowed_values: Any = None,
        save: bool = True,
        on_error: str | None = None,
        *,
        strip: bool = True,
        unique: bool = False,
        pattern: str | re.Pattern[str] | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        null_values: str | Collection[str] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise PhaserError(f"A column's name must be text that is not blank, not {name!r}.")
        if blank not in (True, False):
            raise PhaserError(
                f"Column {name!r} has blank={blank!r}, which must be True or False. "
                "Give options by name, as in default=."
            )
        self.name = name
        self.required = required
        self.null = null
        self.blank = blank
        self.fix_value_fn = fixers_of(name, fix_value_fn)
        self.rename: list[str] = as_list(rename)
        self.save = save
        self.on_error = parse_policy(on_error)
        self.strip = strip
        self.unique = unique
        self.pattern = pattern
        self.min_length = min_length
        self.max_length = max_length
        self.null_values = None if null_values is None else list(map(str, as_list(null_values)))
        self.default = self._declared("default", default)
        self.allowed_values = None if allowed_values is None else as_list(allowed_values)
        self._check_order("min_length", min_length, "max_length", max_length)
        self.rules()

    # Hooks

    def cast(self, value: Any) -> Any:
        """The cell as this column's type, or `None` if it is missing."""
        try:
            return self._cast(value, self._survey(value))
        except BadValue as error:
            raise self._bad_cell(value, str(error), CAST) from None

    def fix_value(self, value: Any) -> Any:
        """The value after `default` and `fix_value_fn`."""
        if self.default is not None and is_missing(value):
            value = self.default
        for fixer in self.fix_value_fn:
            if value is not None:
                value = apply_fixer(self.name, fixer, value)
        return value

    def check_value(self, value: Any) -> None:
        """Raise if the value breaks one of the column's rules."""
        reading = self._reading()
        if reading and reading.judged and _identical(value, reading.cell):
            broken = reading.broken
        else:
            rules = reading.rules if reading else self.rules()
            masks = failures(rules, series_of("", [value]))
            broken = next((rule for rule, mask in zip(rules, masks, strict=True) if mask[0]), None)
        if broken:
            raise self._bad_cell(value, f"expected {broken.expected}", broken.kind)

    def check_values(self, values: list[Any]) -> Mapping[Any, str] | None:
        """Check all distinct values at once. Return a message for each bad one."""
        return {}

    def use_exception(self, message: str) -> DataException:
        """The exception for a hook to raise, as `on_error` asks."""
        kinds = {ON_ERROR_DROP_ROW: DropRowException, ON_ERROR_WARN: WarningException}
        return kinds.get(self.on_error or "", DataErrorException)(message)

    def check_and_cast_value(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """A copy of `row` with this column renamed, cast, fixed and checked."""
        header = self.name if self.name in row else next(filter(self.matches, row), None)
        if header is None and self.required:
            raise DataErrorException(f"There is no column {self.name!r} among {listing(row)}.")
        value = self.fix_value(self.cast(None if header is None else row[header]))
        self.check_value(value)
        if not is_missing(value) and (bad := self.check_values([value])):
            raise self._bad_cell(value, bad[value], "check_values")
        renamed = {self.name if key == header else key: cell for key, cell in row.items()}
        return renamed | {self.name: value}

    # Declarations

    def header_keys(self) -> set[str]:
        return {header_key(name) for name in (self.name, *self.rename)}

    def cells_wanted(self) -> CellsWanted | None:
        """Which of a sheet's cells this column takes as they are, and not by their text."""
        return None

    def _meaning(self, earlier: Mapping[str, Any]) -> dict[str, Any] | None:
        """What later steps should know about the values, as JSON. It replaces the `earlier`."""
        return None

    def matches(self, header: str) -> bool:
        return header_key(header) in self.header_keys()

    def rules(self) -> list[Rule]:
        """The column's options as row rules, in the order in which they are checked."""
        rules: list[Rule] = []
        if not self.blank:
            rules.append(NotBlank())
        elif not self.null:
            rules.append(NotNull())
        if self.allowed_values is not None:
            allowed = [self._declared("allowed_values", value) for value in self.allowed_values]
            rules.append(AllowedValues(value for value in allowed if value is not None))
        for rule, option in (
            (Pattern, self.pattern),
            (MinLength, self.min_length),
            (MaxLength, self.max_length),
        ):
            if option is not None:
                rules.append(rule(option))  # type: ignore[arg-type]
        return rules

    def overrides(self, hook: str) -> bool:
        return getattr(getattr(self, hook), "__func__", None) is not getattr(Column, hook)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    # For column types

    def _cast(self, value: Any, survey: Survey) -> Any:
        if not isinstance(value, str):
            return None if is_missing(value) or self._is_null_word(value) else value
        if self._is_null_word(value):
            return None
        stripped = value.strip(WHITESPACE) if self.strip else value
        return value if len(stripped) == len(value) else stripped

    def cast_many(self, values: pl.Series, survey: Survey) -> tuple[pl.Series, pl.DataFrame | None]:
        """`cast` for a whole chunk: the values, and `at` and `remark` for each cell that failed.

        Returns `values` itself if nothing changed.
        """
        if values.dtype == pl.Object or (self.null_values and values.dtype != pl.String):
            return series_of("", [self._cast(cell, survey) for cell in values.to_list()]), None
        if values.dtype.is_float() and values.is_nan().any():
            return values.fill_nan(None), None
        if values.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return values, None
        text = values if values.dtype == pl.String else values.cast(pl.String)
        if self.strip:
            stripped = text.str.strip_chars()
            if stripped.str.len_bytes().sum() != text.str.len_bytes().sum():
                values = text = stripped
        if self.null_values:
            values = text.set(text.str.strip_chars().is_in(self.null_values).fill_null(False), None)
        return values, None

    def _is_null_word(self, value: Any) -> bool:
        if not self.null_values:
            return False
        return (text_of(value) or "").strip(WHITESPACE) in self.null_values

    def _declared(self, option: str, value: Any) -> Any:
        """An option's value as this column's type."""
        return value

    def _check_order(self, low_name: str, low: Any, high_name: str, high: Any) -> None:
        if low is None or high is None:
            return
        if bool(getattr(low, "tzinfo", None)) != bool(getattr(high, "tzinfo", None)):
            raise PhaserError(
                f"Column {self.name!r} has a time zone in only one of {low_name} and {high_name}. "
                "Give it in both, or set default_tz."
            )
        if low > high:
            raise PhaserError(
                f"Column {self.name!r} has {low_name}={low} above {high_name}={high}, "
                "so no value could pass."
            )

    def _reading(self) -> Reading | None:
        reading = READING.get()
        return reading if reading and reading.column is self else None

    def _survey(self, value: Any) -> Survey:
        reading = self._reading()
        return reading.survey if reading else Survey(self.name, [series_of("", [value])])

    def _bad_cell(self, value: Any, remark: str, code: str) -> DataException:
        found = "no value" if is_missing(value) else f"'{text_of(value)}'"
        error = self.use_exception(f"{self.name}: found {found}; {remark}")
        error.code, error.remark = code, remark
        return error


def as_list(values: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if values is None:
        return []
    if isinstance(values, set | frozenset):
        return sorted(values, key=repr)
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _identical(one: Any, other: Any) -> bool:
    return one is other or (type(one) is str and type(other) is str and one == other)

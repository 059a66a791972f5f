"""Types by name, and which values they can be compared with."""

import re
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, Final

import polars as pl

NUMBER: Final = "numbers"
TEXT: Final = "text"
BOOLEAN: Final = "booleans"
MOMENT: Final = "dates"
TIME: Final = "times of day"
DURATION: Final = "durations"
ORDERED: Final = (NUMBER, MOMENT, TIME, DURATION)

# bool comes first because it is also an int.
_FAMILIES: dict[str, Any] = {
    BOOLEAN: bool,
    NUMBER: int | float | Decimal,
    TEXT: str,
    MOMENT: date,
    TIME: time,
    DURATION: timedelta,
}

_SIZED = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
_SIMPLE = (*_SIZED, "Float32", "Float64", "String", "Boolean", "Date", "Time", "Categorical")
_BY_NAME: dict[str, Any] = {
    # pandas spells the numeric types in lower case.
    **{name.lower(): getattr(pl, name)() for name in _SIMPLE if name[-1].isdigit()},
    **{name: getattr(pl, name)() for name in _SIMPLE},
    "str": pl.String(),
    "bool": pl.Boolean(),
    # As classes, these equal every type of their kind.
    "Datetime": pl.Datetime,
    "Decimal": pl.Decimal,
}


def family_of_value(value: Any) -> str | None:
    return next((name for name, kinds in _FAMILIES.items() if isinstance(value, kinds)), None)


def family_of(dtype: pl.DataType) -> str | None:
    if dtype.is_nested() or dtype == pl.Object:
        return None
    kind = dtype.to_python()
    return next((name for name, kinds in _FAMILIES.items() if issubclass(kind, kinds)), None)


def type_name(dtype: pl.DataType) -> str:
    """A type's name for reports. An Enum's categories are cell values, so they are left out."""
    name = str(dtype)
    return str(dtype.base_type()) if "Enum(" in name else name


def dtype_named(name: str) -> Any:
    """The Polars type that a schema's name stands for, if cells can be read as that type."""
    if found := re.fullmatch(r"Decimal\(precision=(\d+), scale=(\d+)\)", name):
        return pl.Decimal(int(found[1]), int(found[2]))
    found = re.fullmatch(r"Datetime\(time_unit='([mun]s)', time_zone=(?:None|'(.+)')\)", name)
    if found := found or re.fullmatch(r"datetime64\[([mun]s)(?:, (.+))?\]", name):
        return pl.Datetime(found[1], found[2])  # type: ignore[arg-type]
    return _BY_NAME.get(name)


def could_be(values: pl.Series, name: str) -> bool:
    """Whether values that have no declared type, such as Python's, fit the type so named."""
    found, wanted = values.dtype, dtype_named(name)
    if values.null_count() == len(values):
        kind = vars(pl).get(name.partition("(")[0])
        return wanted is not None or isinstance(kind, pl.datatypes.DataTypeClass)
    if wanted is None:
        return False
    if found == wanted:
        return True
    if isinstance(found, pl.Datetime) and isinstance(wanted, pl.Datetime):
        return bool(found.time_zone) == bool(wanted.time_zone)
    if (found.is_integer() and wanted.is_integer()) or (found.is_decimal() and wanted.is_decimal()):
        return values.cast(wanted, strict=False).cast(found).equals(values)
    both_floats = found.is_float() and wanted.is_float()
    return bool(both_floats or (found == pl.String and wanted == pl.Categorical))

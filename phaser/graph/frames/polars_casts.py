"""Casts of Polars columns that say which values they would lose.

Polars' own strict cast cuts 2.7 to 2, rounds decimals and drops times of day without a word.
"""

import polars as pl

from phaser.graph.frames import text_patterns as patterns

_TEXT = (pl.String, pl.Categorical, pl.Enum)
_MOMENTS = (pl.Date, pl.Datetime)
_SEQUENCES = (pl.List, pl.Array)
_SECOND_DIGITS = {"ms": 3, "us": 6, "ns": 9}
# The words that Spark takes, so that a model means the same in both.
_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0"], False
)


def castable(given: pl.DataType, expected: pl.DataType) -> bool:
    if given == pl.Null or given == expected:
        return True
    if isinstance(given, _SEQUENCES) and isinstance(expected, _SEQUENCES):
        return bool(given.inner == expected.inner)
    plain = (*_TEXT, *_MOMENTS, pl.Time, pl.Binary)
    if isinstance(given, _TEXT):
        return _is_number(expected) or isinstance(expected, plain)
    if isinstance(expected, _TEXT):
        return _is_number(given) or isinstance(given, plain)
    if isinstance(given, _MOMENTS) and isinstance(expected, _MOMENTS):
        # Gaining or losing any zone but UTC would change either the instant or the clock time.
        zones = {getattr(dtype, "time_zone", None) for dtype in (given, expected)}
        return None not in zones or zones <= {None, "UTC"}
    if isinstance(given, pl.Duration):
        return isinstance(expected, pl.Duration)
    return _is_number(given) and _is_number(expected)


def always_exact(given: pl.DataType, expected: pl.DataType) -> bool:
    """Whether Polars' own cast keeps every value, so that none need be looked at."""
    if given == pl.Null:
        return True
    if expected == pl.Int64:
        return given in (pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16, pl.UInt32)
    if expected == pl.String:
        return given.is_integer() or isinstance(given, _TEXT)
    return given == pl.Float32 and expected == pl.Float64


def cast(values: pl.Series, dtype: pl.DataType) -> tuple[pl.Series, pl.Series]:
    """The cast values, and a mask of those that did not survive."""
    if isinstance(values.dtype, _TEXT):
        after, changed = _from_text(values.cast(pl.String), dtype)
    elif isinstance(dtype, _TEXT):
        after = _as_text(values).cast(dtype, strict=False)
        changed = after.is_null()
    elif isinstance(dtype, pl.Array) and isinstance(values.dtype, pl.List):
        changed = values.list.len() != dtype.size
        after = pl.select(pl.when(~changed).then(values)).to_series().cast(dtype)
    else:
        after = _converted(values, dtype)
        changed = _converted(after, values.dtype).ne_missing(values)
    return after, values.is_not_null() & (after.is_null() | changed.fill_null(False))


def _is_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean


def _converted(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    pair = (values.dtype, dtype)
    if any(side.is_decimal() for side in pair):
        if any(side.is_float() for side in pair):
            # By way of its digits, the float 0.1 is the decimal 0.1.
            values = values.cast(pl.String)
        elif pl.Boolean in pair:
            values = values.cast(pl.Int8, strict=False)
    return values.cast(dtype, strict=False)


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype != pl.Binary:
        return values.dt.to_string() if values.dtype.is_temporal() else values.cast(pl.String)
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        return pl.Series(values.name, map(_decoded, values), pl.String)


def _decoded(value: bytes | None) -> str | None:
    try:
        return None if value is None else value.decode()
    except UnicodeDecodeError:
        return None


def _from_text(text: pl.Series, dtype: pl.DataType) -> tuple[pl.Series, pl.Series]:
    if _is_number(dtype) or dtype.is_temporal():
        text = text.str.strip_chars()
    if dtype.is_temporal():
        return _temporal(text, dtype)
    if dtype == pl.Boolean:
        after = text.str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=dtype)
    else:
        after = text.cast(dtype, strict=False)
    if isinstance(dtype, pl.Decimal):
        return after, _too_many_places(text, dtype.scale)
    return after, _float_changed(text, after) if dtype.is_float() else after.is_null()


def _float_changed(text: pl.Series, after: pl.Series) -> pl.Series:
    """A fraction may go to the nearest float. A whole number, often an id, may not."""
    overflowed = after.is_infinite() & text.str.contains(patterns.HAS_DIGIT)
    vanished = (after == 0) & text.str.contains(patterns.NOT_ZERO)
    rounded = text.cast(pl.Int128, strict=False) != after.cast(pl.Int128, strict=False)
    return (
        overflowed | vanished | (text.str.contains(patterns.WHOLE_NUMBER) & rounded.fill_null(True))
    )


def _too_many_places(text: pl.Series, scale: int) -> pl.Series:
    whole, fraction, exponent = text.str.extract_groups(patterns.NUMBER_PARTS).struct.unnest()
    needed = (whole + fraction).str.strip_chars_end("0").str.len_bytes().cast(pl.Int64)
    places = needed - whole.str.len_bytes() - exponent.cast(pl.Int64, strict=False).fill_null(0)
    return ((needed > 0) & (places > scale)).fill_null(True)


def _temporal(text: pl.Series, dtype: pl.DataType) -> tuple[pl.Series, pl.Series]:
    """ISO 8601 only: any other spelling needs a guess."""
    if dtype == pl.Time:
        after = text.str.to_time("%H:%M:%S%.f", strict=False)
        return after, text.str.contains(patterns.finer_than(9))
    unit, zone = getattr(dtype, "time_unit", "us"), getattr(dtype, "time_zone", None)
    full = (
        text.str.replace(" ", "T", literal=True)
        .str.replace(r"^([0-9-]+)$", "${1}T00:00")
        .str.replace(r"(T[0-9]{2}:[0-9]{2})($|[Z+-])", "${1}:00${2}")
    )
    layout = "%Y-%m-%dT%H:%M:%S%.f" + ("%#z" if zone else "")
    moments = full.str.to_datetime(layout, time_unit=unit, time_zone=zone, strict=False)  # type: ignore[arg-type]
    changed = ~text.str.contains("^[0-9]{4}-") | text.str.contains(
        patterns.finer_than(_SECOND_DIGITS[unit])
    )
    if unit == "ns":
        # Years beyond the range of nanoseconds wrap around.
        changed |= (moments.dt.year() - text.str.head(4).cast(pl.Int32, strict=False)).abs() > 1
    after = moments.cast(dtype)
    return after, changed | (after.cast(moments.dtype) != moments)

"""Spark's ANSI casts, with the values that they would round or cut picked out."""

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from phaser.graph.frames import text_patterns as patterns

_MOMENTS = (T.DateType, T.TimestampType, T.TimestampNTZType)
_INTERVALS = (T.DayTimeIntervalType, T.YearMonthIntervalType)
_EXACT = (T.IntegralType, T.DecimalType)
_FLOATS = (T.FloatType, T.DoubleType)
_Kinds = type | tuple[type, ...]

# Spark's ANSI cast table, as sources and their targets.
_ANSI: list[tuple[_Kinds, _Kinds]] = [
    (T.NullType, T.DataType),
    (T.DataType, T.StringType),
    (T.StringType, (T.NumericType, T.BooleanType, T.BinaryType, *_MOMENTS, *_INTERVALS)),
    ((T.NumericType, T.BooleanType), (T.NumericType, T.BooleanType)),
    (T.NumericType, T.TimestampType),
    (T.TimestampType, T.NumericType),
    (_MOMENTS, _MOMENTS),
    (_EXACT, _INTERVALS),
    (_INTERVALS, _EXACT),
    *((interval, interval) for interval in _INTERVALS),
]


def castable(given: T.DataType, expected: T.DataType) -> bool:
    return given == expected or any(
        isinstance(given, sources) and isinstance(expected, targets) for sources, targets in _ANSI
    )


def lost(before: Column, given: T.DataType, expected: T.DataType) -> Column:
    """Whether `try_cast` loses each value. Unlike `cast`, it ignores the session's ANSI mode."""
    after = before.try_cast(expected)
    if isinstance(given, T.StringType):
        changed = _text_changed(before, after, expected)
    elif isinstance(given, T.BinaryType):
        changed = ~F.is_valid_utf8(after)
    elif isinstance(expected, T.StringType) or isinstance(given, T.NullType):
        changed = F.lit(False)
    else:
        changed = ~after.try_cast(given).eqNullSafe(before)
        # The float 2**63 casts to the largest long, which casts back to it.
        if isinstance(given, T.LongType) and isinstance(expected, _FLOATS):
            changed |= before == 2**63 - 1
        elif isinstance(given, _FLOATS) and isinstance(expected, T.LongType):
            changed |= after == 2**63 - 1
    return before.isNotNull() & (after.isNull() | changed)


def _text_changed(text: Column, after: Column, expected: T.DataType) -> Column:
    if isinstance(expected, T.DecimalType):
        whole, fraction, exponent = (
            F.regexp_extract(text, patterns.NUMBER_PARTS, n) for n in (1, 2, 3)
        )
        needed = F.length(F.regexp_replace(F.concat(whole, fraction), "0+$", ""))
        places = needed - F.length(whole) - F.coalesce(exponent.try_cast("long"), F.lit(0))
        return (needed > 0) & (places > expected.scale)
    if isinstance(expected, _FLOATS):
        overflowed = (F.abs(after) == float("inf")) & text.rlike(patterns.HAS_DIGIT)
        vanished = (after == 0) & text.rlike(patterns.NOT_ZERO)
        whole = text.try_cast("long")
        rounded = whole.isNull() | lost(whole, T.LongType(), expected)
        return overflowed | vanished | (text.rlike(patterns.WHOLE_NUMBER) & rounded)
    if not isinstance(expected, (*_MOMENTS, T.DayTimeIntervalType)):
        return F.lit(False)
    changed = text.rlike(patterns.finer_than(6))
    if isinstance(expected, T.DateType | T.TimestampNTZType):
        changed |= text.rlike(patterns.HAS_ZONE)
    if isinstance(expected, T.DateType):
        changed |= ~text.try_cast("timestamp_ntz").eqNullSafe(after.cast("timestamp_ntz"))
    return changed

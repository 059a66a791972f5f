"""SQL conditions over one table, which can reach nothing but that table."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, pairwise

import polars as pl

from phaser.quality.metrics import Measure, Unmeasurable, as_numbers
from phaser.table.native import native_frame

# Polars opens a subquery's files while it parses, so the text is vetted first. Only tokens whose
# extent is beyond doubt are let through: no comments, and no prefixed or dollar-quoted strings.
_TOKEN = re.compile(
    r"""\s+ | (?<![\w&])'(?:[^']|'')*' | (?<![\w&])"(?:[^"]|"")*" | `[^`]*` | \w+
    | (?!--|/\*|//)[-+*/%<>=!~^&|(),.:\[\]]""",
    re.VERBOSE,
)
_QUERY_WORDS = {"select", "join", "union", "intersect", "except"}
_QUERY_OPENERS = {"from", "with", "table", "values"}
_READERS = re.compile(r"\bread_(?:csv|ipc|json|ndjson|parquet)\b", re.IGNORECASE)
# With a leading zero, it is a code.
_PLAIN_NUMBER = r"^\s*(?:[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)?\s*$"
_ORDERS = re.compile(r"(?i)[<>]|\bbetween\b|\b(?:min|max|greatest|least)\s*\(")
_TEXT_CALL = re.compile(r"(?i)\b(?:\w*length|cast|substr\w*|left|right|strpos|count)\s*\([^()]*\)")
_READINGS_TRIED = 64
MOST_TOKENS = 20_000
MOST_OPERATORS = 200
_ENGINE_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def parse_condition(text: str) -> pl.Expr:
    """`text` as an expression. Raises `ValueError` for anything else, subqueries included.

    >>> parse_condition("due >= lent").meta.root_names()
    ['due', 'lent']
    """
    tokens = list(islice(_tokens(text), MOST_TOKENS + 1))
    # A long chain of operators is a deep tree, which takes the engine minutes to plan.
    operators = sum(t in ("and", "or", "xor", "not", "is") or t in "+-*/%<>=~^&|:" for t in tokens)
    if len(tokens) > MOST_TOKENS or operators > MOST_OPERATORS:
        raise ValueError(
            f"the expression is too long; the limit is {MOST_OPERATORS} operators and "
            f"{MOST_TOKENS:,} tokens. Split it into several rules."
        )
    opens = any(a == "(" and b in _QUERY_OPENERS for a, b in pairwise(tokens))
    if opens or _QUERY_WORDS.intersection(tokens) or _READERS.search(text):
        raise ValueError(
            "found a query; expected a condition on this table's columns, such as 'fee >= 0'. "
            "Subqueries and table functions are not allowed. Put a column named like a keyword "
            "in double quotes."
        )
    try:
        # In brackets, a stray last word is an error instead of an alias.
        pl.sql_expr(text)
        return pl.sql_expr(f"({text})")
    except _ENGINE_ERRORS as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"{text!r} is not a SQL expression: {reason}.") from None


def _tokens(text: str) -> Iterator[str]:
    at = 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)):
            raise ValueError(
                f"cannot read the SQL from {text[at : at + 20]!r}. Close every quote, and leave "
                "out comments, semicolons and prefixed strings."
            )
        at = token.end()
        if not token[0].isspace():
            yield token[0].lower()


def columns_of(condition: pl.Expr) -> list[str] | None:
    if condition.meta.has_multiple_outputs():
        return None
    return list(dict.fromkeys(condition.meta.root_names()))


def failing_rows(text: str, frame: pl.DataFrame) -> Measure:
    """Rows for which the condition is false or null; 1 or 0 if it is about the whole table."""
    condition, frame = parse_condition(text), native_frame(frame)
    # Only a query knows the columns' types, and so that '2024-01-31' stands for a date.
    dated = any(dtype.is_temporal() for dtype in frame.dtypes)
    for reading in readings(frame, text):
        with suppress(*_ENGINE_ERRORS):
            verdicts = (
                reading.sql(f"SELECT ({text}) FROM self") if dated else reading.select(condition)
            )
            if any(dtype not in (pl.Boolean, pl.Null) for dtype in verdicts.dtypes):
                raise Unmeasurable("the expression is not true or false; add a comparison")
            good = pl.all_horizontal(pl.all().cast(pl.Boolean).fill_null(False))
            rows = int(verdicts.select((~good).sum()).item())
            return Measure(rows, rows)
    # The engine's own words may quote a cell.
    types = ", ".join(f"{name} is {dtype.base_type()}" for name, dtype in frame.schema.items())
    raise Unmeasurable(f"the expression cannot be evaluated on this data ({types})")


def _ordered_as_numbers(frame: pl.DataFrame, text: str) -> pl.DataFrame:
    """Text that is mostly numerals is never put in order as text, where 9 is more than 10."""
    clauses = re.split(
        r"(?i)\b(?:and|or|when|then|else)\b", re.sub(r"'(?:[^']|'')*'|<>", " ", text)
    )
    ordering = _TEXT_CALL.sub("", " ".join(filter(_ORDERS.search, clauses)))
    for values in frame:
        named = re.search(rf"(?<!\w){re.escape(values.name)}(?!\w)", ordering)
        if named and values.dtype == pl.String:
            filled = values.alias("").filter(values != "")
            if 2 * filled.str.contains(r"^\s*[-+]?[0-9][0-9.,]*\s*$").sum() >= len(filled) > 0:
                frame = frame.with_columns(as_numbers(values))
    return frame


def readings(frame: pl.DataFrame, text: str, numbers_first: bool = True) -> Iterator[pl.DataFrame]:
    """Ways to type the frame: its columns of numerals all as numbers, all as text, then mixed."""
    frame = _ordered_as_numbers(frame, text)
    numeric = [found for values in frame if (found := _numbers_in(values)) is not None]
    ends = (len(numeric), 0) if numbers_first else (0, len(numeric))
    sizes = dict.fromkeys([*ends, *range(len(numeric) - 1, 0, -1)])
    choices = (chosen for size in sizes for chosen in combinations(numeric, size))
    yield from map(frame.with_columns, islice(choices, _READINGS_TRIED))
    if pl.Null in frame.dtypes:
        # Functions refuse a column of nothing but nulls, which could be of any type.
        yield from (frame.cast({pl.Null: dtype}) for dtype in (pl.String, pl.Float64, pl.Date))


def _numbers_in(values: pl.Series) -> pl.Series | None:
    if values.dtype != pl.String or not values.str.contains(_PLAIN_NUMBER).all():
        return None
    text = values.str.strip_chars().replace("", None)
    for dtype in (pl.Int64, pl.Float64)[: 1 + bool(text.str.contains("[.eE]").any())]:
        if (numbers := text.cast(dtype, strict=False)).null_count() == text.null_count():
            return numbers
    with suppress(Unmeasurable):
        return as_numbers(values)
    return None

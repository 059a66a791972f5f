"""SQL conditions over one table, which can reach nothing but that table."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

import polars as pl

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
_AGGREGATE = re.compile(
    r"(?:\w+_agg|approx_\w+|avg|bool_\w+|corr|count|covar\w*|first\w*|group_concat|last\w*|listagg"
    r"|max|median|min|mode|over|quantile\w*|std\w*|sum|total|var\w*)"
)
MOST_TOKENS = 20_000
MOST_OPERATORS = 200
ENGINE_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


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
    except ENGINE_ERRORS as error:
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


def is_row_wise(text: str) -> bool:
    """Whether each row's value depends on that row alone.

    >>> is_row_wise("fee * 2 > 1"), is_row_wise("fee = MAX(fee)")
    (True, False)
    """
    meta = pl.sql_expr(f"({text})").meta
    try:
        return meta.is_row_separable(schema=pl.Schema(dict.fromkeys(meta.root_names(), pl.Null())))
    except ENGINE_ERRORS:
        # Some functions will not say without their columns' types.
        return not any(b == "(" and _AGGREGATE.fullmatch(a) for a, b in pairwise(_tokens(text)))

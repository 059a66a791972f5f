"""The values of a SQL expression, and the rows that have no right value.

Polars wraps whole numbers around and divides by zero without a word. So each piece of arithmetic
is also worked out by itself and checked. A piece counts only for the rows that reach it:
`b <> 0 AND a / b > 1` is sound.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

import polars as pl

from phaser.columns.unconverted import DATE
from phaser.quality.metrics import Unmeasurable
from phaser.quality.sql import is_row_wise
from phaser.quality.sql_syntax import Token, Tokens, last_operator, outline, split
from phaser.table.values import filled_with

BY_ZERO = "divides by zero"
TOO_LARGE = "gives a whole number that is too large; cast a column to DECIMAL(38, 0)"
TOO_SMALL = "gives a decimal too small to keep its digits; cast a column to DOUBLE"
NOT_FINITE = "gives no finite number"

_ORDERINGS = {"<", ">", "<=", ">=", "between"}
_EQUALITIES = {"=", "==", "<>", "!=", "<=>", "in"}
_BOUNDARIES = _ORDERINGS | _EQUALITIES | {
    "and", "not", "is", "like", "ilike", "rlike", "regexp", "xor", "distinct", "from", "as",
    "||", "&", "|", "^", ":", "~", "~*", "!~", "!~*", "~~", "~~*", "!~~", "!~~*",
}  # fmt: skip
# These may also be the names of columns.
_CLAUSES = {"where", "partition", "order", "by", "asc", "desc", "nulls", "for", "rows", "range"}
# What whole numbers should come to, given them as floats.
_WRAPPING: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "div": operator.truediv,
    "pow": operator.pow, "power": operator.pow, "abs": abs, "negate": operator.neg,
}  # fmt: skip
_DIVISIONS = {"/", "%", "div", "mod"}
_CHECKED = _DIVISIONS | _WRAPPING.keys() - {"negate"} | {
    "exp", "ln", "log", "log2", "log10", "log1p", "sqrt", "acos", "acosd", "asin", "asind", "cot",
    "cotd",
}  # fmt: skip
_ONE_TYPE = {"greatest", "least", "coalesce", "ifnull", "nullif"}
_ISO_DATE = re.compile(r"\s*'[0-9]{4}-[0-9]{2}-[0-9]{2}")
_OTHER_DATE = r"^\s*(?:[0-9]{1,2}[-/. ]\w+[-/. ]|[0-9]{4}[/.]|[A-Za-z]{3,9}\.? [0-9])"
_LONG = 40
_SO_FAR = "__phaser_so_far__"
_LITERAL = re.compile(r"\s*(?:([0-9]{1,18})|'[^']*')\s*")
# A variable's numeral comes in brackets: unlike one written in quotes, it was not meant as text.
_NUMERAL = re.compile(
    r"\s*(\()?'\s*(?P<number>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*'(?(1)\))\s*"
)
_QUOTIENT_PLACES = 18
_PRODUCT_PLACES = 24
# Under this, a quotient has fewer than six digits left.
_LEAST_QUOTIENT = 10.0 ** (5 - _QUOTIENT_PLACES)
# It lifts a float that is a half to 15 digits, as 1.005 is, past that half.
_NUDGE = "CAST('1.0000000000000007' AS DOUBLE)"


class Computed(NamedTuple):
    # One for each row, or one in all if the expression is an aggregate.
    values: pl.DataFrame
    # For each row, why it has no right value, or null. None if all have one.
    faults: pl.Series | None


class _Piece(NamedTuple):
    text: str
    faults: pl.Series | None = None


class Manner(NamedTuple):
    """How an expression is to be understood."""

    # The text columns that hold only numerals, with the type of their numbers.
    numerals: Mapping[str, pl.DataType] = {}
    # A quoted numeral is a number even where it is only to equal one.
    loosely: bool = False
    # Only a query knows the columns' types, and so that '2024-01-31' stands for a date.
    as_query: bool = True


def computed(text: str, frame: pl.DataFrame, manner: Manner) -> Computed:
    """A quoted numeral is a number where it is computed with or put in order beside one.

    >>> computed("6 / n > '2'", pl.DataFrame({"n": [2, 0]}), Manner()).faults.to_list()
    [None, 'divides by zero']
    """
    walk = _Walk(frame, manner)
    whole = walk.visit(outline(text))
    return Computed(walk.query(whole.text, frame), _first([whole.faults, *walk.spreading]))


class _Walk:
    def __init__(self, frame: pl.DataFrame, manner: Manner) -> None:
        self._frame = frame
        self._manner = manner
        # The arithmetic that was checked last, and its values.
        self._chain = "", pl.Series()
        self._clauses = {","} | _CLAUSES - {name.lower() for name in frame.columns}
        # Faults inside an aggregate, which reach other rows whatever their own row does.
        self.spreading: list[pl.Series | None] = []

    def query(self, text: str, frame: pl.DataFrame) -> pl.DataFrame:
        if self._manner.as_query:
            # A query refuses a column beside an aggregate, as in `n = MAX(n)`.
            with suppress(pl.exceptions.SQLSyntaxError):
                return frame.sql(f"SELECT ({text}) FROM self")
        return frame.select(pl.sql_expr(f"({text})"))

    def _values(self, text: str) -> pl.Series:
        known, so_far = self._chain
        if text == known:
            return so_far
        values, height = self.query(text, self._frame).to_series().alias(""), self._frame.height
        return values if len(values) == height else values.new_from_index(0, height)

    def _continued(self, whole: str, first: str) -> pl.Series:
        """The values of `whole`. A long chain goes on from its last link, to save planning."""
        known, so_far = self._chain
        if first == known and len(known) > _LONG and whole.startswith(known):
            frame = self._frame.with_columns(so_far.alias(_SO_FAR))
            values = self.query(_SO_FAR + " " + whole.removeprefix(known), frame).to_series()
            return values.alias("")
        return self._values(whole)

    def _type(self, text: str) -> pl.DataType:
        # A list may have thousands of these.
        if literal := _LITERAL.fullmatch(text):
            return pl.Int64() if literal[1] else pl.String()
        return self.query(text, self._frame.clear()).dtypes[0]

    def _holds(self, text: str) -> pl.Series:
        return self._values(text).cast(pl.Boolean).fill_null(False)

    def visit(self, tokens: Tokens) -> _Piece:
        for words in (self._clauses, {"or"}, {"and"}, _BOUNDARIES):
            parts, marks = split(tokens, words)
            if not marks:
                continue
            pieces = list(map(self.visit, parts))
            if words in ({"or"}, {"and"}):
                return _joined(self._undecided(pieces, "or" in words), marks)
            if (_ORDERINGS | _EQUALITIES) & {mark.word for mark in marks}:
                pieces = self._compared(parts, pieces, marks)
            return _joined(pieces, marks)
        if (at := last_operator(tokens)) is not None:
            sign = tokens[at]
            sides = self._operands(sign.word, [tokens[:at], tokens[at + 1 :]])
            sides = self._for_quotient(*sides) if sign.word == "/" else sides
            sides = self._for_product(sides) if sign.word == "*" else sides
            return self._checked(sign.word, _joined(sides, [sign]), sides)
        if len(tokens) > 1 and tokens[0].word == "-" and not tokens[1].word[0].isdigit():
            [operand] = self._operands("-", [tokens[1:]])
            return self._checked("negate", _joined([_Piece(""), operand], tokens[:1]), [operand])
        return self._operand(tokens)

    def _operand(self, tokens: Tokens) -> _Piece:
        pieces = []
        for before, token in zip([Token(""), *tokens], tokens, strict=False):
            if not token.closer:
                pieces.append(_Piece(token.text))
                continue
            inner = self._case(token) if token.word == "case" else self._call(before.word, token)
            pieces.append(inner._replace(text=token.text + inner.text + token.closer))
        whole = _joined(pieces)
        if whole.faults is not None and not tokens[0].closer and not is_row_wise(whole.text):
            self.spreading.append(whole.faults)
        return whole

    def _call(self, name: str, bracket: Token) -> _Piece:
        parts, commas = split(bracket.inside, {","})
        if name in _CHECKED and name.isalnum():
            arguments = self._operands(name, parts)
            inner = _joined(arguments, commas)
            call = self._checked(name, inner._replace(text=f"{name}({inner.text})"), arguments)
            return inner._replace(faults=call.faults)
        arguments = list(map(self.visit, parts))
        if name in _ONE_TYPE:
            arguments = self._alike(arguments, ordered=name in ("greatest", "least"), choice=True)
        if name == "round" and parts[0]:
            arguments[0] = self._for_rounding(*arguments[:2])
        if name == "sum" and parts[0]:
            arguments = [self._widened(arguments[0], parts[0][0].word == "distinct")]
        if any(argument.faults is not None for argument in arguments[1:]):
            if name == "if":
                test, yes, no = arguments
                holds = self._holds(test.text)
                arguments = [test, _where(yes, holds), _where(no, ~holds)]
            elif name in ("coalesce", "ifnull"):
                reached = filled_with(True, self._frame.height)
                for at, argument in enumerate(arguments):
                    arguments[at] = _where(argument, reached)
                    reached &= self._values(argument.text).is_null()
        return _joined(arguments, commas)

    def _for_rounding(self, number: _Piece, places: _Piece | None = None) -> _Piece:
        """Halves go away from zero, as those of decimals do. Polars takes a float's to even."""
        number = _unquoted(number)
        if not (dtype := self._type(number.text)).is_float():
            return number
        text = number.text
        if dtype != pl.Float64:
            text = f"CAST(CAST({text} AS VARCHAR) AS DOUBLE)"
        digits = int(places.text) if places and places.text.strip().isdigit() else 0
        small = f"ABS({text}) < CAST('1e{14 - digits}' AS DOUBLE)"
        return number._replace(text=f"({text}) * CASE WHEN {small} THEN {_NUDGE} ELSE 1 END")

    def _for_quotient(self, dividend: _Piece, divisor: _Piece) -> list[_Piece]:
        """Polars gives a decimal quotient only a few more places than its dividend has."""
        top, bottom = self._type(dividend.text), self._type(divisor.text)
        exact = all(dtype.is_decimal() or dtype.is_integer() for dtype in (top, bottom))
        if exact and pl.Decimal in (top, bottom) and getattr(top, "scale", 0) < _QUOTIENT_PLACES:
            text = f" CAST({dividend.text} AS DECIMAL(38, {_QUOTIENT_PLACES}))"
            dividend = dividend._replace(text=text)
        return [dividend, divisor]

    def _for_product(self, factors: list[_Piece]) -> list[_Piece]:
        """A product has the places of both factors: too many, for two quotients."""
        places = [getattr(self._type(factor.text), "scale", 0) for factor in factors]
        if max(places) < _QUOTIENT_PLACES or sum(places) <= _PRODUCT_PLACES:
            return factors
        return [factor._replace(text=f" CAST({factor.text} AS DOUBLE)") for factor in factors]

    def _widened(self, summed: _Piece, distinct: bool) -> _Piece:
        text = summed.text.lstrip()[len("distinct") * distinct :]
        if not self._type(text).is_integer():
            return summed
        return summed._replace(text=f"{'DISTINCT ' * distinct}CAST({text} AS HUGEINT)")

    def _case(self, bracket: Token) -> _Piece:
        parts, marks = split(bracket.inside, {"when", "then", "else"})
        subject, *pieces = map(self.visit, parts)
        if any(piece.faults is not None for piece in pieces):
            left = holds = filled_with(True, self._frame.height)
            for at, (mark, piece) in enumerate(zip(marks, pieces, strict=True)):
                pieces[at] = _where(piece, holds if mark.word == "then" else left)
                if mark.word == "when":
                    test = f"({subject.text}) = ({piece.text})" if subject.text else piece.text
                    holds = left & self._holds(test)
                    left = left & ~holds
        return _joined([subject, *pieces], marks)

    def _undecided(self, pieces: list[_Piece], decisive: bool) -> list[_Piece]:
        """The conditions of an AND or an OR, less the faults of rows that a sound one decides."""
        if all(piece.faults is None for piece in pieces):
            return pieces
        decided = filled_with(False, self._frame.height)
        for text, faults in pieces:
            decides = self._values(text).cast(pl.Boolean).eq_missing(decisive)
            decided |= decides if faults is None else decides & faults.is_null()
        return [_where(piece, ~decided) for piece in pieces]

    def _compared(
        self, parts: Sequence[Tokens], pieces: list[_Piece], marks: Tokens
    ) -> list[_Piece]:
        ordered = any(mark.word in _ORDERINGS for mark in marks)
        if marks[-1].word != "in" or [token.word for token in parts[-1]] != ["("]:
            return self._alike(pieces, ordered)
        members, commas = split(parts[-1][0].inside, {","})
        first, *listed = self._alike([pieces[0], *map(self.visit, members)], ordered)
        inner = _joined(listed, commas)
        return [first, *pieces[1:-1], inner._replace(text=f" ({inner.text})")]

    def _alike(self, pieces: list[_Piece], ordered: bool, choice: bool = False) -> list[_Piece]:
        """Values of one type: if the others are numbers, so are the quoted numerals."""
        texts = {p.text for p in pieces if p.text.strip() and not _NUMERAL.fullmatch(p.text)}
        types = {text: self._type(text) for text in texts}
        self._check_dates(types, ordered)
        variable = any((found := _NUMERAL.fullmatch(p.text)) and found[1] for p in pieces)
        variable = variable and all(t.is_numeric() or self._as_number(x) for x, t in types.items())
        if not choice and (variable or any(dtype.is_numeric() for dtype in types.values())):
            cast = {text: number for text in texts if (number := self._as_number(text))}
            pieces = [piece._replace(text=cast.get(piece.text, piece.text)) for piece in pieces]
            types |= {text: self._manner.numerals[_name(text)] for text in cast}
        # Polars refuses other numbers beside text, but would spell a decimal out.
        decimal = any(dtype.is_decimal() for dtype in types.values())
        if (ordered or not choice) and decimal and pl.String in types.values():
            raise pl.exceptions.ComputeError("cannot compare text with a number")
        if ordered and any(map(_ISO_DATE.match, texts)):
            for text in (text for text in texts if types[text] == pl.String):
                if self._values(text).str.contains(_OTHER_DATE).any():
                    raise pl.exceptions.ComputeError("dates spelt this way have no order as text")
        numeric = all(dtype.is_numeric() for dtype in types.values())
        if numeric and (ordered or choice or decimal or variable or self._manner.loosely):
            return list(map(_unquoted, pieces))
        return pieces

    def _check_dates(self, types: Mapping[str, pl.DataType], ordered: bool) -> None:
        """A date in the expression has no column to settle its order of day and month."""
        dated = any(dtype in (pl.Date, pl.Datetime) for dtype in types.values())
        for text in types if dated or ordered else ():
            if types[text] != pl.String or not _LITERAL.fullmatch(text):
                continue
            spelt = text.strip()[1:-1]
            if (dated or re.match(DATE, spelt)) and not _is_iso(spelt):
                raise Unmeasurable(
                    f"{spelt!r}, in the expression or a variable, is not a date in ISO form; "
                    "write it like '2024-01-31'"
                )

    def _as_number(self, text: str) -> str | None:
        """SQL for the numbers of a text column of numerals, if `text` is one."""
        if (dtype := self._manner.numerals.get(_name(text))) is None:
            return None
        kind = "DOUBLE" if dtype.is_float() else "BIGINT"
        kind = f"DECIMAL(38, {dtype.scale})" if isinstance(dtype, pl.Decimal) else kind
        return f" TRY_CAST(TRIM({text}) AS {kind}) "

    def _operands(self, name: str, parts: Sequence[Tokens]) -> list[_Piece]:
        pieces = [_unquoted(self.visit(part)) for part in parts]
        if name in _DIVISIONS and self._type(pieces[-1].text).is_numeric():
            text, faults = pieces[-1]
            if (zero := self._values(text) == 0).any():
                zero &= self._values(pieces[0].text).is_not_null()
                # With decimals, one zero would stop the whole column.
                pieces[-1] = _Piece(f" NULLIF({text}, 0)", _first([faults, _fault(zero, BY_ZERO)]))
        return pieces

    def _checked(self, name: str, whole: _Piece, operands: Sequence[_Piece]) -> _Piece:
        result, fault = self._continued(whole.text, operands[0].text), None
        if result.dtype.is_float() and not result.is_finite().all():
            finite = (self._values(o.text).cast(pl.Float64).is_finite() for o in operands)
            fault = _fault(reduce(operator.and_, finite, ~result.is_finite()), NOT_FINITE)
        elif result.dtype.is_integer() and name in _WRAPPING:
            given = [self._values(operand.text).cast(pl.Float64) for operand in operands]
            # Floats are off by far less than half the type's range, and a wrap by all of it.
            half = 2.0 ** (int(re.sub(r"\D", "", str(result.dtype))) - 1)
            error = _WRAPPING[name](*given) - result.cast(pl.Float64)
            fault = _fault(error.abs() > half, TOO_LARGE)
        elif name == "/" and isinstance(result.dtype, pl.Decimal):
            top, bottom = (self._values(operand.text).cast(pl.Float64) for operand in operands)
            least = _LEAST_QUOTIENT * 10.0 ** (_QUOTIENT_PLACES - result.dtype.scale)
            fault = _fault((top != 0) & ((top / bottom).abs() < least), TOO_SMALL)
        self._chain = whole.text, result
        return whole._replace(faults=_first([whole.faults, fault]))


def _is_iso(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _name(text: str) -> str:
    return text.strip().strip('"`')


def _unquoted(piece: _Piece) -> _Piece:
    numeral = _NUMERAL.fullmatch(piece.text)
    return _Piece(f" {numeral['number'].removeprefix('+')} ") if numeral else piece


def _joined(pieces: Sequence[_Piece], marks: Tokens = ()) -> _Piece:
    gaps = [mark.text for mark in marks] or [""] * (len(pieces) - 1)
    text = "".join(gap + piece.text for gap, piece in zip(["", *gaps], pieces, strict=False))
    return _Piece(text, _first([piece.faults for piece in pieces]))


def _fault(rows: pl.Series, why: str) -> pl.Series | None:
    return pl.select(pl.when(rows).then(pl.lit(why))).to_series() if rows.any() else None


def _where(piece: _Piece, rows: pl.Series) -> _Piece:
    if piece.faults is None:
        return piece
    faults = piece.faults.set(~rows, None)
    return _Piece(piece.text, faults if faults.count() else None)


def _first(faults: Sequence[pl.Series | None]) -> pl.Series | None:
    found = [each for each in faults if each is not None]
    return reduce(lambda a, b: a.zip_with(a.is_not_null(), b), found) if found else None

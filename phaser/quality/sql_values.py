"""The values of a SQL expression, and the rows that have no right value.

Polars wraps whole numbers around and divides by zero without a word. So each piece of arithmetic
is also worked out by itself and checked. A piece counts only for the rows that reach it:
`b <> 0 AND a / b > 1` is sound.
"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import polars as pl

from phaser.quality.sql import is_row_wise
from phaser.quality.sql_coercion import (
    QUOTIENT_PLACES,
    alike,
    for_product,
    for_quotient,
    for_rounding,
    unquoted,
    widened,
)
from phaser.quality.sql_pieces import (
    Manner,
    Piece,
    Scratch,
    fault_at,
    first_faults,
    joined,
    only_where,
)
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
# Under this, a quotient has fewer than six digits left.
_LEAST_QUOTIENT = 10.0 ** (5 - QUOTIENT_PLACES)


class Computed(NamedTuple):
    # One for each row, or one in all if the expression is an aggregate.
    values: pl.DataFrame
    # For each row, why it has no right value, or null. None if all have one.
    faults: pl.Series | None


def computed(text: str, frame: pl.DataFrame, manner: Manner) -> Computed:
    """A quoted numeral is a number where it is computed with or put in order beside one.

    >>> computed("6 / n > '2'", pl.DataFrame({"n": [2, 0]}), Manner()).faults.to_list()
    [None, 'divides by zero']
    """
    on = Scratch(frame, manner)
    walk = _Walk(on)
    whole = walk.visit(outline(text))
    return Computed(on.query(whole.text, frame), first_faults([whole.faults, *walk.spreading]))


class _Walk:
    def __init__(self, on: Scratch) -> None:
        self._on = on
        self._clauses = {","} | _CLAUSES - {name.lower() for name in on.frame.columns}
        # Faults inside an aggregate, which reach other rows whatever their own row does.
        self.spreading: list[pl.Series | None] = []

    def visit(self, tokens: Tokens) -> Piece:
        for words in (self._clauses, {"or"}, {"and"}, _BOUNDARIES):
            parts, marks = split(tokens, words)
            if not marks:
                continue
            pieces = list(map(self.visit, parts))
            if words in ({"or"}, {"and"}):
                return joined(self._undecided(pieces, "or" in words), marks)
            if (_ORDERINGS | _EQUALITIES) & {mark.word for mark in marks}:
                pieces = self._compared(parts, pieces, marks)
            return joined(pieces, marks)
        if (at := last_operator(tokens)) is not None:
            sign = tokens[at]
            sides = self._operands(sign.word, [tokens[:at], tokens[at + 1 :]])
            sides = for_quotient(self._on, *sides) if sign.word == "/" else sides
            sides = for_product(self._on, sides) if sign.word == "*" else sides
            return self._checked(sign.word, joined(sides, [sign]), sides)
        if len(tokens) > 1 and tokens[0].word == "-" and not tokens[1].word[0].isdigit():
            [operand] = self._operands("-", [tokens[1:]])
            return self._checked("negate", joined([Piece(""), operand], tokens[:1]), [operand])
        return self._operand(tokens)

    def _operand(self, tokens: Tokens) -> Piece:
        pieces = []
        for before, token in zip([Token(""), *tokens], tokens, strict=False):
            if not token.closer:
                pieces.append(Piece(token.text))
                continue
            inner = self._case(token) if token.word == "case" else self._call(before.word, token)
            pieces.append(inner._replace(text=token.text + inner.text + token.closer))
        whole = joined(pieces)
        if whole.faults is not None and not tokens[0].closer and not is_row_wise(whole.text):
            self.spreading.append(whole.faults)
        return whole

    def _call(self, name: str, bracket: Token) -> Piece:
        parts, commas = split(bracket.inside, {","})
        if name in _CHECKED and name.isalnum():
            arguments = self._operands(name, parts)
            inner = joined(arguments, commas)
            call = self._checked(name, inner._replace(text=f"{name}({inner.text})"), arguments)
            return inner._replace(faults=call.faults)
        arguments = list(map(self.visit, parts))
        if name in _ONE_TYPE:
            arguments = alike(
                self._on, arguments, ordered=name in ("greatest", "least"), choice=True
            )
        if name == "round" and parts[0]:
            arguments[0] = for_rounding(self._on, *arguments[:2])
        if name == "sum" and parts[0]:
            arguments = [widened(self._on, arguments[0], parts[0][0].word == "distinct")]
        if any(argument.faults is not None for argument in arguments[1:]):
            if name == "if":
                test, yes, no = arguments
                holds = self._on.holds(test.text)
                arguments = [test, only_where(yes, holds), only_where(no, ~holds)]
            elif name in ("coalesce", "ifnull"):
                reached = filled_with(True, self._on.frame.height)
                for at, argument in enumerate(arguments):
                    arguments[at] = only_where(argument, reached)
                    reached &= self._on.values(argument.text).is_null()
        return joined(arguments, commas)

    def _case(self, bracket: Token) -> Piece:
        parts, marks = split(bracket.inside, {"when", "then", "else"})
        subject, *pieces = map(self.visit, parts)
        if any(piece.faults is not None for piece in pieces):
            left = holds = filled_with(True, self._on.frame.height)
            for at, (mark, piece) in enumerate(zip(marks, pieces, strict=True)):
                pieces[at] = only_where(piece, holds if mark.word == "then" else left)
                if mark.word == "when":
                    test = f"({subject.text}) = ({piece.text})" if subject.text else piece.text
                    holds = left & self._on.holds(test)
                    left = left & ~holds
        return joined([subject, *pieces], marks)

    def _undecided(self, pieces: list[Piece], decisive: bool) -> list[Piece]:
        """The conditions of an AND or an OR, less the faults of rows that a sound one decides."""
        if all(piece.faults is None for piece in pieces):
            return pieces
        decided = filled_with(False, self._on.frame.height)
        for text, faults in pieces:
            decides = self._on.values(text).cast(pl.Boolean).eq_missing(decisive)
            decided |= decides if faults is None else decides & faults.is_null()
        return [only_where(piece, ~decided) for piece in pieces]

    def _compared(self, parts: Sequence[Tokens], pieces: list[Piece], marks: Tokens) -> list[Piece]:
        ordered = any(mark.word in _ORDERINGS for mark in marks)
        if marks[-1].word != "in" or [token.word for token in parts[-1]] != ["("]:
            return alike(self._on, pieces, ordered)
        members, commas = split(parts[-1][0].inside, {","})
        first, *listed = alike(self._on, [pieces[0], *map(self.visit, members)], ordered)
        inner = joined(listed, commas)
        return [first, *pieces[1:-1], inner._replace(text=f" ({inner.text})")]

    def _operands(self, name: str, parts: Sequence[Tokens]) -> list[Piece]:
        pieces = [unquoted(self.visit(part)) for part in parts]
        if name in _DIVISIONS and self._on.type(pieces[-1].text).is_numeric():
            text, faults = pieces[-1]
            if (zero := self._on.values(text) == 0).any():
                zero &= self._on.values(pieces[0].text).is_not_null()
                # With decimals, one zero would stop the whole column.
                pieces[-1] = Piece(
                    f" NULLIF({text}, 0)", first_faults([faults, fault_at(zero, BY_ZERO)])
                )
        return pieces

    def _checked(self, name: str, whole: Piece, operands: Sequence[Piece]) -> Piece:
        result, fault = self._on.continued(whole.text, operands[0].text), None
        if result.dtype.is_float() and not result.is_finite().all():
            finite = (self._on.values(o.text).cast(pl.Float64).is_finite() for o in operands)
            fault = fault_at(reduce(operator.and_, finite, ~result.is_finite()), NOT_FINITE)
        elif result.dtype.is_integer() and name in _WRAPPING:
            given = [self._on.values(operand.text).cast(pl.Float64) for operand in operands]
            # Floats are off by far less than half the type's range, and a wrap by all of it.
            half = 2.0 ** (int(re.sub(r"\D", "", str(result.dtype))) - 1)
            error = _WRAPPING[name](*given) - result.cast(pl.Float64)
            fault = fault_at(error.abs() > half, TOO_LARGE)
        elif name == "/" and isinstance(result.dtype, pl.Decimal):
            top, bottom = (self._on.values(operand.text).cast(pl.Float64) for operand in operands)
            least = _LEAST_QUOTIENT * 10.0 ** (QUOTIENT_PLACES - result.dtype.scale)
            fault = fault_at((top != 0) & ((top / bottom).abs() < least), TOO_SMALL)
        self._on.chain = whole.text, result
        return whole._replace(faults=first_faults([whole.faults, fault]))

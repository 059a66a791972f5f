"""What an observed number must be."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from phaser.quality.entry import Entry, is_number

ASSERTIONS: dict[str, Callable[[Any, Any], bool]] = {
    "mustBe": operator.eq,
    "mustNotBe": operator.ne,
    "mustBeGreaterThan": operator.gt,
    "mustBeGreaterOrEqualTo": operator.ge,
    "mustBeLessThan": operator.lt,
    "mustBeLessOrEqualTo": operator.le,
    "mustBeBetween": lambda seen, ends: ends[0] <= seen <= ends[1],
    "mustBeOutside": lambda seen, ends: not ends[0] < seen < ends[1],
}
_RANGES = ("mustBeBetween", "mustBeOutside")


def _words(name: str, gap: str) -> str:
    return re.sub("(?=[A-Z])", gap, name).lower()


SPELLINGS = {spelling: name for name in ASSERTIONS for spelling in (name, _words(name, "_"))}


def read_assertions(entry: Entry) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for spelling, name in SPELLINGS.items():
        if spelling in entry:
            if name in found:
                raise entry.error(f"this repeats {name}. Keep one of them.", spelling)
            is_range = name in _RANGES
            found[name] = (
                read_range(entry, spelling) if is_range else _plain(entry.number(spelling))
            )
    return found


def read_range(entry: Entry, key: str) -> list[Any]:
    def fits(ends: Any) -> bool:
        pair = isinstance(ends, list | tuple) and len(ends) == 2
        return pair and all(map(is_number, ends)) and ends[0] <= ends[1]

    ends = entry.get(key, fits, "[low, high]: two finite numbers, the lower first")
    return list(map(_plain, ends))


def _plain(number: Any) -> Any:
    return float(number) if isinstance(number, Decimal | float) else number


def unmet(assertions: Mapping[str, Any], observed: float) -> Iterator[str]:
    """Each assertion that does not hold, in words."""
    for name, operand in assertions.items():
        if not ASSERTIONS[name](observed, operand):
            yield f"{_words(name, ' ')} {operand}"

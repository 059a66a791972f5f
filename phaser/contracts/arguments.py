"""Checks on what users pass in, with one wording."""

import math
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any

from phaser.errors import listing, suggestion


def require(name: str, value: Any, kind: Any, expected: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {expected}, not {type(value).__name__}.")


def require_flags(**flags: Any) -> None:
    for name, value in flags.items():
        require(name, value, bool, "True or False")


def require_text(**texts: Any) -> None:
    """Each is text or None."""
    for name, value in texts.items():
        require(name, value, str | None, "text")


def require_amount(name: str, value: Any, expected: str = "a number") -> None:
    """A finite number that is not negative."""
    require(name, value, int | float | Decimal, expected)
    if not math.isfinite(value) or value < 0:
        raise ValueError(f"{name} is {value!r}. Give a finite number, 0 or more.")


def require_choice(name: str, value: Any, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise ValueError(
            f"{name} is {value!r}. Use one of {listing(known, most=len(known))}."
            + suggestion(str(value), known)
        )


def require_keys(what: str, given: Any, known: Collection[str]) -> None:
    require(what, given, Mapping, "a mapping")
    for key in given:
        if key not in known:
            raise ValueError(
                f"{what} has the unknown key {key!r}. The keys are {listing(known)}."
                + suggestion(str(key), known)
            )


def names_of(name: str, given: Any) -> list[str]:
    """One column name or several, as a list that is not empty."""
    names = list(given) if isinstance(given, list | tuple) else [given]
    for each in names:
        require(name, each, str, "a column name or a list of them")
    if not names:
        raise ValueError(f"{name} is empty, so nothing would be checked. Name a column.")
    return names


def items_of(name: str, given: Any, expected: str = "a list") -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"{name} must be {expected}, not {type(given).__name__}.")
    return sorted(given, key=repr) if isinstance(given, set | frozenset) else list(given)


def pair_of(name: str, given: Any, expected: str) -> tuple[Any, Any]:
    require(name, given, list | tuple, expected)
    if len(given) != 2:
        raise ValueError(f"{name} has {len(given)} items. Give {expected}.")
    return given[0], given[1]

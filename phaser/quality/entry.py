"""Reading plain data that a person wrote, with errors that name the key's path."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from reprlib import repr as short
from typing import Any

from phaser.errors import PhaserError, listing, suggestion


def is_number(value: Any) -> bool:
    """Whether `value` is a finite number. Booleans are not."""
    if isinstance(value, Decimal):
        return value.is_finite()
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and not isinstance(value, bool)


def is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def given(**options: Any) -> dict[str, Any]:
    """The options that are not None."""
    return {key: value for key, value in options.items() if value is not None}


class Entry:
    """A mapping and where it stands. A key whose value is null counts as absent.

    >>> Entry({"size": "big"}, "rules[0]").number("size")
    Traceback (most recent call last):
    ValueError: rules[0].size: found 'big'; expected a finite number.
    """

    def __init__(self, data: Any, path: str = "") -> None:
        self.path = path
        if not isinstance(data, Mapping):
            raise self.error(f"found {short(data)}; expected a mapping of keys to values.")
        for key in data:
            # Most YAML readers take the key `null` for None.
            if not isinstance(key, str | None):
                raise self.error(f"found the key {short(key)}; expected text. Quote it.")
        self.data: Mapping[Any, Any] = data

    def __contains__(self, key: str) -> bool:
        return self.data.get(key) is not None

    def at(self, key: str) -> str:
        return ".".join(filter(None, (self.path, key)))

    def error(self, message: str, key: str = "") -> ValueError:
        return ValueError(": ".join(filter(None, (self.at(key), message))))

    def unexpected(self, key: str, expected: str, advice: str = "") -> ValueError:
        found = short(self.data[key]) if key in self else "nothing"
        return self.error(f"found {found}; expected {expected}.{advice}", key)

    @contextmanager
    def blame(self, key: str = "") -> Iterator[None]:
        """Give this path to the complaints of whatever is built from the entry."""
        try:
            yield
        except (PhaserError, TypeError, ValueError, ArithmeticError) as error:
            raise self.error(str(error), key) from None

    def only(self, known: Collection[str], what: str = "here") -> None:
        for key in self.data:
            if key not in known:
                raise self.error(
                    f"unknown key.{suggestion(str(key), known)} "
                    f"The keys {what} are {listing(sorted(known), most=40)}.",
                    str(key),
                )

    def get(self, key: str, fits: Any, expected: str, needed: bool = False) -> Any:
        value = self.data.get(key)
        if (value is None and needed) or (value is not None and not fits(value)):
            raise self.unexpected(key, expected)
        return value

    def text(self, key: str, needed: bool = False) -> Any:
        return self.get(key, is_text if needed else lambda v: isinstance(v, str), "text", needed)

    def flag(self, key: str) -> Any:
        return self.get(key, lambda value: isinstance(value, bool), "true or false")

    def number(self, key: str) -> Any:
        return self.get(key, is_number, "a finite number")

    def count(self, key: str) -> Any:
        return self.get(key, lambda v: type(v) is int and v >= 0, "a whole number, 0 or more")

    def choice(self, key: str, known: Collection[str], needed: bool = False) -> Any:
        value = self.data.get(key)
        if (value is not None or needed) and not (isinstance(value, str) and value in known):
            advice = suggestion(value, known) if isinstance(value, str) else ""
            raise self.unexpected(key, f"one of {listing(known)}", advice)
        return value

    def values(self, key: str, needed: bool = False) -> Any:
        found = self.get(key, lambda value: isinstance(value, list | tuple), "a list", needed)
        return None if found is None else list(found)

    def names(self, key: str) -> Any:
        found = self.values(key)
        if found and not (all(map(is_text, found)) and len(set(found)) == len(found)):
            raise self.unexpected(key, "a list of names, each given once")
        return found

    def child(self, key: str) -> "Entry":
        return Entry(self.data[key] if key in self else {}, self.at(key))

    def children(self, key: str) -> list["Entry"]:
        return entries(self.values(key) or [], self.at(key))


def entries(items: Any, path: str) -> list[Entry]:
    if not isinstance(items, list | tuple):
        raise ValueError(f"{path}: found {short(items)}; expected a list.")
    return [Entry(item, f"{path}[{index}]") for index, item in enumerate(items)]

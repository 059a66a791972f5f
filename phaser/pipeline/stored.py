"""Python values as JSON that gives them back exactly. Reading it never runs code, as pickle may."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from phaser.table.typed_cells import BooleanCell, DateCell, NumberCell


class Unstorable(TypeError):
    """The message is the name of the type."""


_PLAIN = {type(None), bool, int, float, str}
_FACTORIES = {kind.__name__: kind for kind in (list, dict, set, int, float, str, Decimal, Counter)}


def _items(mapping: Any) -> list[Any]:
    return [[encode(key), encode(value)] for key, value in mapping.items()]


def _mapping(items: Any) -> dict[Any, Any]:
    return {decode(key): decode(value) for key, value in items}


def _factory_name(mapping: defaultdict[Any, Any]) -> str:
    name = getattr(mapping.default_factory, "__name__", "")
    if _FACTORIES.get(name, Unstorable) is not mapping.default_factory:
        raise Unstorable(f"defaultdict({name})")
    return name


def _sequence(kind: Any) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    return lambda value: list(map(encode, value)), lambda stored: kind(map(decode, stored))


def _clock(kind: Any) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    return (
        lambda value: [value.replace(tzinfo=None).isoformat(), encode(value.tzinfo), value.fold],
        lambda stored: kind.fromisoformat(stored[0]).replace(
            tzinfo=decode(stored[1]), fold=stored[2]
        ),
    )


_CODECS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    **{kind: _sequence(kind) for kind in (list, tuple, set, frozenset)},
    **{kind: (str, kind) for kind in (Decimal, Fraction, UUID, ZoneInfo)},
    **{kind: (str, kind) for kind in (NumberCell, DateCell, BooleanCell)},
    **{kind: _clock(kind) for kind in (datetime, time)},
    dict: (_items, _mapping),
    Counter: (_items, lambda stored: Counter(_mapping(stored))),
    OrderedDict: (_items, lambda stored: OrderedDict(_mapping(stored))),
    defaultdict: (
        lambda value: [_factory_name(value), _items(value)],
        lambda stored: defaultdict(_FACTORIES[stored[0]], _mapping(stored[1])),
    ),
    date: (date.isoformat, date.fromisoformat),
    timedelta: (lambda v: [v.days, v.seconds, v.microseconds], lambda stored: timedelta(*stored)),
    timezone: (
        lambda value: encode(value.utcoffset(None)),
        lambda stored: timezone(decode(stored)),
    ),
    bytes: (bytes.hex, bytes.fromhex),
}
_BY_NAME = {kind.__name__: codec for kind, codec in _CODECS.items()}


def encode(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind not in _CODECS:
        raise Unstorable(kind.__name__)
    return [kind.__name__, _CODECS[kind][0](value)]


def decode(stored: Any) -> Any:
    return _BY_NAME[stored[0]][1](stored[1]) if isinstance(stored, list) else stored

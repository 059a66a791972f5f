from collections import Counter
from random import Random

import polars as pl
import pytest

from phaser import Contract, Step

ROWS = 6_000
KEYS = {
    "dense": lambda n: {"a": n - 100},
    "scattered": lambda n: {"a": n * 10**12},
    "extremes": lambda n: {"a": {1: -(2**63), 2: 2**63 - 1}.get(n, n)},
    "nullable": lambda n: {"a": n or None},
    "float": lambda n: {"a": n / 7},
    "text": lambda n: {"a": f"key {n}"},
    "pair": lambda n: {"a": n // 100, "*": str(n % 100)},
    "list": lambda n: {"a": [n]},
}


def repeats(frame):
    validation = Contract("c", steps=[Step("rows_distinct")]).validate(frame)
    return validation.get_sundered_data("fail")


@pytest.mark.parametrize("copies", [0, 1, 4_000])
@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_shortcuts_find_exactly_the_copies(key, copies):
    random = Random(copies)
    numbers = [*range(ROWS), *(random.randrange(ROWS) for _ in range(copies))]
    random.shuffle(numbers)
    seen = Counter(numbers)
    frame = pl.DataFrame([key(n) for n in numbers])
    chunked = pl.concat([frame[:99], frame[99:]], rechunk=False)
    assert repeats(chunked).to_dicts() == [key(n) for n in numbers if seen[n] > 1]


def test_equal_floats_with_different_bits_are_copies():
    cells = [0.0, -0.0, float("nan"), -float("nan"), *map(float, range(1, ROWS))]
    assert repeats(pl.DataFrame({"a": cells})).height == 4


def test_a_shared_hash_is_not_a_copy(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda keys: keys.str.len_bytes())
    assert repeats(pl.DataFrame({"a": [*map(str, range(ROWS)), "7"]})).rows() == [("7",), ("7",)]

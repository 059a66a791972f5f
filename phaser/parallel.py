"""Overlap Polars calls, which release the GIL, on a few threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")

# Polars spreads each call over its own threads; more of ours would only hold more memory.
MOST_THREADS = 8


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, working a few items ahead. Never give this a user's code."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    threads = min(pl.thread_pool_size() + 1, MOST_THREADS)
    with ThreadPoolExecutor(threads, thread_name_prefix="phaser") as pool:
        ahead: deque[Future[R]] = deque()
        for item in chain(first, items):
            ahead.append(pool.submit(copy_context().run, function, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

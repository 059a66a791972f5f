"""Cycle checks are right, and cheap, in whatever order a graph is connected."""

import runpy
import sys
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser.graph import Graph, GraphCycleError, transform

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "graph.py"))
SIZE = 8


@transform
def any_of(p0: int, p1: int, p2: int, p3: int, p4: int, p5: int, p6: int, p7: int) -> int: ...


def has_cycle(edges):
    sorter = TopologicalSorter()
    for upstream, downstream in edges:
        sorter.add(downstream, upstream)
    with suppress(CycleError):
        sorter.prepare()
        return False
    return True


@given(st.lists(st.tuples(*[st.integers(0, SIZE - 1)] * 2), min_size=15, max_size=40))
def test_exactly_the_edges_that_close_a_cycle_are_refused(attempts):
    graph = Graph()
    nodes = [graph.add_step(any_of, str(n)) for n in range(SIZE)]
    kept = []
    for upstream, downstream in attempts:
        try:
            graph.connect(nodes[upstream], nodes[downstream], param=f"p{upstream}")
        except GraphCycleError:
            assert has_cycle([*kept, (upstream, downstream)])
        else:
            kept.append((upstream, downstream))
            assert not has_cycle(kept)


def test_hundreds_of_steps_squeezed_into_one_place():
    graph = Graph()
    add = BENCHMARK["add"]
    first, second = graph.add_step(add, "first"), graph.add_step(add, "second")
    extras = [graph.add_step(add, f"extra {n}") for n in range(200)]
    last = graph.add_step(add, "last")
    for upstream, downstream in pairwise([first, second, last]):
        graph.connect(upstream, downstream, param="left")
    # Each extra step must come before the last one added, and after `first`.
    for downstream, upstream in pairwise([second, *extras]):
        graph.connect(first, upstream, param="left")
        graph.connect(upstream, downstream, param="right")

    with pytest.raises(GraphCycleError):
        graph.connect(extras[0], extras[-1], param="right")
    with pytest.raises(
        GraphCycleError, match=r"'last' -> 'extra 199' -> .* \.\.\. -> .* -> 'last'"
    ):
        graph.connect(last, extras[-1], param="right")


def calls(size, shape, order):
    count = 0

    def counted(*_):
        nonlocal count
        count += 1

    steps, edges = order(list(range(size))), order(shape(size))
    sys.setprofile(counted)
    try:
        BENCHMARK["build_and_run"](steps, edges)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("order", BENCHMARK["ORDERS"])
@pytest.mark.parametrize("shape", BENCHMARK["SHAPES"], ids=lambda shape: shape.__name__)
def test_ten_times_the_steps_take_about_ten_times_the_calls(shape, order):
    order = BENCHMARK["ORDERS"][order]

    assert calls(1000, shape, order) < 12 * calls(100, shape, order)

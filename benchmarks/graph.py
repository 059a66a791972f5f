"""How the time to build and run a graph grows with its size. Linear growth gives ratios of 10.

Run it with: python benchmarks/graph.py
"""

import gc
import random
from statistics import median
from time import process_time

from phaser.graph import Graph, transform

SIZES = (100, 1_000, 10_000)
ROUNDS = 3


@transform
def add(left: int = 0, right: int = 1) -> int:
    return (left + right) % 1_000


def chain(size):
    return [(n - 1, n, "left") for n in range(1, size)]


def ladder(size):
    """Every step reads the two before it, so every edge could close a long cycle."""
    return sorted(chain(size) + [(n - 2, n, "right") for n in range(2, size)])


def fan(size):
    return [(0, n, "left") for n in range(1, size)]


def tangle(size):
    pick = random.Random(0).randrange
    return [(pick(n), n, side) for n in range(1, size) for side in ("left", "right")]


def shuffled(items):
    return random.Random(0).sample(items, len(items))


SHAPES = (chain, ladder, fan, tangle)
ORDERS = {"forwards": list, "backwards": lambda items: items[::-1], "shuffled": shuffled}


def build_and_run(steps, edges):
    graph = Graph()
    nodes = {n: graph.add_step(add, f"step {n}") for n in steps}
    for upstream, downstream, param in edges:
        graph.connect(nodes[upstream], nodes[downstream], param=param)
    return graph.run()


def seconds(size, shape, order):
    """Both the steps and the edges are added in `order`. Small graphs are timed in batches."""
    steps, edges = order(list(range(size))), order(shape(size))
    repeats = max(1, 2_000 // size)
    gc.collect()
    started = process_time()
    for _ in range(repeats):
        assert len(build_and_run(steps, edges)) == size
    return (process_time() - started) / repeats


def main():
    print("| Shape | Built | 1,000 nodes | 1,000 : 100 | 10,000 : 1,000 |\n|---|---|---|---|---|")
    for shape in SHAPES:
        for name, order in ORDERS.items():
            rounds = [[seconds(size, shape, order) for size in SIZES] for _ in range(ROUNDS)]
            small, middle, large = map(median, zip(*rounds, strict=True))
            ratios = f"{middle / small:.1f} | {large / middle:.1f}"
            print(f"| {shape.__name__} | {name} | {middle * 1000:.0f} ms | {ratios} |", flush=True)


if __name__ == "__main__":
    main()

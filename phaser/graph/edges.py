"""A graph's edges, kept free of cycles without searching the whole graph for each new one.

Every step has a rank, and every edge goes to a higher one. An edge that agrees with the ranks
cannot close a cycle. For one that does not, we search forwards and backwards in turns, among
the ranks between its ends, and move whichever side runs out first: the smaller.
"""

from collections.abc import Iterator, Mapping
from itertools import cycle

from phaser.runner import in_order


class _Search:
    """Steps that `start` leads to, as far as the rank `limit`. Backwards, `sign` is -1."""

    def __init__(
        self,
        start: str,
        links: Mapping[str, Mapping[str, int]],
        ranks: Mapping[str, int],
        limit: str,
        sign: int,
    ) -> None:
        self.sign = sign
        self.limit = limit
        self.came_from: dict[str, str | None] = {start: None}
        # The nearest step beyond the limit, which those found must not be moved past.
        self.fence: str | None = None
        self.progress = self._walk(start, links, ranks)

    def _walk(
        self, start: str, links: Mapping[str, Mapping[str, int]], ranks: Mapping[str, int]
    ) -> Iterator[str]:
        """Yields at every edge, so that a step with thousands of them cannot hog its turn."""
        sign, waiting = self.sign, [start]
        for step in waiting:
            for other in links[step]:
                if sign * ranks[other] > sign * ranks[self.limit]:
                    if self.fence is None or sign * ranks[other] < sign * ranks[self.fence]:
                        self.fence = other
                elif other not in self.came_from:
                    self.came_from[other] = step
                    waiting.append(other)
                yield other

    def path(self) -> list[str]:
        """From the start to the limit, or the reverse: either way, along the edges."""
        steps = [self.limit]
        while (previous := self.came_from[steps[-1]]) is not None:
            steps.append(previous)
        return steps[:: -self.sign]


class Edges:
    def __init__(self) -> None:
        # For each step, the step that feeds each connected parameter.
        self.feeds: dict[str, dict[str, str]] = {}
        # With how many edges there are to each.
        self._parents: dict[str, dict[str, int]] = {}
        self._children: dict[str, dict[str, int]] = {}
        self._ranks: dict[str, int] = {}
        self._gap = 2**64

    def add_step(self, name: str) -> None:
        self.feeds[name], self._parents[name], self._children[name] = {}, {}, {}
        self._ranks[name] = len(self._ranks) * self._gap

    def in_order(self) -> list[str]:
        return in_order(self._parents)

    def add(self, upstream: str, downstream: str, parameter: str) -> None:
        """Add an edge that `make_way` has allowed."""
        self.feeds[downstream][parameter] = upstream
        self._count(upstream, downstream, 1)

    def remove(self, downstream: str, parameter: str) -> None:
        self._count(self.feeds[downstream].pop(parameter), downstream, -1)

    def _count(self, upstream: str, downstream: str, change: int) -> None:
        for links, other in (
            (self._children[upstream], downstream),
            (self._parents[downstream], upstream),
        ):
            links[other] = links.get(other, 0) + change
            if not links[other]:
                del links[other]

    def make_way(self, upstream: str, downstream: str) -> list[str] | None:
        """Rank `upstream` below `downstream`, or return the path back that forbids it."""
        if upstream == downstream:
            return [upstream]
        if self._ranks[upstream] < self._ranks[downstream]:
            return None
        forwards = _Search(downstream, self._children, self._ranks, upstream, 1)
        backwards = _Search(upstream, self._parents, self._ranks, downstream, -1)
        for search in cycle((forwards, backwards)):
            reached = next(search.progress, None)
            if reached == search.limit:
                return search.path()
            if reached is None:
                break
        return None if self._move(search) else self.make_way(upstream, downstream)

    def _move(self, search: _Search) -> bool:
        """Rank the steps found just past the limit. False if ranks had to be spread out first."""
        ranks, sign = self._ranks, search.sign
        start, stride = ranks[search.limit], sign * self._gap
        if search.fence is not None:
            stride = sign * (abs(ranks[search.fence] - start) // (len(search.came_from) + 1))
        if not stride:
            # Each time doubles the digits, so this happens only a few times in a graph's life.
            self._gap **= 2
            for position, name in enumerate(sorted(ranks, key=ranks.__getitem__)):
                ranks[name] = position * self._gap
            return False
        for place, name in enumerate(sorted(search.came_from, key=lambda n: sign * ranks[n]), 1):
            ranks[name] = start + place * stride
        return True

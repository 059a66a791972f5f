"""A count that a table must have: of rows, of columns or of nulls."""

from phaser.rules.base import Rule, Scope


class CountMatch(Rule):
    """Equal to `count`, within a tolerance on each side: absolute from 1, a share below 1."""

    kind = "count"
    scope = Scope.TABLE

    def __init__(
        self, count: int, below: float = 0, above: float = 0, inverse: bool = False
    ) -> None:
        self.count = count
        self.below = below
        self.above = above
        self.inverse = inverse
        self._least = max(count - self._slack(below), 0)
        self._most = count + self._slack(above)

    def _slack(self, tolerance: float) -> int:
        return int(tolerance if tolerance >= 1 else tolerance * self.count)

    @property
    def expected(self) -> str:
        exact = self._least == self._most
        span = f"{self.count:,}" if exact else f"{self._least:,} to {self._most:,}"
        return f"anything but {span}" if self.inverse else span

    def accepts(self, found: int) -> bool:
        return (self._least <= found <= self._most) != self.inverse

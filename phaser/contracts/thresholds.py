"""How many failures it takes to reach each level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from phaser.contracts.arguments import require, require_amount, require_keys

# From the mildest, with the numbers that `logging` gives them.
LEVELS: Final = {"warning": 30, "error": 40, "critical": 50}


@dataclass(frozen=True)
class Thresholds:
    """A share of test units (below 1) or a count (from 1) for each level. 0 means any failure.

    Levels label failures and fire actions. They never decide whether a validation passes.

    >>> Thresholds(warning=1, error=0.5).reached(failed=2, units=10)
    {'warning': True, 'error': False, 'critical': None}
    """

    warning: float | None = None
    error: float | None = None
    critical: float | None = None

    def __post_init__(self) -> None:
        for level, value in self.to_dict().items():
            require(f"The {level} threshold", value, int | float, "a number")
            require_amount(f"The {level} threshold", value)

    def to_dict(self) -> dict[str, float]:
        """The levels that are set."""
        return {level: value for level, value in vars(self).items() if value is not None}

    def reached(self, failed: int | None, units: int | None) -> dict[str, bool | None]:
        """None for a level that is not set. An unknown count reaches every level that is."""
        return {
            level: None if value is None else failed is None or _reaches(value, failed, units or 0)
            for level, value in vars(self).items()
        }


ThresholdsLike = Thresholds | float | Sequence[float | None] | Mapping[str, float | None]


def _reaches(threshold: float, failed: int, units: int) -> bool:
    if not failed:
        return False
    return failed >= round(threshold) if threshold >= 1 else failed / units >= threshold


def thresholds_of(given: ThresholdsLike | None) -> Thresholds | None:
    """What a shorthand stands for: a number, a sequence in level order, or a mapping."""
    if given is None or isinstance(given, Thresholds):
        return given
    if isinstance(given, Mapping):
        require_keys("thresholds", given, LEVELS)
        return Thresholds(**given)
    if isinstance(given, int | float):
        return Thresholds(given)
    require("thresholds", given, list | tuple, "Thresholds, a number, a tuple or a dict")
    if len(given) > len(LEVELS):
        raise ValueError(f"thresholds has {len(given)} items. Give warning, error and critical.")
    return Thresholds(*given)

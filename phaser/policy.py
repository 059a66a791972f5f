"""Error policies: what happens to a bad row."""

from typing import Final

from phaser.errors import DropRowException, PhaserError, WarningException, listing

ON_ERROR_COLLECT: Final = "collect"
ON_ERROR_DROP_ROW: Final = "drop_row"
ON_ERROR_WARN: Final = "warn"
ON_ERROR_STOP_NOW: Final = "stop_now"

POLICIES: Final = (ON_ERROR_COLLECT, ON_ERROR_DROP_ROW, ON_ERROR_WARN, ON_ERROR_STOP_NOW)


def parse_policy(policy: object) -> str | None:
    """The policy that a constant, or its name as someone would type it, stands for."""
    if policy is None:
        return None
    name = str(policy).lower().replace("-", "_").removeprefix("on_error_")
    if name not in POLICIES:
        raise PhaserError(f"{policy!r} is not an error policy. Use one of {listing(POLICIES)}.")
    return name


def policy_for(error: BaseException, policy: str) -> str:
    """The policy for a row that raised `error`: two exceptions carry their own."""
    if isinstance(error, DropRowException):
        return ON_ERROR_DROP_ROW
    if isinstance(error, WarningException):
        return ON_ERROR_WARN
    return policy


def parse_max_rejected(limit: float | None) -> float | None:
    if limit is None:
        return None
    is_number = isinstance(limit, int | float) and not isinstance(limit, bool)
    if not is_number or not (0 <= limit < 1 or (limit >= 1 and limit % 1 == 0)):
        raise PhaserError(f"max_rejected is {limit!r}. Give a count, or a fraction below 1.")
    return limit


def too_many_rejected(rejected: int, given: int, limit: float | None) -> str | None:
    """Why `rejected` of `given` rows is past `limit`, if it is."""
    if limit is None or (rejected / max(given, 1) if limit < 1 else rejected) <= limit:
        return None
    return f"{rejected:,} of {given:,} rows were rejected, more than max_rejected={limit} allows."

"""Keeping a run's columns within a memory budget."""

import re
from typing import Final

from phaser.errors import PhaserError

MEMORY_LIMIT: Final = "400MB"


def parse_memory_limit(limit: object) -> int:
    """Bytes, from a number of them or from text such as `"2 GB"`."""
    size = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])I?)?B?", str(limit).strip().upper())
    if not size:
        raise PhaserError(
            f"memory_limit is {limit!r}. Give a number of bytes, or a size such as '2GB'."
        )
    return int(float(size[1]) * 1024 ** " KMGT".index(size[2] or " "))

"""A run's memory budget, and the files that take what does not fit in it.

The files have no names, so the system frees them however the process ends.
"""

import re
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Final, NamedTuple

import polars as pl

from phaser.errors import PhaserError

MEMORY_LIMIT: Final = "400MB"

# A file is freed only when nothing in it is needed, but a process can hold only so many open.
_FILE_BYTES, _FILE_SHARE = 2**26, 32


def parse_memory_limit(limit: object) -> int:
    """Bytes, from a number of them or from text such as `"2 GB"`."""
    size = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])I?)?B?", str(limit).strip().upper())
    if not size:
        raise PhaserError(
            f"memory_limit is {limit!r}. Give a number of bytes, or a size such as '2GB'."
        )
    return int(float(size[1]) * 1024 ** " KMGT".index(size[2] or " "))


class _File:
    def __init__(self, folder: Path | None) -> None:
        self._raw = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        self.size = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._raw.close)

    @contextmanager
    def opened(self, mode: str, position: int) -> Iterator[IO[bytes]]:
        with self._lock, open(self._raw.fileno(), mode, closefd=False) as stream:
            stream.seek(position)
            yield stream


class Place(NamedTuple):
    file: _File
    start: int
    size: int

    def read(self) -> bytes:
        with self.file.opened("rb", self.start) as stream:
            return stream.read(self.size)


class Store:
    def __init__(self, limit: int, folder: Path | None) -> None:
        self.limit = limit
        # Bytes that are in memory now, and that have gone to disk so far.
        self.used = self.spilled = 0
        self._folder = folder
        # Files with room left. Each writing thread takes one for itself.
        self._idle: list[_File] = []
        self._lock = threading.Lock()

    def write(self, write: Callable[[IO[bytes]], object]) -> Place:
        try:
            with self._lock:
                file = self._idle.pop() if self._idle else _File(self._folder)
            with file.opened("wb", start := file.size) as stream:
                write(stream)
                file.size = stream.seek(0, 2)
        except (OSError, pl.exceptions.PolarsError) as error:
            where = self._folder or tempfile.gettempdir()
            raise OSError(
                getattr(error, "errno", None),
                f"Rows past memory_limit could not be written under {str(where)!r} ({error}). "
                "Free some space there, use another working directory, or raise memory_limit.",
            ) from error
        place = Place(file, start, file.size - start)
        with self._lock:
            self.spilled += place.size
            if file.size < max(_FILE_BYTES, self.spilled // _FILE_SHARE):
                self._idle.append(file)
        return place

    def close(self) -> None:
        self._idle.clear()


STORE: Final[ContextVar[Store | None]] = ContextVar("store", default=None)


@contextmanager
def spilling(limit: int, folder: Path | None) -> Iterator[Store]:
    """Within this, tables keep to `limit` bytes of memory between them."""
    token = STORE.set(store := Store(limit, folder))
    try:
        yield store
    finally:
        STORE.reset(token)
        store.close()

"""Bytes that came once, kept in a temporary file with no name."""

import io
import tempfile
import threading
import weakref
from collections.abc import Iterable
from typing import Any, BinaryIO


class Spool:
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._file = tempfile.TemporaryFile(prefix="phaser-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._file.writelines(blocks)
        self._file.flush()
        self.size = self._file.tell()

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Reader(self))

    def read_into(self, buffer: Any, position: int) -> int:
        with self._lock:
            self._file.seek(position)
            return self._file.readinto(buffer)


class _Reader(io.RawIOBase):
    """A position of its own in the one file."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self._position = spool, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, self._spool.size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = self._spool.read_into(buffer, self._position)
        self._position += count
        return count

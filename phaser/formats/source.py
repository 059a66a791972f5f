"""Where bytes come from: a path, standard input, or an open or uploaded file."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, BinaryIO, Self

from phaser.formats.spool import Spool

STANDARD_STREAM = "-"

_BLOCK, _IN_MEMORY_BYTES = 2**20, 2**25


def is_file_source(source: object) -> bool:
    return isinstance(source, str | os.PathLike | Source) or (
        hasattr(source, "read") and not hasattr(source, "columns")
    )


@dataclass(frozen=True)
class Source:
    """Bytes that can be read more than once."""

    name: str
    path: Path | None = None
    data: bytes = b""
    # It came as text, and `data` is that text in UTF-8.
    decoded: bool = False
    # It takes the place of `data` that would be large.
    spool: Spool | None = None

    @classmethod
    def of(cls, source: Any) -> Self:
        if isinstance(source, cls):
            return source
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            if name == STANDARD_STREAM:
                return cls._kept("standard input", sys.stdin.buffer)
            path = Path(name)
            if not path.exists():
                raise FileNotFoundError(errno.ENOENT, "There is no such file", name)
            if path.is_file():
                return cls(name, path)
            with path.open("rb") as stream:
                return cls._kept(name, stream)
        # Form validation often leaves an upload read to its end.
        if hasattr(source, "chunks") and hasattr(source, "seek"):
            source.seek(0)
        given = getattr(source, "name", None)
        name = os.fspath(given) if isinstance(given, str | os.PathLike) else "the open file"
        return cls._kept(name, source)

    @classmethod
    def _kept(cls, name: str, stream: Any) -> Self:
        try:
            first = stream.read(_IN_MEMORY_BYTES)
            rest = _blocks(stream) if first else iter(())
        except TypeError:  # Some objects can only give everything at once.
            first, rest = stream.read(), iter(())
        decoded = isinstance(first, str)
        if not (second := next(rest, None)):
            return cls(name, data=_as_bytes(first), decoded=decoded)
        blocks = map(_as_bytes, chain([first, second], rest))
        return cls(name, decoded=decoded, spool=Spool(blocks))

    @property
    def size(self) -> int:
        if self.path:
            return self.path.stat().st_size
        return self.spool.size if self.spool else len(self.data)

    def open(self) -> BinaryIO:
        if self.path:
            return self.path.open("rb")
        return self.spool.open() if self.spool else io.BytesIO(self.data)

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def copy_to(self, destination: Path) -> None:
        if self.path:
            shutil.copyfile(self.path, destination)
        else:
            with self.open() as stream, destination.open("wb") as copy:
                shutil.copyfileobj(stream, copy, _BLOCK)

    def equals(self, copy: Path) -> bool:
        if self.size != copy.stat().st_size:
            return False
        with self.open() as mine, copy.open("rb") as other:
            return all(a == b for a, b in zip_longest(_blocks(mine), _blocks(other)))


def _blocks(stream: Any) -> Iterator[Any]:
    while block := stream.read(_BLOCK):
        yield block


def _as_bytes(block: Any) -> bytes:
    return block.encode(errors="surrogatepass") if isinstance(block, str) else bytes(block)

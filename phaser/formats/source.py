"""Where bytes come from: a path, standard input, or an open or uploaded file."""

import errno
import filecmp
import io
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

STANDARD_STREAM = "-"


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

    @classmethod
    def of(cls, source: Any) -> Self:
        if isinstance(source, cls):
            return source
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            if name == STANDARD_STREAM:
                return cls("standard input", data=sys.stdin.buffer.read())
            path = Path(name)
            if not path.exists():
                raise FileNotFoundError(errno.ENOENT, "There is no such file", name)
            return cls(name, path) if path.is_file() else cls(name, data=path.read_bytes())
        # Form validation often leaves an upload read to its end.
        if hasattr(source, "chunks") and hasattr(source, "seek"):
            source.seek(0)
        content = source.read()
        given = getattr(source, "name", None)
        name = os.fspath(given) if isinstance(given, str | os.PathLike) else "the open file"
        if isinstance(content, str):
            return cls(name, data=content.encode(errors="surrogatepass"), decoded=True)
        return cls(name, data=bytes(content))

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path else len(self.data)

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.path else io.BytesIO(self.data)

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def copy_to(self, destination: Path) -> None:
        if self.path:
            shutil.copyfile(self.path, destination)
        else:
            destination.write_bytes(self.data)

    def equals(self, copy: Path) -> bool:
        if self.path:
            filecmp.clear_cache()
            return filecmp.cmp(self.path, copy, shallow=False)
        return copy.read_bytes() == self.data

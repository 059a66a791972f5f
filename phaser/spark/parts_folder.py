"""Folders of part files, which executors write and the driver publishes."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from phaser.errors import PhaserError
from phaser.formats.base import Format
from phaser.formats.registry import GZIP
from phaser.formats.staging import TEMPORARY


class PartsFolder(NamedTuple):
    path: Path
    # The name of each part's file, by its position.
    names: dict[int, str]

    @classmethod
    def made(cls, path: Path, format: Format, positions: Iterable[int]) -> "PartsFolder":
        extension = format.extensions[0] + (GZIP if path.suffix.lower() == GZIP else "")
        positions = list(positions)
        digits = max(len(str(len(positions))), 5)
        names = {at: f"part-{index:0{digits}}{extension}" for index, at in enumerate(positions)}
        path.mkdir()
        return cls(path.resolve(), names)

    @contextmanager
    def attempt(self, position: int) -> Iterator[Path]:
        """Where an executor writes a part. Spark may run a task twice, even at the same time."""
        if not self.path.is_dir():
            raise self._unshared()
        name = self.names[position]
        attempt = self.path / f"{TEMPORARY}{secrets.token_hex(6)}-{name}"
        yield attempt
        attempt.replace(self.path / name)

    def finish(self) -> None:
        for attempt in self.path.glob(f"{TEMPORARY}*"):
            attempt.unlink(missing_ok=True)
        if set(os.listdir(self.path)) != set(self.names.values()):  # noqa: PTH208
            raise self._unshared()

    def _unshared(self) -> PhaserError:
        return PhaserError(
            f"The executors cannot write {self.path.name!r} where the driver finds it. Put the "
            "working directory and the output on a file system that all machines share, or give "
            "neither and write result.to_spark()."
        )

"""Files appear whole or not at all: each is written under a temporary name, then renamed."""

import os
import secrets
import shutil
from pathlib import Path
from tempfile import gettempdir
from typing import Self

from phaser.formats.source import STANDARD_STREAM

TEMPORARY = ".phaser-tmp-"


class Staging:
    """Files in the making. Leaving the `with` block discards those not committed."""

    def __init__(self, token: str | None = None) -> None:
        # A run that reuses a killed run's token also clears what that left behind.
        self._token = token or secrets.token_hex(6)
        self._folders: dict[Path, Path] = {}
        self._targets: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)

    def path_for(self, target: Path) -> Path:
        """Where to write `target`: under its own name, in a hidden folder beside it."""
        if is_stream(target):
            home, name = Path(gettempdir()), f"{secrets.token_hex(6)}{target.suffix}"
        else:
            target = target.resolve()  # Write through a link rather than replace it.
            home, name = target.parent, target.name
        if home not in self._folders:
            folder = home / f"{TEMPORARY}{self._token}"
            home.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            self._folders[home] = folder
        staged = self._folders[home] / name
        self._targets[staged] = target
        return staged

    def commit(self) -> None:
        """Publish the files in the order in which they were asked for."""
        # An overridden `save` may write no file, or others beside the one it was given.
        strays = {
            path: home / path.name
            for home, folder in self._folders.items()
            for path in folder.iterdir()
        }
        targets, self._targets = self._targets, {}
        for staged, target in {**targets, **strays, **targets}.items():
            if not staged.exists():
                continue
            if is_stream(target):
                _pour(staged, target)
                continue
            if target.exists():
                shutil.copymode(target, staged)
            staged.replace(target)


def is_stream(target: Path) -> bool:
    """Standard output, a pipe or a device, which cannot be replaced."""
    return os.fspath(target) == STANDARD_STREAM or (
        target.exists() and not target.is_file() and not target.is_dir()
    )


def _pour(staged: Path, target: Path) -> None:
    with staged.open("rb") as finished:
        if os.fspath(target) == STANDARD_STREAM:
            # Not `sys.stdout`, which may be redirected to keep steps' chatter out of the data.
            with open(1, "wb", closefd=False) as stream:
                shutil.copyfileobj(finished, stream)
        else:
            with target.open("wb") as stream:
                shutil.copyfileobj(finished, stream)
    staged.unlink()

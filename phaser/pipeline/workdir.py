"""The working directory: one run at a time, and only our own files are ever moved or removed."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path, PurePath

from phaser.errors import PhaserError
from phaser.formats.staging import TEMPORARY, Staging
from phaser.pipeline.job import RECORD, REJECTS
from phaser.pipeline.parts import is_parts_folder, parts_in

PRIVATE = ".phaser"
# Names go in here before their files exist, so that even a killed run's files are known as ours.
_JOURNAL = f"{PRIVATE}/files"
_CHECKSUMS = f"{PRIVATE}/checksums.json"
_DATED = re.compile(r"\d{4}-\d\d-\d\d_\d{6}_\d{6}")


class WorkingDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: list[str] = []
        self._token = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:12]

    @contextmanager
    def locked(self) -> Iterator[None]:
        import filelock

        (self.path / PRIVATE).mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / PRIVATE / "lock", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise PhaserError(
                f"Another run is using the working directory {str(self.path)!r}. "
                "Wait for it to end, or use another directory."
            ) from None
        try:
            for folder in (self.path, self.path / PRIVATE):
                for leftover in folder.glob(f"{TEMPORARY}{self._token}*"):
                    shutil.rmtree(leftover, ignore_errors=True)
            yield
        finally:
            with suppress(OSError):
                self._note_checksums()
            lock.release()

    def _note_checksums(self) -> None:
        """Rejects are made to be edited, and a file's time is too coarse to show every edit."""
        names = _files(self.path, filter(_is_rejects, self.written))
        if sums := {name: _digest(self.path / name) for name in names}:
            self.claim(_CHECKSUMS).write_text(json.dumps(sums), encoding="utf-8")

    def staging(self, purpose: str) -> Staging:
        return Staging(f"{self._token}-{purpose}")

    def claim(self, name: str) -> Path:
        """The path for a file that this run is about to write."""
        if name not in self.written:
            with (self.path / _JOURNAL).open("a", encoding="utf-8") as journal:
                journal.write(f"\n{json.dumps(name)}")
            self.written.append(name)
        return self.path / name

    def check_free(self, names: Iterable[str]) -> None:
        ours = _owned(self.path)
        for name in names:
            if name not in ours and os.path.lexists(self.path / name):
                raise PhaserError(
                    f"This run would write {str(self.path / name)!r}, but a file that phaser did "
                    "not write has that name. Move it, or use another working directory."
                )

    def archive(self) -> dict[Path, Path]:
        """Move the last run's files to a dated folder. Returns where each now is."""
        ours = _owned(self.path)
        names = _files(self.path, ours)
        folders = [name for name in ours if is_parts_folder(self.path / name)]
        moved = {}
        if names:
            when = datetime.fromtimestamp(max((self.path / name).stat().st_mtime for name in names))
            folder = self.path / f"{when:%Y-%m-%d_%H%M%S_%f}"
            if folder.exists():
                folder = self.path / f"{datetime.now():%Y-%m-%d_%H%M%S_%f}"
            (folder / PRIVATE).mkdir(parents=True)
            (folder / _JOURNAL).write_text("\n".join(map(json.dumps, names)), encoding="utf-8")
            # The record goes first, so that it never describes files that have gone.
            for name in sorted(names, key=lambda name: name != RECORD):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                old = (self.path / name).resolve()
                moved[old] = (self.path / name).rename(folder / name)
            # A folder of parts takes along what else is in it, since its name is needed.
            for name in folders:
                (folder / name).mkdir(parents=True, exist_ok=True)
                for other in (self.path / name).iterdir():
                    other.rename(folder / name / other.name)
                (self.path / name).rmdir()
        (self.path / _JOURNAL).unlink(missing_ok=True)
        return moved

    def carry_over(self, name: str, archived: Path) -> None:
        """Make an archived file part of this run too."""
        with self.staging("carry") as staging:
            shutil.copyfile(archived, staging.path_for(self.claim(name)))
            staging.commit()

    def prune(self, keep: int, spare: Iterable[Path]) -> None:
        """Remove all but the latest `keep` earlier runs, leaving files that were edited.

        Files in `spare` are in use.
        """
        in_use = {path.resolve() for path in spare}
        runs = sorted(
            p for p in self.path.iterdir() if _DATED.fullmatch(p.name) and (p / _JOURNAL).exists()
        )
        for folder in runs[: max(len(runs) - keep, 0)]:
            # A part that was edited is of use only with the others.
            edited = {PurePath(name).parts[0] for name in _edited(folder)}
            names = [*_files(folder, _owned(folder)), _JOURNAL]
            files = [folder / name for name in names if PurePath(name).parts[0] not in edited]
            if in_use.isdisjoint(file.resolve() for file in files):
                for file in files:
                    file.unlink(missing_ok=True)
                for parent in sorted({file.parent for file in files} | {folder}, reverse=True):
                    with suppress(OSError):  # Someone else's files are in it.
                        parent.rmdir()


def _edited(folder: Path) -> list[str]:
    """Files changed since their run ended, as rejects are when someone corrects them."""
    times = {n: (folder / n).stat().st_mtime_ns for n in _files(folder, _owned(folder))}
    sums = {}
    with suppress(OSError, ValueError):
        sums = json.loads((folder / _CHECKSUMS).read_bytes())

    def changed(name: str) -> bool:
        if name in sums:
            return bool(_digest(folder / name) != sums[name])
        # The record is written last. Without it the run was killed, and there is no telling.
        return times[name] > times[RECORD] if RECORD in times else _is_rejects(name)

    return [name for name in times if not name.startswith(PRIVATE) and changed(name)]


def _is_rejects(name: str) -> bool:
    return PurePath(name).parts[0].endswith(REJECTS)


def _files(folder: Path, names: Iterable[str]) -> list[str]:
    """Those that exist. A run on Spark has a folder of parts under each name."""
    found = []
    for name in names:
        path = folder / name
        found += [name] if path.is_file() else [f"{name}/{part.name}" for part in parts_in(path)]
    return list(dict.fromkeys(found))


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _owned(folder: Path) -> list[str]:
    names = []
    with suppress(FileNotFoundError):
        for line in (folder / _JOURNAL).read_text(encoding="utf-8").splitlines():
            with suppress(ValueError):  # Cut short by a full disk.
                names.append(json.loads(line))
    # Hidden files are often left behind when a folder is copied, so the record lists ours too.
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        names += record["files"] if "phaser_version" in record else []
    return [name for name in dict.fromkeys(names) if isinstance(name, str) and is_inside(name)]


def is_inside(name: str) -> bool:
    path = PurePath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts

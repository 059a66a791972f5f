"""Publishing, archiving and pruning folders of part files."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from phaser.errors import PhaserError
from phaser.formats.staging import TEMPORARY, Staging
from phaser.pipeline import workdir
from phaser.pipeline.job import RECORD
from phaser.pipeline.workdir import WorkingDirectory

_PART = re.compile(r"part-\d{5,}\.[a-z]+(\.gz)?")


def parts_in(folder: Path) -> list[Path]:
    return [file for file in folder.glob("part-*") if _PART.fullmatch(file.name)]


def holds_only_parts(folder: Path) -> bool:
    return set(folder.iterdir()) == set(parts_in(folder))


class FolderStaging(Staging):
    def commit(self) -> None:
        for staged, target in self._targets.items():
            if staged.is_dir():
                old = staged.parent.with_name(f"{staged.parent.name}-{len(self._folders)}")
                self._folders[old] = old
                old.mkdir()
                if target.is_dir() and not holds_only_parts(target):
                    raise PhaserError(f"{str(target)!r} holds files that phaser did not write.")
                if target.exists():
                    target.rename(old / TEMPORARY)
                staged.rename(target)
        super().commit()


class FolderDirectory(WorkingDirectory):
    def staging(self, purpose: str) -> Staging:
        return FolderStaging(f"{self._token}-{purpose}")

    def archive(self) -> dict[Path, Path]:
        folders = [n for n in workdir._owned(self.path) if (self.path / n).is_dir()]
        for name in folders:
            for part in parts_in(self.path / name):
                self.claim(f"{name}/{part.name}")
        self.written.clear()
        moved = super().archive()
        for old, new in moved.items():
            if _PART.fullmatch(old.name) and old.parent.is_dir():
                for other in old.parent.iterdir():
                    other.rename(new.parent / other.name)
                old.parent.rmdir()
        return moved

    def prune(self, keep: int, spare: Iterable[Path]) -> None:
        in_use = {path.resolve() for path in spare}
        runs = sorted(path.parent.parent for path in self.path.glob(f"[0-9]*/{workdir._JOURNAL}"))
        for run in runs[: max(len(runs) - keep, 0)]:
            names = workdir._owned(run)
            if in_use.isdisjoint((run / name).resolve() for name in names):
                for name in (RECORD, *names, workdir._JOURNAL):
                    if not (run / name).is_dir():
                        (run / name).unlink(missing_ok=True)
                _remove_empty([*(run / name for name in names), run / workdir.PRIVATE, run])


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()

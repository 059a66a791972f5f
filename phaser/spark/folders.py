"""Publishing folders of part files."""

from phaser.errors import PhaserError
from phaser.formats.staging import TEMPORARY, Staging
from phaser.pipeline.parts import holds_only_parts
from phaser.pipeline.workdir import WorkingDirectory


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

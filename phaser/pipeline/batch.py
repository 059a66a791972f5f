"""Which files a batch has, and where each one's output goes."""

import errno
import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from phaser.errors import PhaserError
from phaser.formats.files import FilePath
from phaser.formats.registry import extension_of, format_by_extension
from phaser.formats.staging import is_stream
from phaser.pipeline.job import Node


class Found(type(Path())):  # type: ignore[misc]  # Path itself takes subclasses from 3.12.
    """A file that nobody named: it was in a folder, or matched a pattern."""


class NoFiles(PhaserError):
    """A folder or a pattern that has nothing to read."""

    def __init__(self, filename: str) -> None:
        super().__init__(filename)
        self.filename = filename

    def __str__(self) -> str:
        return f"There are no data files in {self.filename!r}."


def is_many(source: FilePath) -> bool:
    """A folder or a pattern. A file that is really named `d[1].csv` is neither."""
    path = Path(source)
    return path.is_dir() or (
        not path.exists() and glob.escape(os.fspath(source)) != os.fspath(source)
    )


def files_of(sources: FilePath | Iterable[FilePath]) -> list[Path]:
    files: list[Path] = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        path = Path(source)
        if path.is_dir():
            found = [file for file in path.iterdir() if format_by_extension(file.name)]
        elif is_many(source):
            found = list(map(Path, glob.glob(os.fspath(source), recursive=True)))  # noqa: PTH207
        elif path.exists():
            files.append(source if isinstance(source, Found) else path)
            continue
        else:
            raise FileNotFoundError(errno.ENOENT, "There is no such file", os.fspath(source))
        # Not hidden files, nor those that Excel keeps beside an open workbook.
        found = sorted(
            file for file in found if file.is_file() and not file.name.startswith((".", "~$"))
        )
        if not found:
            raise NoFiles(os.fspath(source))
        files += map(Found, found)
    return list({file.resolve(): file for file in files}.values())


def stem_of(file: Path) -> str:
    return file.name.removesuffix(extension_of(file.name))


def with_own_files(node: Node, stem: str) -> Node:
    """The node for one file of a batch, whose outputs must not replace those of another."""

    def own(path: Path) -> Path:
        if is_stream(path):
            return path
        return path.with_name(f"{stem_of(path)}_{stem}{path.name.removeprefix(stem_of(path))}")

    target, letters = node.target, node.dead_letters
    return replace(
        node,
        target=target and target._replace(path=own(target.path)),
        dead_letters=letters and letters._replace(path=own(letters.path)),
    )


def outputs_of(
    files: list[Path], output_dir: FilePath | None, extension: str
) -> Sequence[Path | None]:
    by_stem: dict[str, Path] = {}
    for file in files:
        if (other := by_stem.setdefault(stem_of(file).casefold(), file)) is not file:
            raise PhaserError(
                f"{str(other)!r} and {str(file)!r} would both be converted to "
                f"{stem_of(file) + extension!r}. Rename one, or convert them to different folders."
            )
    if output_dir is None:
        return [None] * len(files)
    outputs = [Path(output_dir, stem_of(file) + extension) for file in files]
    sources = {file.resolve() for file in files}
    for output in outputs:
        if output.resolve() in sources:
            raise PhaserError(
                f"The output {str(output)!r} would overwrite a source. Give another folder."
            )
    return outputs

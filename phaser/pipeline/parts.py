"""Folders of part files, which a run on Spark writes in place of single files."""

import re
from pathlib import Path

from phaser.formats.registry import format_by_extension

_PART = re.compile(r"part-\d{5,}\.[a-z]+(\.gz)?")


def parts_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("part-*") if _PART.fullmatch(file.name))


def holds_only_parts(folder: Path) -> bool:
    return folder.is_dir() and set(folder.iterdir()) == set(parts_in(folder))


def is_parts_folder(path: Path) -> bool:
    """Someone may have added files to it, or deleted every part."""
    return bool(parts_in(path)) or holds_only_parts(path)


def stands_for_a_file(folder: Path, files: list[Path]) -> bool:
    """Whether it is named like a file, and the `files` found in it are all parts."""
    return bool(format_by_extension(folder.name)) and set(files) == set(parts_in(folder))

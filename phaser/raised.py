"""Where in a user's own code an exception was raised."""

import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from traceback import walk_tb
from types import FrameType
from typing import Any, NamedTuple

# Built-in steps call these, and no user's line is then to be found below ours.
_CALLED_BY_US = ("polars", "django", "pandas", "pyspark")
_KEPT = "_phaser_place"
_NOBODYS = (f"{Path(__file__).parent}", sysconfig.get_path("stdlib"))


class Place(NamedTuple):
    """It goes in `run.json`, so it holds nothing of the exception but its class."""

    exception: str
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.exception} raised at {self.file}, line {self.line}, in {self.function}"


# Places in the order met, each after the fields of its events: step, type, column and code.
Places = dict[tuple[Any, ...], None]


def place_of(error: BaseException) -> Place | None:
    """The user's innermost line, rather than one of a library that the user called."""
    if kept := vars(error).get(_KEPT):
        return Place(*kept)
    frames = list(_foreign_frames(error))
    if not frames or (package := _package(frames[0][0])) in _CALLED_BY_US:
        return place_of(error.__cause__) if error.__cause__ not in (None, error) else None
    frame, line = next(
        (frame, line)
        for frame, line in reversed(frames)
        if _package(frame) == package or not _is_installed(frame.f_code.co_filename)
    )
    return Place(type(error).__name__, frame.f_code.co_filename, line, frame.f_code.co_name)


def keep_place(error: BaseException) -> None:
    """For an exception that is to go to another process, which its traceback cannot."""
    vars(error)[_KEPT] = place_of(error)


def _foreign_frames(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    for frame, line in walk_tb(error.__traceback__):
        if _is_foreign(frame.f_code.co_filename):
            yield frame, line


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


@cache
def _is_foreign(file: str) -> bool:
    ours, standard = map(Path(file).is_relative_to, _NOBODYS)
    return not (
        ours or (standard and not _is_installed(file)) or file.startswith(("<frozen", "<phaser"))
    )


def _is_installed(file: str) -> bool:
    # Code that a library generates, as dataclasses do, is in `<string>`.
    return "site-packages" in file or "dist-packages" in file or file == "<string>"

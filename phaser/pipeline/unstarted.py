"""The record of a run whose input never came, so that the last success does not pass for it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from phaser.errors import PhaserError
from phaser.events import ERROR, Event, EventLog
from phaser.formats.files import FilePath
from phaser.pipeline.batch import NoFiles, stem_of
from phaser.pipeline.job import LOG, RECORD, file_stem
from phaser.pipeline.record import write_record
from phaser.pipeline.result import PipelineResult
from phaser.pipeline.workdir import PRIVATE, WorkingDirectory

# In a batch's folder, it stands for files that have no working directory of their own.
_UNSTARTED = f"{PRIVATE}-unstarted"


@contextmanager
def recording_absence(
    name: str, working_dir: FilePath | None, kind: type[WorkingDirectory] = WorkingDirectory
) -> Iterator[None]:
    """If an input turns out to be missing, record a failed run before the error goes on."""
    try:
        yield
    except (FileNotFoundError, NoFiles) as error:
        # The folder may be in use or read-only, and the missing file is still the news.
        with suppress(PhaserError, OSError):
            missing = str(error.filename or "")
            if working_dir and (home := _home(Path(working_dir), missing)):
                _record(kind(home), _failure(name, missing, error))
        raise


def forget_absence(working_dir: FilePath) -> None:
    """A batch has found its files."""
    shutil.rmtree(Path(working_dir, _UNSTARTED), ignore_errors=True)


def _home(folder: Path, missing: str) -> Path | None:
    """Where an earlier run could be taken for this one."""
    if (folder / RECORD).exists() or (folder / PRIVATE).exists():
        return folder
    if not any(folder.glob(f"*/{RECORD}")):
        return None
    own = folder / file_stem(stem_of(Path(missing)))
    return own if (own / RECORD).exists() else folder / _UNSTARTED


def _failure(name: str, missing: str, error: Exception) -> PipelineResult:
    message = str(error)
    if isinstance(error, OSError) and missing:
        message = f"There is no file {missing!r}."
    log = EventLog()
    log.add(Event(None, "read", ERROR, code="not_found", message=message))
    return PipelineResult(name, log, source=missing or None)


def _record(folder: WorkingDirectory, result: PipelineResult) -> None:
    with folder.locked():
        folder.check_free([LOG, RECORD])
        # Nothing is pruned: the last run's checkpoints may be the only good rows there are.
        folder.archive()
        with folder.staging("record") as staging:
            write_record(result, None, folder, staging)
            staging.commit()

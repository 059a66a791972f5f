"""Writing `report.html`, for one run or for each file of a batch."""

import os
from pathlib import Path
from urllib.parse import quote

from phaser.errors import PhaserError
from phaser.formats.files import FilePath
from phaser.formats.staging import Staging, is_stream
from phaser.pipeline.job import RECORD
from phaser.pipeline.workdir import PRIVATE, WorkingDirectory
from phaser.report.page import page, templates
from phaser.report.run_record import RunRecord, runs_in

REPORT = "report.html"
_OURS = b'<meta name="generator" content="phaser">'


def write_report(working_dir: FilePath, output: FilePath | None = None) -> Path:
    """Write the page for the run in `working_dir`, by default to `report.html` there.

    For a batch's folder, write each file's page, and one that lists them.
    """
    folder = Path(working_dir)
    target = folder / REPORT if output is None else Path(output)
    _check_free(target)
    if not (folder / RECORD).exists() and not (folder / PRIVATE).exists() and runs_in(folder):
        html = _batch(folder, target)
    else:
        html = page(RunRecord.open(folder))
        if output is None:
            # The next run then moves it away with this one's other files, so it is never stale.
            (folder / PRIVATE).mkdir(exist_ok=True)
            WorkingDirectory(folder).claim(REPORT)
    with Staging() as staging:
        staging.path_for(target).write_text(html, encoding="utf-8")
        staging.commit()
    return target


def _check_free(target: Path) -> None:
    if is_stream(target) or not target.exists():
        return
    if target.is_dir():
        raise PhaserError(f"{str(target)!r} is a folder. Give a file, such as {REPORT}.")
    with target.open("rb") as stream:
        start = stream.read(1024)
    if start and _OURS not in start:
        raise PhaserError(
            f"{str(target)!r} is not a report, and would be replaced. "
            "Move it, or give another path with --output."
        )


def _batch(folder: Path, target: Path) -> str:
    entries = []
    for own in runs_in(folder):
        link = Path(os.path.relpath(write_report(own), target.parent)).as_posix()
        entries.append((RunRecord.open(own), quote(os.fsencode(link))))
    entries.sort(key=lambda entry: (entry[0].data["success"], -entry[0].data["rows_rejected"]))
    killed = sorted(
        p.parent.name for p in folder.glob(f"*/{PRIVATE}") if not (p.parent / RECORD).exists()
    )
    return templates().get_template("batch.html").render(entries=entries, killed=killed)

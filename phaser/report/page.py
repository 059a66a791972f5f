"""A run as one HTML page that needs no other file, or as a fragment for a notebook."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from phaser.diff.render import lines
from phaser.pipeline.log import count, inferred_facts
from phaser.report import wording
from phaser.report.changes import Change, phase_changes, run_changes
from phaser.report.flow import stages
from phaser.report.problems import Finding, findings
from phaser.report.run_files import rejects_name
from phaser.report.run_record import RunRecord
from phaser.report.run_rows import RunRows, within_memory

# Small enough to send by email, whatever the data.
MOST_BYTES = 2_000_000
_DIFF_BYTES = 600_000
_DIFF_SAMPLES = 5


class Room(NamedTuple):
    """How much is shown."""

    # Problems with sample rows.
    detailed: int
    # Entries of any other list.
    listed: int
    # Columns of a sample row.
    columns: int


_ROOMS = (Room(30, 200, 12), Room(10, 50, 6), Room(3, 10, 3))
_NOTEBOOK = Room(5, 20, 8)


def page(run: RunRecord) -> str:
    rows = RunRows(run)
    with within_memory():
        found = findings(rows, _ROOMS[0].detailed)
        changes = list(_shown(rows))
    for room in _ROOMS:
        html = _render("page.html", run, found, room, changes=changes)
        if len(html.encode()) < MOST_BYTES:
            break
    return html


def fragment(run: RunRecord) -> str:
    """A notebook shows this unasked, so it leaves out the diffs, which read every checkpoint."""
    with within_memory():
        found = findings(RunRows(run), _NOTEBOOK.detailed)
    return _render("notebook.html", run, found, _NOTEBOOK)


def _render(template: str, run: RunRecord, found: list[Finding], room: Room, **more: Any) -> str:
    return (
        templates()
        .get_template(template)
        .render(
            run=run,
            data=run.data,
            findings=found,
            room=room,
            stages=stages(run),
            inferred=list(inferred_facts(run)),
            **more,
        )
    )


def _shown(rows: RunRows) -> Iterator[tuple[str, str, str]]:
    """The title, note and HTML of each diff. Those that no longer fit give only their counts."""
    left = _DIFF_BYTES
    for change in _changes(rows):
        html = ""
        if change.diff:
            tries = (change.diff.to_html_fragment(n, css=False) for n in (_DIFF_SAMPLES, 0))
            html = next((html for html in tries if len(html.encode()) < left // 2), "")
            left -= len(html.encode())
        brief = () if html or not change.diff else lines(change.diff.to_dict(0), brief=True)
        yield change.title, change.why or " ".join(line for line, _ in brief), html


def _changes(rows: RunRows) -> Iterator[Change]:
    changed = 0
    for change in islice(phase_changes(rows), _ROOMS[0].listed):
        changed += bool(change.diff and change.diff.has_changes)
        yield change
    # Otherwise it would repeat one phase's diff.
    if changed > 1:
        yield from run_changes(rows)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("phaser.report"), PackageLoader("phaser.diff")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clip=wording.clip,
        breakable=wording.breakable,
        base_name=wording.base_name,
        duration=wording.duration,
        moment=wording.moment,
        share=wording.share,
        counted=count,
        rejects_name=rejects_name,
        grouped="{:,}".format,
    )
    environment.globals.update(wording=wording)
    return environment

"""The picture of rows flowing down through the phases: a band that streams leave and join.

Each phase is a drawing 100 wide and 100 high, which the page stretches to fit.
"""

from dataclasses import dataclass

from phaser.pipeline.step_result import StepResult
from phaser.report.run_record import RunRecord

# The widest band. The rest of the width is for streams to turn in.
_WIDEST = 68
# One row in a million must still be seen.
_THINNEST = 1.2
_HEIGHT_PER_WIDTH = 1.1


@dataclass(frozen=True)
class Stream:
    kind: str
    rows: int
    path: str


@dataclass(frozen=True)
class Stage:
    phase: StepResult
    # The widths of the band where it enters and leaves.
    top: float
    bottom: float
    band: str
    streams: list[Stream]
    # The phase that its rows come from, if that is not the one above it.
    branch_of: str | None


def stages(run: RunRecord) -> list[Stage]:
    most = max((phase.rows_in + phase.rows_added for phase in run.phases), default=0)
    found = []
    for above, phase in zip([None, *run.phases], run.phases, strict=False):
        parent = run.input_of(phase)
        branch_of = parent.name if parent and parent is not above else None
        found.append(_stage(phase, _WIDEST / (most or 1), branch_of))
    return found


def _stage(phase: StepResult, scale: float, branch_of: str | None) -> Stage:
    def width(rows: int) -> float:
        return round(max(rows * scale, _THINNEST), 2) if rows else 0

    counts = {
        "rejected": phase.rows_rejected,
        "filtered": phase.rows_filtered,
        "added": phase.rows_added,
    }
    counts = {kind: rows for kind, rows in counts.items() if rows}
    top, bottom = width(phase.rows_in), width(phase.rows_out)
    kept = width(max(phase.rows_in - phase.rows_rejected - phase.rows_filtered, 0))
    streams, edge = [], top
    for slot, (kind, rows) in enumerate(counts.items()):
        level = 100 * (slot + 0.5) / len(counts)
        half = min(max(width(rows) * _HEIGHT_PER_WIDTH, 3), 56 / len(counts)) / 2
        if kind == "added":
            inner = max(min(kept, bottom - _THINNEST), 0)
            path = _stream(inner, bottom, 100, level - half, level + half)
        else:
            inner = max(edge - width(rows), 0)
            path = _stream(inner, max(edge, _THINNEST), 0, level + half, level - half)
            edge = inner
        streams.append(Stream(kind, rows, path))
    end = min(kept, bottom) if phase.rows_added else bottom
    return Stage(phase, top, bottom, f"M0 0H{kept}L{end} 100H0Z", streams, branch_of)


def _stream(inner: float, outer: float, edge: float, far: float, near: float) -> str:
    """A ribbon from a stretch of the top or bottom `edge`, turning to end at the right side."""
    points = (inner, edge, inner, far, 100, far, near, outer, near, outer, edge)
    return "M{} {}Q{} {} {} {}V{}Q{} {} {} {}Z".format(*(round(n, 2) for n in points))

"""A run's problems, each with a few of the rows that have it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from phaser.events import DROPPED_ROW, ERROR, FILTERED, WARNING
from phaser.formats.base import MALFORMED
from phaser.pipeline.job import LOG
from phaser.pipeline.log import heading, raised_at
from phaser.pipeline.problems import Problem, printable
from phaser.pipeline.step_result import StepResult
from phaser.raised import Place
from phaser.report.run_files import NotKept
from phaser.report.run_rows import RunRows, only_rows
from phaser.table.names import header_key
from phaser.table.text import text_of

SAMPLES = 5
_KINDS = {"errors": ERROR, "dropped": DROPPED_ROW, "warnings": WARNING}
_KEYS = ["phase", "step", "type", "column", "code"]
_COMMONEST = 4


@dataclass
class Sample:
    row: int | None
    line: int | None
    value: str | None
    message: str
    # Only if the run read several.
    file: str | None = None
    # The row as it entered the phase.
    cells: dict[str, str] = field(default_factory=dict)


@dataclass
class Finding:
    phase: str | None
    step: str | None
    type: str
    column: str | None
    code: str
    count: int
    samples: list[Sample] = field(default_factory=list)
    # What is wrong, if every event says the same.
    shared_remark: str | None = None
    one_a_row: bool = True
    # Values and their counts, if some are repeated.
    commonest: list[tuple[str, int]] = field(default_factory=list)
    # The column's headers in the samples' cells.
    headers: list[str] = field(default_factory=list)
    # What the log says, if the events are gone.
    logged: list[str] = field(default_factory=list)
    raised_at: list[Place] = field(default_factory=list)

    @property
    def key(self) -> tuple[str | None, str | None, str, str | None, str]:
        return self.phase, self.step, self.type, self.column, self.code

    def remark(self, sample: Sample) -> str:
        """The message without the column and value, which a table of samples shows anyway."""
        if self.code == MALFORMED:
            return sample.message.partition(" The row reads: ")[0]
        if not sample.message.startswith(f"{self.column}: found "):
            return sample.message
        rest = sample.message.removeprefix(f"{self.column}: found ")
        for found in (f"'{sample.value}'", f"'{(sample.value or '')[:200]}...'", "no value"):
            if rest.startswith(f"{found}; "):
                return rest.removeprefix(f"{found}; ")
        return sample.message


def findings(rows: RunRows, detailed: int) -> list[Finding]:
    """A fault, then errors, rejections, then warnings. The first `detailed` have samples."""
    found = [
        Finding(
            entry["step_id"], entry["step"], kind, entry["column"], entry["code"], entry["count"]
        )
        for name, kind in _KINDS.items()
        for entry in sorted(rows.run.data[name], key=lambda e: (e["code"] != "fault", -e["count"]))
    ]
    shown = found[:detailed]
    for finding in shown:
        finding.raised_at = raised_at(rows.run.phases, finding.key)
        if finding.code == "fault" and (place := rows.run.data.get("fault_at")):
            finding.raised_at = [Place(*place)]
    if shown:
        _add_samples(shown, rows.run.events)
    for phase in rows.run.phases:
        _add_cells([finding for finding in shown if finding.phase == phase.name], phase, rows)
    if (lacking := [f for f in shown if not f.samples]) and (log := rows.run.file(LOG)):
        _add_logged(lacking, log.read_text(encoding="utf-8", errors="replace").splitlines())
    return found


def _add_samples(shown: Sequence[Finding], events: pl.LazyFrame) -> None:
    keys = pl.LazyFrame([f.key for f in shown], dict.fromkeys(_KEYS, pl.String), orient="row")
    own = events.filter(pl.col("code") != FILTERED).join(
        keys.with_row_index("finding"), _KEYS, nulls_equal=True, maintain_order="left"
    )
    details = pl.struct("row_num", "line", "value", "message")
    first, values = pl.collect_all(
        [
            own.group_by("finding").agg(
                details.head(SAMPLES), once=pl.col("row_num").n_unique() == pl.len()
            ),
            own.filter(pl.col("value").is_not_null(), pl.col("code") != MALFORMED)
            .group_by("finding", "value")
            .len()
            .filter(pl.col("len") > 1)
            .sort("len", "value", descending=[True, False])
            .group_by("finding")
            .head(_COMMONEST),
        ]
    )
    for at, samples, once in first.rows():
        shown[at].one_a_row = once
        shown[at].samples = [Sample(*sample.values()) for sample in samples]
    for at, value, count in values.rows():
        if shown[at].count > SAMPLES:
            shown[at].commonest.append((value, count))
    _add_shared_remarks(shown, own)


def _add_shared_remarks(shown: Sequence[Finding], events: pl.LazyFrame) -> None:
    alike = [set(map(finding.remark, finding.samples)) for finding in shown]
    remarks = pl.Series([said.pop() if len(said) == 1 else None for said in alike], dtype=pl.String)
    remark, message = pl.lit(remarks).gather(pl.col("finding")), pl.col("message")
    says = message.str.ends_with(remark) | (
        (pl.col("code") == MALFORMED) & message.str.starts_with(remark)
    )
    verdicts = events.with_columns(says=says).group_by("finding").agg(pl.col("says").all())
    for at, shared in verdicts.collect().rows():
        shown[at].shared_remark = remarks[at] if shared else None


def _add_cells(shown: Sequence[Finding], phase: StepResult, rows: RunRows) -> None:
    samples = [sample for finding in shown for sample in finding.samples if sample.row]
    cells: dict[int, dict[str, str]] = {}
    for look in (_in_memory, _rejected, _entering):
        if wanted := [s.row for s in samples if s.row and s.row not in cells]:
            with suppress(NotKept):
                cells |= look(phase, rows, wanted)
    for sample in samples:
        assert sample.row
        sample.cells = cells.get(sample.row, {})
        sample.file = file_of(rows, phase, sample.row)
    renamed = phase.route.get("renamed", {})
    for finding in shown:
        headers = next((sample.cells for sample in finding.samples if sample.cells), {})
        named = {finding.column or "", *(finding.column or "").split(", ")}
        keys = set(map(header_key, named)) - {""}
        finding.headers = [h for h in headers if header_key(renamed.get(h, h)) in keys]


def _in_memory(phase: StepResult, rows: RunRows, numbers: list[int]) -> dict[int, dict[str, str]]:
    steps = rows.run.result.phases if rows.run.result else []
    table = next((step.reported for step in steps if step.name == phase.name), None)
    if table is None:
        return {}
    found = table.filter(table.has(pl.Series(numbers, dtype=table.numbers.dtype)))
    pairs = zip(found.numbers, found.records(), strict=True)
    return {n: {name: text_of(cell) or "" for name, cell in row.items()} for n, row in pairs}


def _rejected(phase: StepResult, rows: RunRows, numbers: list[int]) -> dict[int, dict[str, str]]:
    return only_rows(rows.rejected_cells(phase), numbers)


def _entering(phase: StepResult, rows: RunRows, numbers: list[int]) -> dict[int, dict[str, str]]:
    return only_rows(rows.entering(phase)[0], numbers)


def file_of(rows: RunRows, phase: StepResult, number: int) -> str | None:
    """The file that a row came from, if there were several and it can be told."""
    run = rows.run
    first, renumbered = run.reader(phase), run.renumberer(phase)
    if sum(len(step.sources) for step in run.phases) < 2 or renumbered or number > first.rows_in:
        return None
    sources: list[Mapping[str, Any]] = list(reversed(first.sources))
    return next((s["name"] for s in sources if s.get("first_row", 1) <= number), None)


def _add_logged(lacking: Sequence[Finding], log: list[str]) -> None:
    under: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for phase, title, message in _messages(log):
        under[phase, title].append(message)
    for finding in lacking:
        problem = Problem(*finding.key, finding.count, [])
        title = f"{finding.type}: {heading(problem)}"
        lines = under[finding.phase and printable(finding.phase), title]
        places = set(map(printable, finding.raised_at))
        finding.logged = [line for line in lines if line not in places][:SAMPLES]


def _messages(log: list[str]) -> Iterator[tuple[str | None, str, str]]:
    phase, title = None, ""
    for line in log:
        if line.startswith("    "):
            if not line.startswith("    ... and "):
                yield phase, title, line.strip()
        elif line.startswith("  "):
            title = line.strip()
        else:
            title = ""
            phase = line[6:].rpartition(": ")[0] if line.startswith("Phase ") else phase

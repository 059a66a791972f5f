"""What a run recorded, from its working directory or its result. No user's code is imported."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from phaser.errors import PhaserError, listing, suggestion
from phaser.events import FILTERED, SCHEMA, WARNING
from phaser.formats.base import MALFORMED
from phaser.formats.files import FilePath
from phaser.pipeline import PipelineResult
from phaser.pipeline.job import RECORD
from phaser.pipeline.record import EVENTS, record_of
from phaser.pipeline.snapshot import FORMAT_VERSION, part_name
from phaser.pipeline.step_result import StepResult
from phaser.pipeline.workdir import PRIVATE, is_inside


@dataclass(eq=False)
class RunRecord:
    # What `run.json` holds.
    data: dict[str, Any]
    # Where the run's files are now, if anywhere.
    folder: Path | None
    result: PipelineResult | None = None
    phases: list[StepResult] = field(init=False)

    def __post_init__(self) -> None:
        routes = self.data.get("routes", {})
        self.phases = [
            StepResult.from_dict(step | {"route": routes.get(step["step_id"], {})})
            for step in self.data["step_results"]
        ]

    @classmethod
    def open(cls, working_dir: FilePath) -> Self:
        folder = Path(working_dir)
        if not (path := folder / RECORD).is_file():
            raise PhaserError(_why_no_record(folder))
        try:
            data = json.loads(path.read_bytes())
            if data["format_version"] <= FORMAT_VERSION:
                return cls(data, folder)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PhaserError(
                f"{str(path)!r} is damaged, or is not the record of a run ({error!r}). "
                "Run the pipeline again."
            ) from None
        raise PhaserError(f"A later release of phaser wrote {str(path)!r}. Upgrade to read it.")

    @classmethod
    def of(cls, result: PipelineResult) -> Self:
        """A later run may have moved this one's files to a dated folder, or removed them."""
        home = result.working_dir
        for folder in [home, *sorted(home.glob("[0-9]*"), reverse=True)] if home else []:
            with suppress(PhaserError, OSError):
                if (run := cls.open(folder)).data["run_id"] == result.run_id:
                    run.result = result
                    return run
        return cls(record_of(result), None, result)

    def file(self, name: str) -> Path | None:
        """One of the run's files, or a folder of parts, if it is still there."""
        if self.folder and name in self.data["files"] and is_inside(name):
            return self.folder / name if (self.folder / name).exists() else None
        return None

    def phase(self, name: str) -> StepResult:
        by_name = {phase.name: phase for phase in self.phases}
        if name not in by_name:
            raise PhaserError(
                f"The run has no phase {name!r}. It ran {listing(by_name)}."
                + suggestion(name, by_name)
            )
        return by_name[name]

    def input_of(self, phase: StepResult) -> StepResult | None:
        """The phase whose rows this one took."""
        return self._inputs[phase.name]

    def takers_of(self, phase: StepResult) -> list[StepResult]:
        return [other for other in self.phases if self.input_of(other) is phase]

    def ancestry(self, phase: StepResult) -> Iterator[StepResult]:
        """The phase, then its input, and so on back to the one that read a source."""
        step: StepResult | None = phase
        while step:
            yield step
            step = self.input_of(step)

    def reader(self, phase: StepResult) -> StepResult:
        """The phase that read this one's rows from a source."""
        return list(self.ancestry(phase))[-1]

    def renumberer(self, phase: StepResult) -> StepResult | None:
        """The last phase before this one that renumbered its rows."""
        earlier = list(self.ancestry(phase))[1:]
        return next((step for step in earlier if step.route.get("renumbered")), None)

    @cached_property
    def _inputs(self) -> dict[str, StepResult | None]:
        inputs: dict[str, StepResult | None] = {}
        for at, phase in enumerate(self.phases):
            if phase.sources:
                inputs[phase.name] = None
            elif named := phase.route.get("input"):
                inputs[phase.name] = self.phase(named)
            else:
                # Older records and phases that renumber name none: take the latest that fits.
                headers = phase.route.get("headers")
                fitting = (
                    earlier
                    for earlier in reversed(self.phases[:at])
                    if not earlier.final
                    and earlier.rows_out == phase.rows_in
                    and headers in (None, list(earlier.types))
                )
                inputs[phase.name] = next(fitting, None)
        return inputs

    def malformed(self, phase: StepResult) -> int:
        """How many rows of the phase's sources could not be split into cells."""
        return sum(
            entry["count"]
            for entry in (*self.data["errors"], *self.data["dropped"])
            if (entry["step_id"], entry["code"]) == (phase.name, MALFORMED)
        )

    def replaced(self, phase: StepResult) -> int | None:
        """How many of the rows that count as filtered a step replaced, if the record tells."""
        if not phase.rows_added or not phase.rows_filtered:
            return 0
        if not self.knows_filtered(phase):
            return None
        return phase.rows_filtered - self._filtered_events(phase)

    def _filtered_events(self, phase: StepResult) -> int:
        events = self.events.filter(phase=phase.name, code=FILTERED)
        return int(events.select(pl.len()).collect().item())

    def knows_rejected(self, phase: StepResult) -> bool:
        """Whether each row that the phase rejected has its event. Spark lists only so many."""
        events = self.events.filter(
            pl.col("type") != WARNING, pl.col("code") != FILTERED, phase=phase.name
        )
        listed = events.select(pl.col("row_num").drop_nulls().n_unique()).collect().item()
        return bool(listed >= phase.rows_rejected)

    def knows_filtered(self, phase: StepResult) -> bool:
        """Whether each row that the phase filtered has its event. Resuming restores none."""
        if not self.has_all_events or phase in self.restored:
            return False
        # Spark lists only so many. Its runs are those that write folders.
        paths = (self.file(name) for name in self.data.get("files", []))
        if phase.rows_added and not any(path and path.is_dir() for path in paths):
            return True
        listed = self._filtered_events(phase)
        return listed == phase.rows_filtered or (not listed and bool(phase.rows_added))

    @cached_property
    def restored(self) -> list[StepResult]:
        """The phases that a resumed run took from the one before."""
        names = [phase.name for phase in self.phases]
        resumed = self.data["resumed_from"]
        return self.phases[: names.index(resumed)] if resumed in names else []

    @cached_property
    def has_all_events(self) -> bool:
        """Older records have few, and a copy may have left the hidden folder behind."""
        return bool(
            self.result
            or self.file(EVENTS)
            or ("routes" in self.data and EVENTS not in self.data["files"])
        )

    @cached_property
    def events(self) -> pl.LazyFrame:
        if self.result and not self.file(EVENTS):
            return self.result.events.lazy()
        # What resuming keeps has the problems of most phases.
        kept = [part_name(phase.name, "events.arrow") for phase in self.phases]
        paths = filter(None, map(self.file, [EVENTS] if self.has_all_events else kept))
        return pl.concat([SCHEMA.to_frame().lazy(), *map(scan_arrow, paths)])


def scan_arrow(path: Path) -> pl.LazyFrame:
    try:
        frame = pl.scan_ipc(path.absolute(), glob=False)
        frame.collect_schema()
    except (pl.exceptions.PolarsError, OSError):
        raise PhaserError(f"{str(path)!r} is damaged. Remove it to go on without it.") from None
    return frame


def runs_in(folder: Path) -> list[Path]:
    """The working directories of a batch, or a working directory's earlier runs."""
    return sorted(path.parent for path in folder.glob(f"*/{RECORD}"))


def _why_no_record(folder: Path) -> str:
    name = repr(os.fspath(folder))
    if not folder.is_dir():
        return f"There is no folder {name}. Give the working directory of a run."
    others = listing((str(path) for path in runs_in(folder)), most=5)
    if (folder / PRIVATE).is_dir():
        earlier = f" Earlier runs are in {others}." if runs_in(folder) else ""
        return f"The last run in {name} left no {RECORD}: it is still going or was killed.{earlier}"
    if runs_in(folder):
        return f"{name} holds a batch, with a working directory for each file. Give one: {others}."
    return f"{name} has no {RECORD}. Give the working directory of a run."

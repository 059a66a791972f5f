"""The one event log. The text log, rejects files and results are views of it."""

from collections.abc import Iterable, Sequence
from typing import Any, Final, NamedTuple

import polars as pl

from phaser.policy import ON_ERROR_DROP_ROW, ON_ERROR_WARN
from phaser.table import ROW_NUM_TYPE, Origin

ERROR: Final = "ERROR"
WARNING: Final = "WARNING"
DROPPED_ROW: Final = "DROPPED_ROW"

# The code of a row that a step left out on purpose. It is not a problem.
FILTERED: Final = "filtered"

SCHEMA: Final = pl.Schema(
    {
        "phase": pl.String,
        "step": pl.String,
        "type": pl.String,
        "row_num": ROW_NUM_TYPE,
        "line": pl.UInt32,
        "column": pl.String,
        "value": pl.String,
        "code": pl.String,
        "message": pl.String,
    }
)

_SHOWN_CHARACTERS = 200
_BUFFERED = 10_000


class Event(NamedTuple):
    phase: str | None
    step: str | None
    type: str
    row_num: int | None = None
    line: int | None = None
    column: str | None = None
    value: str | None = None
    code: str = "raised"
    message: str = ""


def event_type(policy: str) -> str:
    """The kind of event that a bad row causes under `policy`."""
    return {ON_ERROR_WARN: WARNING, ON_ERROR_DROP_ROW: DROPPED_ROW}.get(policy, ERROR)


def about_cell(column: pl.Expr, value: pl.Expr, remark: pl.Expr) -> pl.Expr:
    """The message for a bad cell: its column and value, then what is wrong."""
    short = pl.when(value.str.len_bytes() > _SHOWN_CHARACTERS)
    shown = short.then(value.str.head(_SHOWN_CHARACTERS) + "...").otherwise(value)
    found = pl.when(value != "").then(pl.format("'{}'", shown)).otherwise(pl.lit("no value"))
    return pl.concat_str(column, pl.lit(": found "), found, pl.lit("; "), remark)


class EventLog:
    """Events as frames, so that a million bad rows are not a million Python objects."""

    def __init__(self) -> None:
        # Gives each event its file line.
        self.origin = Origin()
        self.error_count = 0
        self._batches: list[pl.DataFrame] = []
        self._filtered: set[int] = set()
        self._buffer: list[Event] = []

    def add(self, event: Event) -> None:
        message = event.message.encode(errors="backslashreplace").decode()
        self._buffer.append(event._replace(message=message))
        self.error_count += event.type == ERROR
        if len(self._buffer) >= _BUFFERED:
            self.flush()

    def add_many(self, varying: pl.DataFrame, **shared: Any) -> None:
        """Add one event per row of `varying`; `shared` gives the fields that it lacks."""
        self.flush()
        if varying.is_empty():
            return
        if shared.get("code") == FILTERED:
            self._filtered.add(len(self._batches))
        fields = [
            pl.col(name).cast(dtype)
            if name in varying.columns
            else pl.lit(shared.get(name), dtype).alias(name)
            for name, dtype in SCHEMA.items()
        ]
        batch = varying.with_columns(fields).select(SCHEMA.names())
        self.error_count += int((batch["type"] == ERROR).sum())
        self._append(batch)

    def flush(self) -> None:
        if self._buffer:
            buffered, self._buffer = self._buffer, []
            self._append(pl.DataFrame(buffered, schema=SCHEMA, orient="row"))

    def _append(self, batch: pl.DataFrame) -> None:
        lines = self.origin.lines_of(batch["row_num"])
        self._batches.append(batch.with_columns(pl.col("line").fill_null(lines)))

    def mark(self) -> int:
        """A place in the log, for `problems(since=...)`."""
        self.flush()
        return len(self._batches)

    def problems(self, since: int = 0) -> pl.DataFrame:
        """Events other than rows filtered on purpose."""
        indexes = range(since, self.mark())
        return _joined(self._batches[index] for index in indexes if index not in self._filtered)

    def frame(self) -> pl.DataFrame:
        self.flush()
        return _joined(self._batches)


def _joined(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    frames: Sequence[pl.DataFrame] = list(batches)
    return pl.concat(frames, rechunk=False) if frames else SCHEMA.to_frame()

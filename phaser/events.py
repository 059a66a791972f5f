"""The one event log. The text log, rejects files and results are views of it."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any, Final, NamedTuple

import polars as pl

from phaser.policy import ON_ERROR_DROP_ROW, ON_ERROR_WARN
from phaser.table import ROW_NUM_TYPE, Origin
from phaser.table.cells import Loading
from phaser.table.chunk import Chunk, cut
from phaser.table.values import filled_with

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
_BATCH_ROWS = 2**18
_FIELDS: Final = tuple(SCHEMA)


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


class _Batch(NamedTuple):
    varying: Chunk
    shared: dict[str, Any]
    # Its lowest and highest row numbers.
    span: tuple[Any, Any]

    def column(self, name: str) -> pl.Series:
        if name in self.varying.columns:
            return self.varying.column(name)
        return filled_with(self.shared.get(name), len(self.varying), SCHEMA[name]).alias(name)

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame(list(map(self.column, names)))


class Problems:
    """Some events, none about a filtered row. Later ones do not join them."""

    def __init__(self, batches: Sequence[_Batch]) -> None:
        self._batches = [batch for batch in batches if batch.span[0] is not None]

    def rows(self, field: str | None = None, *values: str) -> pl.Series:
        """The row number of each, or of each whose `field` has one of `values`."""
        found = [pl.Series("row_num", dtype=ROW_NUM_TYPE)]
        for batch in self._batches:
            numbers = batch.column("row_num")
            if field:
                cells = batch.column(field)
                numbers = numbers.filter(reduce(or_, (cells == value for value in values)))
            found.append(numbers.drop_nulls() if numbers.has_nulls() else numbers)
        return pl.concat(found)

    def about(self, numbers: pl.Series) -> pl.DataFrame:
        """Those that concern these rows, and perhaps some that concern rows between them."""
        low, high = numbers.min() or 0, numbers.max() or 0
        found = []
        for batch in self._batches:
            if low <= batch.span[0] and batch.span[1] <= high and len(self._batches) == 1:
                found.append(batch.frame(_FIELDS))
            elif batch.span[0] <= high and low <= batch.span[1]:
                wanted = batch.column("row_num").is_in(numbers.implode())
                found += [batch.frame(_FIELDS).filter(wanted)] if wanted.any() else []
        return _joined(found)


class EventLog:
    """Events in chunks, so that a million bad rows are not a million Python objects."""

    def __init__(self) -> None:
        # Gives each event its file line.
        self.origin = Origin()
        self.error_count = 0
        self._batches: list[_Batch] = []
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
        if "type" in varying.columns:
            self.error_count += int((varying["type"] == ERROR).sum())
        elif shared.get("type") == ERROR:
            self.error_count += varying.height
        self._append(varying, shared)

    def flush(self) -> None:
        if self._buffer:
            buffered, self._buffer = self._buffer, []
            self._append(pl.DataFrame(buffered, schema=SCHEMA, orient="row"), {})

    def _append(self, varying: pl.DataFrame, shared: dict[str, Any]) -> None:
        for part in cut(varying, _BATCH_ROWS):
            fields = {c.name: c.cast(SCHEMA[c.name]) for c in part if c.name in SCHEMA}
            for name in ("row_num", "line"):
                fields.setdefault(name, filled_with(shared.get(name), part.height, SCHEMA[name]))
            numbers, lines = fields["row_num"], fields["line"]
            fields["line"] = lines.zip_with(lines.is_not_null(), self.origin.lines_of(numbers))
            span = numbers.min(), numbers.max()
            self._batches.append(_Batch(Chunk.of(pl.DataFrame(fields)), shared, span))

    def mark(self) -> int:
        """A place in the log, for `since`."""
        self.flush()
        return len(self._batches)

    def batches(
        self, since: int = 0, fields: Sequence[str] = _FIELDS, filtered: bool = False
    ) -> Sequence[pl.DataFrame]:
        """The events so far, loaded some at a time. Rows `filtered` on purpose are no problem."""
        return Loading(self._held(since, filtered), lambda batch: batch.frame(fields))

    def _held(self, since: int, filtered: bool = False) -> list[_Batch]:
        self.flush()
        return [b for b in self._batches[since:] if filtered or b.shared.get("code") != FILTERED]

    def warned_of_a_row(self, before: int) -> bool:
        """Whether a warning that came before this mark is about a row."""
        batches = (batch.frame(["type", "row_num"]) for batch in self._batches[:before])
        return any(batch.filter(type=WARNING)["row_num"].count() for batch in batches)

    def since(self, mark: int) -> "Problems":
        return Problems(self._held(mark))

    def problems(self, since: int = 0) -> pl.DataFrame:
        """Events other than rows filtered on purpose, all in memory."""
        return _joined(self.batches(since))

    def frame(self) -> pl.DataFrame:
        return _joined(self.batches(filtered=True))


def _joined(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    first, *others = list(batches) or [SCHEMA.to_frame()]
    return pl.concat([first, *others], rechunk=False) if others else first

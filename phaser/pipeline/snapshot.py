"""What a checkpoint file cannot hold, saved beside it so that a run can resume exactly."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from phaser.context import Context
from phaser.events import SCHEMA
from phaser.extras import Extra, ExtraMapping, holder_for
from phaser.formats.csv.write import read_own
from phaser.pipeline.job import file_stem
from phaser.pipeline.stored import Unstorable, decode, encode
from phaser.pipeline.workdir import PRIVATE
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin, Table
from phaser.table.cells import Cells, Loading
from phaser.table.streams import read_arrow, write_arrow
from phaser.table.values import series_of

FORMAT_VERSION = 1
PARTS = ("state.json", "columns.arrow", "lines.arrow", "events.arrow")

# Types that a CSV checkpoint gives back exactly. Other columns are stored again.
_EXACT = {
    str(dtype): dtype
    for dtype in (pl.String(), pl.Int64(), pl.Float64(), pl.Boolean(), pl.Date(), pl.Datetime("us"))
}


def part_name(phase: str, part: str) -> str:
    return f"{PRIVATE}/{file_stem(phase)}.{part}"


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            total = zlib.crc32(block, total)
    return total


@dataclass
class Snapshot:
    """The state of a run when a phase has passed."""

    table: Table
    events: Sequence[pl.DataFrame]
    state: dict[str, Any]

    @classmethod
    def take(cls, table: Table, events: Sequence[pl.DataFrame], **state: Any) -> Self:
        origin = table.origin
        kept = ("last_number", "semicolons", "conventions", "repeated", "respelt", "renumberings")
        state |= {
            "format_version": FORMAT_VERSION,
            "open_headers": table.open_headers,
            "origin": {name: getattr(origin, name) for name in kept},
            "variables": {},
            "extras": {},
        }
        return cls(table, events, state)

    def keep_context(self, context: Context, given: Mapping[str, Any]) -> None:
        """`given` are the variables that the run began with."""
        for name, value in context.variables.items():
            # An object that the caller gave, such as a connection, will be given again.
            theirs = name in given and given[name] is value
            if not theirs or isinstance(value, list | dict | set):
                self._keep("variables", name, value, optional=theirs)
        for name, extra in context.extras.items():
            is_dict = isinstance(extra, ExtraMapping) and isinstance(extra.data, dict)
            self._keep("extras", name, dict(extra.data) if is_dict else extra.data)

    def _keep(self, group: str, name: str, value: Any, optional: bool = False) -> None:
        try:
            self.state[group][name] = encode(value)
        except (Unstorable, RecursionError) as error:
            if not optional:
                self._cannot(f"the {group.removesuffix('s')} {name!r}", error)

    def _cannot(self, holder: str, error: Exception) -> None:
        kind = error if isinstance(error, Unstorable) else "that contains itself"
        self.state.setdefault("refusal", f"{holder} held a value that cannot be stored ({kind})")

    def write(self, path_for: Callable[[str], Path], checkpoint: Path | None) -> None:
        """`checkpoint` is the phase's CSV file as the engine wrote it, if there is one."""
        table, state = self.table, self.state
        state["checksum"] = checkpoint and checksum(checkpoint)
        state["columns"] = {}
        stored: dict[str, Sequence[Cells]] = {}
        for position, name in enumerate([*table.headers, PHASER_ROW_NUM]):
            cells = table.cells(name)
            if checkpoint and (name == PHASER_ROW_NUM or all(map(_survives_csv, cells))):
                how = str(cells[0].dtype)
            elif cells[0].dtype == pl.Object:
                how = "encoded"
                stored[str(position)] = [Cells(self._encoded(name, p)) for p in table.parts(name)]
            else:
                how = "stored"
                stored[str(position)] = cells
            state["columns"][name] = how
        lines = table.origin.lines
        chunks = table.select([]).with_columns(stored).held
        columns = Loading(chunks, lambda chunk: chunk.select(stored).frame())
        write_arrow(columns if stored else [pl.DataFrame()], path_for("columns.arrow"))
        pl.DataFrame([] if lines is None else [lines]).write_ipc(path_for("lines.arrow"))
        write_arrow(self.events or [SCHEMA.to_frame()], path_for("events.arrow"), "lz4")
        path_for("state.json").write_text(json.dumps(state), encoding="utf-8")

    def _encoded(self, name: str, values: pl.Series) -> pl.Series:
        try:
            cells = [json.dumps(encode(value)) for value in values.to_list()]
        except (Unstorable, RecursionError) as error:
            self._cannot(f"the column {name!r}", error)
            return pl.Series(dtype=pl.String).clear(len(values))
        return pl.Series(cells, dtype=pl.String)


def _survives_csv(cells: Cells) -> bool:
    if cells.dtype == pl.String:
        # Null and empty text are written alike.
        return not cells.may_have_nulls
    return str(cells.dtype) in _EXACT


def restore_table(
    state: Mapping[str, Any], path_of: Callable[[str], Path], checkpoint: Path, chunk_rows: int
) -> Table:
    kinds: dict[str, str] = state["columns"]

    def restored(text: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
        columns = []
        for position, (name, how) in enumerate(kinds.items()):
            if how == "encoded":
                values = series_of(name, [decode(json.loads(c)) for c in stored[str(position)]])
            elif how == "stored":
                values = stored[str(position)]
            else:
                values = _parsed(text[str(position)], _EXACT.get(how, ROW_NUM_TYPE()))
            columns.append(values.alias(name))
        return pl.DataFrame(columns)

    def pieces() -> Iterator[pl.DataFrame]:
        path = path_of("columns.arrow")
        if state["checksum"] is None:
            yield from (restored(pl.DataFrame(), stored) for stored in read_arrow(path))
            return
        batches = read_arrow(path)
        stored = next(batches)
        for text in read_own(checkpoint, len(kinds)):
            while stored.width and stored.height < text.height:
                stored = pl.concat([stored, next(batches)], rechunk=False)
            yield restored(text, stored.head(text.height))
            stored = stored.slice(text.height)

    lines = pl.concat(read_arrow(path_of("lines.arrow")))
    origin = Origin(
        **state["origin"], lines=lines.to_series() if lines.width else None, chunk_rows=chunk_rows
    )
    return Table([], origin, open_headers=state["open_headers"]).with_pieces(pieces())


def _parsed(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype == pl.String:
        return text.fill_null("")
    if dtype == pl.Boolean:
        return text == "true"
    if dtype == pl.Date:
        return text.str.to_date("%Y-%m-%d")
    if dtype == pl.Datetime:
        return text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")
    return text.cast(dtype)


def restore_events(path_of: Callable[[str], Path]) -> Iterator[pl.DataFrame]:
    return read_arrow(path_of("events.arrow"))


def restore_context(
    state: Mapping[str, Any], context: Context, holders: Mapping[str, Extra]
) -> None:
    """Put back variables and extras. `holders` are the declared ones, for their kind of dict."""
    context.variables.update({name: decode(value) for name, value in state["variables"].items()})
    for name, stored in state["extras"].items():
        data = decode(stored)
        holder = context.extras.get(name) or holders.get(name)
        if (
            isinstance(holder, ExtraMapping)
            and isinstance(holder.data, dict)
            and isinstance(data, dict)
        ):
            like = holder.fresh().data
            like.clear()
            like.update(data)
            data = like
        context.extras[name] = holder_for(name, data)

"""What a checkpoint file cannot hold, saved beside it so that a run can resume exactly."""

import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from phaser.context import Context
from phaser.extras import Extra, ExtraMapping, holder_for
from phaser.pipeline.job import file_stem
from phaser.pipeline.stored import Unstorable, decode, encode
from phaser.pipeline.workdir import PRIVATE
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin, Table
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
    events: pl.DataFrame
    state: dict[str, Any]

    @classmethod
    def take(cls, table: Table, events: pl.DataFrame, **state: Any) -> Self:
        origin = table.origin
        kept = ("last_number", "semicolons", "conventions", "repeated")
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
        stored = []
        for position, name in enumerate([*table.headers, PHASER_ROW_NUM]):
            values = table.column(name).alias(str(position))
            if checkpoint and (name == PHASER_ROW_NUM or _survives_csv(values)):
                how = str(values.dtype)
            elif values.dtype == pl.Object:
                how = "encoded"
                stored.append(self._encoded(name, values))
            else:
                how = "stored"
                stored.append(values)
            state["columns"][name] = how
        lines = table.origin.lines
        pl.DataFrame(stored).write_ipc(path_for("columns.arrow"))
        pl.DataFrame([] if lines is None else [lines]).write_ipc(path_for("lines.arrow"))
        self.events.write_ipc(path_for("events.arrow"), compression="lz4")
        path_for("state.json").write_text(json.dumps(state), encoding="utf-8")

    def _encoded(self, name: str, values: pl.Series) -> pl.Series:
        try:
            cells = [json.dumps(encode(value)) for value in values.to_list()]
        except (Unstorable, RecursionError) as error:
            self._cannot(f"the column {name!r}", error)
            return pl.Series(values.name, dtype=pl.String).clear(len(values))
        return pl.Series(values.name, cells, dtype=pl.String)


def _survives_csv(values: pl.Series) -> bool:
    if values.dtype == pl.String:
        # Null and empty text are written alike.
        return not values.has_nulls()
    return str(values.dtype) in _EXACT


def restore_table(
    state: Mapping[str, Any], path_of: Callable[[str], Path], checkpoint: Path, chunk_rows: int
) -> Table:
    stored = _read(path_of("columns.arrow"))
    kinds: dict[str, str] = state["columns"]
    text = pl.DataFrame()
    if state["checksum"] is not None:
        schema = dict.fromkeys(map(str, range(len(kinds))), pl.String)
        with checkpoint.open("rb") as stream:
            text = pl.read_csv(
                b"\n" + stream.read(), has_header=False, schema=schema, skip_lines=1
            )[1:]
    columns = []
    for position, (name, how) in enumerate(kinds.items()):
        if how == "encoded":
            values = series_of(name, [decode(json.loads(cell)) for cell in stored[str(position)]])
        elif how == "stored":
            values = stored[str(position)]
        else:
            values = _parsed(text[str(position)], _EXACT.get(how, ROW_NUM_TYPE()))
        columns.append(values.alias(name))
    lines = _read(path_of("lines.arrow"))
    origin = Origin(
        **state["origin"], lines=lines.to_series() if lines.width else None, chunk_rows=chunk_rows
    )
    frame = pl.DataFrame(columns)
    return Table([frame], origin, open_headers=state["open_headers"]).with_frame(frame)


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


def restore_events(path_of: Callable[[str], Path]) -> pl.DataFrame:
    return _read(path_of("events.arrow"))


def _read(path: Path) -> pl.DataFrame:
    return pl.read_ipc(path.read_bytes())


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

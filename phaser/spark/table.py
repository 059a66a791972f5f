"""A table whose parts are on the executors."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any, Self, TypeVar

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from phaser.errors import PhaserError
from phaser.spark.part import FACTS, Made, Part, blank_frame
from phaser.spark.shape import Schema, as_type, common_schema, conformed, native_type, sketch_of
from phaser.spark.shipping import loads
from phaser.spark.store import Letters, Store, positions, reported, rows_in, stored
from phaser.spark.tasks import Batches, Kept, mapped
from phaser.table import Origin, Table
from phaser.table.native import native
from phaser.table.records import Record
from phaser.table.values import tighten

T = TypeVar("T")
Change = Callable[[Part], Part]

_MOST_ROWS = 2**32 - 2


@dataclass(frozen=True, eq=False)
class SparkTable:
    """The driver knows its shape. Only `collected` and what calls it bring rows there."""

    # The columns `position` and `data`, and `received` after `receiving`.
    parts: DataFrame
    # In order, by position.
    heights: Mapping[int, int]
    schema: Schema
    origin: Origin
    open_headers: bool = False
    # Quick changes, made each time that a part is loaded.
    pending: Sequence[Change] = ()
    # What keeps `parts` on the executors.
    holders: Sequence[Kept] = field(default=(), repr=False)
    # How many rows of its source could not be split into cells.
    malformed: int = 0

    def __post_init__(self) -> None:
        if self.origin.last_number > _MOST_ROWS:
            raise PhaserError(f"A run numbers at most {_MOST_ROWS:,} rows. Split the source.")

    @property
    def session(self) -> SparkSession:
        return self.parts.sparkSession

    @property
    def headers(self) -> list[str]:
        return list(self.schema)

    @property
    def height(self) -> int:
        return sum(self.heights.values())

    @property
    def tasks(self) -> int:
        """How many tasks to spread a shuffle of these rows over."""
        least = self.session.sparkContext.defaultParallelism
        return max(min(least, len(self.heights)), self.height // 2**20, 1)

    def blank(self) -> Part:
        """A part with the columns and no rows, for the driver to try things on."""
        frame = blank_frame(self.schema)
        return Part(0, frame, FACTS.to_frame(), {}, self.origin, self.open_headers)

    # Work on the executors

    def ask(self, question: Callable[[Part], T]) -> dict[int, T]:
        """Each part's answer, by position."""
        return reported(self.parts, self._work(lambda part: Made(None, question(part))))

    def remake(self, work: Callable[[Part], Made]) -> Store:
        return stored(self.parts, self._work(work))

    def exposed(self, columns: Callable[[Part], pl.DataFrame], schema: pa.Schema) -> DataFrame:
        """Real Spark columns, made from each part."""
        load = self._loader()

        def work(batches: Batches) -> Batches:
            for part in load(batches):
                yield from columns(part).to_arrow().cast(schema).to_batches()

        return mapped(self.parts, work, from_arrow_schema(schema, prefer_timestamp_ntz=True))

    def _work(self, work: Callable[[Part], Made]) -> Callable[[Batches], Any]:
        load = self._loader()
        return lambda batches: ((part.position, work(part)) for part in load(batches))

    def _loader(self) -> Callable[[Batches], Iterator[Part]]:
        return partial(_loaded, self.blank(), self.pending, set(self.heights))

    def hand_over(self) -> None:
        for kept in self.holders:
            kept.hand_over()

    # Other tables

    def now_in(self, store: Store, heights: Mapping[int, int]) -> Self:
        """The table that `remake` made."""
        table = replace(self, parts=store.parts, heights=heights, pending=(), holders=[store.kept])
        return table.occupied()

    def occupied(self) -> Self:
        """Without the parts that have no rows, but for one if none has any."""
        heights = {at: rows for at, rows in self.heights.items() if rows}
        return replace(self, heights=heights or {next(iter(self.heights)): 0})

    def changed(self, change: Change, **known: Any) -> Self:
        return replace(self, pending=[*self.pending, change], **known)

    def since(self, earlier: "SparkTable") -> Change:
        """The changes that made this table of `earlier`."""
        return partial(reduce, _changed, self.pending[len(earlier.pending) :])

    def shaped(self, schema: Schema, gap: Any = None) -> Self:
        return self.changed(partial(conformed, schema, gap), schema=schema)

    def receiving(self, letters: Letters, only: Iterable[int] | None = None) -> Self:
        """With `letters` in each part's `received`. `only` may name parts that are yet to be."""
        table = self
        if only is not None:
            heights = {at: self.heights.get(at, 0) for at in sorted(only)}
            parts = self.parts
            if new := heights.keys() - self.heights.keys():
                empty = positions(self.session, sorted(new))
                parts = parts.unionByName(empty, allowMissingColumns=True)
            table = replace(self, parts=parts, heights=heights)
        holders = [*self.holders, *letters.holders]
        return replace(table, parts=letters.joined_to(table.parts), holders=holders)

    def select(self, names: Sequence[str]) -> Self:
        if list(names) == self.headers:
            return self
        return self.shaped({name: self.schema[name] for name in names})

    def renumbered(self) -> Self:
        firsts = starts_of(self.heights)

        def change(part: Part) -> Part:
            numbers = pl.int_range(1, part.frame.height + 1, eager=True)
            part = part.numbered(numbers + firsts[part.position])
            # To the run's outcomes these are new rows.
            return replace(part, facts=part.facts.with_columns(warned=False, warned_before=False))

        origin = self.blank().table().renumbered().origin
        known = replace(self.origin, last_number=self.height, conventions=origin.conventions)
        return self.changed(change, origin=replace(known, renumberings=origin.renumberings))

    def tightened(self) -> Self:
        """Absent cells as nulls, and native types wherever they now fit."""
        return self._retyped(self.headers, tighten, lambda found, n: common_schema(found, [n])[n])

    def natively(self, names: Collection[str] | None = None) -> Self:
        """With what `native` makes of each whole column."""
        return self._retyped(
            self.headers if names is None else names,
            lambda values: native(tighten(values)),
            lambda found, name: native_type([sketch[name] for sketch in found]),
        )

    def _retyped(
        self,
        names: Collection[str],
        convert: Callable[[pl.Series], pl.Series],
        agree: Callable[[list[dict[str, pl.Series]], str], pl.DataType],
    ) -> Self:
        if not (names := [name for name in names if self.schema[name] == pl.Object]):
            return self
        sketches = self.ask(lambda part: sketch_of([convert(part.frame[n]) for n in names]))
        types = {name: agree(list(sketches.values()), name) for name in names}

        def retyped(values: pl.Series) -> pl.Series:
            if (dtype := types.get(values.name)) is None:
                return values
            return as_type((tighten if dtype == pl.Object else convert)(values), dtype)

        return self.changed(
            lambda part: part.with_columns(list(map(retyped, part.columns))),
            schema=self.schema | types,
        )

    # For a user who asks for the rows

    def collected(self) -> Table:
        frames = list(self.ask(lambda part: part.frame).values())
        return Table(frames, self.origin, self.open_headers)

    def frame(self) -> pl.DataFrame:
        return self.collected().frame()

    def records(self) -> list[Record]:
        return self.collected().records()


def starts_of(counts: Mapping[int, int], first: int = 0) -> dict[int, int]:
    """For each part, the total of the counts before it."""
    return dict(zip(counts, accumulate(counts.values(), initial=first), strict=False))


def _changed(part: Part, change: Change) -> Part:
    return change(part)


def _loaded(
    blank: Part, pending: Sequence[Change], wanted: set[int], batches: Batches
) -> Iterator[Part]:
    for row in rows_in(batches):
        if (position := row["position"].as_py()) not in wanted:
            continue
        part = replace(blank, position=position)
        if row["data"].is_valid:
            frame, facts, marks = loads(row["data"].as_buffer())
            part = replace(part, frame=frame, facts=facts, marks=marks)
            part = reduce(_changed, pending, part)
        if "received" in row and row["received"].is_valid:
            part = replace(part, received=pl.Series(row["received"].values).struct.unnest())
        yield part

"""A Spark DataFrame as a table. Its rows are numbered in the order of its partitions."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from phaser.errors import PhaserError, TableError, listing
from phaser.formats.base import Loaded
from phaser.spark.part import Made
from phaser.spark.reading.pieces import PART_BYTES, part_rows, parts_of, shifted
from phaser.spark.store import positions, stored
from phaser.spark.table import SparkTable, starts_of
from phaser.spark.tasks import Batches
from phaser.table import CHUNK_ROWS, PHASER_ROW_NUM, Origin, Table


def table_of(frame: DataFrame, chunk_rows: int = CHUNK_ROWS) -> SparkTable:
    names = frame.columns
    if twice := {name for name in names if names.count(name) > 1}:
        message = f"The frame has two columns named {listing(twice)}. Rename one."
        raise TableError(message, code="duplicate_column")
    if frame.isStreaming:
        raise PhaserError("The frame is a stream. Run on each of its batches, with foreachBatch.")
    store = stored(_plain(frame), partial(_read, names, chunk_rows))
    heights = {at: piece.height for at, piece in store.reports.items()}
    origin = Origin(last_number=sum(heights.values()), chunk_rows=chunk_rows)
    if not heights:
        schema = {name: dtype for name, dtype in schema_of(frame).items() if name != PHASER_ROW_NUM}
        parts = positions(frame.sparkSession, [0]).withColumn("data", F.lit(None).cast("binary"))
        return SparkTable(parts, {0: 0}, schema, origin)
    schema = {name: cell.dtype for name, cell in next(iter(store.reports.values())).sketch.items()}
    table = SparkTable(store.parts, heights, schema, origin, holders=[store.kept])
    before = starts_of({at: piece.numbers for at, piece in store.reports.items()})
    return table.changed(partial(shifted, before, {}))


def schema_of(frame: DataFrame) -> dict[str, pl.DataType]:
    zone = frame.sparkSession.conf.get("spark.sql.session.timeZone")
    empty = to_arrow_schema(_plain(frame).schema, timezone=zone).empty_table()
    return dict(zip(frame.columns, pl.DataFrame(empty).dtypes, strict=True))


def _plain(frame: DataFrame) -> DataFrame:
    """With columns named by position: Spark would take a dot for a field, and `a` for `A`."""
    frame = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
    foreign = [field.name for field in frame.schema if _is_foreign(field.dataType)]
    return frame.withColumns({n: F.col(n).cast("string") for n in foreign}) if foreign else frame


def _is_foreign(kind: T.DataType) -> bool:
    """Polars has no type for it, or would show only its bytes."""
    if isinstance(kind, T.StructType):
        return any(_is_foreign(field.dataType) for field in kind)
    if isinstance(kind, T.MapType):
        return _is_foreign(kind.keyType) or _is_foreign(kind.valueType)
    if isinstance(kind, T.ArrayType):
        return _is_foreign(kind.elementType)
    return isinstance(kind, T.VariantType | T.YearMonthIntervalType | T.CalendarIntervalType)


def _read(names: list[str], chunk_rows: int, batches: Batches) -> Iterator[tuple[int, Made]]:
    def loaded(frames: list[pl.DataFrame]) -> tuple[Loaded, None]:
        frame = pl.concat(frames)
        frame.columns = names
        return Loaded(Table.of(frame, Origin(chunk_rows=chunk_rows))), None

    def gathered() -> Iterator[tuple[Loaded, None]]:
        frames: list[pl.DataFrame] = []
        rows = size = 0
        for batch in filter(len, batches):
            if frames and (rows + len(batch) > part_rows(chunk_rows) or size > PART_BYTES):
                yield loaded(frames)
                frames, rows, size = [], 0, 0
            frames.append(pl.DataFrame(batch))
            rows, size = rows + len(batch), size + batch.nbytes
        if frames:
            yield loaded(frames)

    task = TaskContext.get()
    assert task
    return parts_of(task.partitionId(), gathered())

"""Parts held by the executors: one Spark row for each, whatever columns and types it has."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from phaser.errors import DataException, PhaserError
from phaser.spark.part import Made
from phaser.spark.shipping import dumps, loads
from phaser.spark.tasks import Batches, Kept, faults, free_released, mapped, portable, rebuilt

# A row is a part or a report, or a letter if it is addressed `to` a part.
_ROWS = pa.schema(
    {"position": pa.int64(), "to": pa.int64(), "data": pa.binary(), "report": pa.binary()}
)
# Up to this size, what is meant for the parts goes to every executor, and the parts stay put.
_BROADCAST_BYTES = 2**24

Work = Callable[[Batches], Iterable[tuple[int, Made]]]


class Letters(NamedTuple):
    """Rows with the column `to`, which is the position of a part."""

    frame: DataFrame
    # About how many bytes they take.
    size: int
    holders: Sequence[Kept] = ()

    def joined_to(self, parts: DataFrame) -> DataFrame:
        others = [name for name in self.frame.columns if name != "to"]
        bundles = self.frame.groupBy(F.col("to").alias("position")).agg(
            F.collect_list(F.struct(*others)).alias("received")
        )
        how = "broadcast" if self.size <= _BROADCAST_BYTES else "merge"
        return parts.join(bundles.hint(how), "position", "left")


@dataclass(frozen=True)
class Store:
    kept: Kept
    # In the order of their positions.
    reports: dict[int, Any]
    letter_bytes: int

    @property
    def parts(self) -> DataFrame:
        is_part = F.col("to").isNull() & F.col("data").isNotNull()
        return self.kept.frame.where(is_part).select("position", "data")

    @property
    def letters(self) -> Letters:
        sent = self.kept.frame.where(F.col("to").isNotNull())
        frame = sent.select("to", F.col("position").alias("sender"), "data")
        return Letters(frame, self.letter_bytes, [self.kept])


def stored(frame: DataFrame, work: Work) -> Store:
    """Reports are rows like any other, so a task that Spark runs twice counts once."""
    kept = Kept(_worked(frame, work))
    return Store(kept, *_reports(kept.frame))


def reported(frame: DataFrame, work: Work) -> dict[int, Any]:
    return _reports(_worked(frame, work))[0]


def _worked(frame: DataFrame, work: Work) -> DataFrame:
    free_released()
    return mapped(frame, partial(_rows, work), from_arrow_schema(_ROWS))


def _rows(work: Work, batches: Batches) -> Batches:
    position = -1
    try:
        for position, (part, report, letters) in work(batches):
            sent = {to: dumps(letter) for to, letter in letters.items()}
            data = part and dumps((part.frame, part.facts, part.marks))
            rows = [(position, None, data, dumps((report, sum(map(len, sent.values())), None)))]
            yield _batch([*rows, *((position, to, letter, None) for to, letter in sent.items())])
    except (PhaserError, DataException) as error:
        # Trying again would not help, and a failed task fills the screen.
        yield _batch([(position, None, None, dumps((None, 0, portable(error))))])
        for _ in batches:
            pass


def _batch(rows: Sequence[tuple[Any, ...]]) -> pa.RecordBatch:
    return pa.record_batch(list(map(list, zip(*rows, strict=True))), schema=_ROWS)


def _reports(frame: DataFrame) -> tuple[dict[int, Any], int]:
    with faults():
        rows = frame.where(F.col("report").isNotNull()).select("position", "report").collect()
    reports, size = {}, 0
    for position, data in sorted(rows, key=lambda row: row[0]):
        reports[position], sent, error = loads(data)
        size += sent
        if error:
            raise rebuilt(error)
    return reports, size


def rows_in(batches: Batches) -> Iterator[dict[str, Any]]:
    """Each row's Arrow scalars, by name."""
    for batch in batches:
        for index in range(batch.num_rows):
            yield {name: batch[name][index] for name in batch.schema.names}


def positions(session: SparkSession, values: Iterable[int]) -> DataFrame:
    return session.createDataFrame(pa.table({"position": pa.array(values, pa.int64())}))

"""Running Python on the executors, and keeping what it made there."""

import base64
import re
import secrets
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from phaser.errors import PhaserError
from phaser.raised import keep_place
from phaser.spark.shipping import dumps, loads, shipped

Batches = Iterator[pa.RecordBatch]

# No cell can hold this, so no error message can pass for one of our exceptions.
_TOKEN = secrets.token_hex(16)


def require_classic(session: object) -> None:
    if not isinstance(session, SparkSession):
        raise PhaserError(
            f"spark= needs a SparkSession, not {session!r}. "
            "Start one with SparkSession.builder.master(...).getOrCreate()."
        )
    if type(session).__module__.startswith("pyspark.sql.connect"):
        raise PhaserError(
            "phaser cannot work through Spark Connect. Start the session with a master."
        )
    if session.sparkContext._jsc is None:
        raise PhaserError("This Spark session has been stopped. Start another.")


def mapped(
    frame: DataFrame, work: Callable[[Batches], Batches], schema: StructType | str
) -> DataFrame:
    try:
        payload = shipped(work)
    except Exception as error:
        raise Unshippable(f"{type(error).__name__}: {error}") from error
    token = _TOKEN

    def task(batches: Batches) -> Batches:
        import os
        from importlib import import_module

        from pyspark import TaskContext

        # Before Polars is imported, or each worker would start a thread for every core.
        cores = getattr(TaskContext.get(), "cpus", lambda: 1)()
        os.environ.setdefault("POLARS_MAX_THREADS", str(cores))
        yield from import_module("phaser.spark.tasks").run_task(payload, token, batches)

    with without_pandas_warning():
        return frame.mapInArrow(task, schema)


@contextmanager
def without_pandas_warning() -> Iterator[None]:
    """No pandas frame passes between phaser and Spark."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        yield


class Unshippable(PhaserError):
    """Something that the executors need cannot be pickled."""


def run_task(payload: bytes, token: str, batches: Batches) -> Batches:
    """A fault fails the task, so that Spark retries it. The message carries the exception."""
    try:
        yield from loads(payload)(batches)
    except Exception as error:
        packed = base64.b64encode(dumps(portable(error))).decode()
        raise RuntimeError(f"{token}:{packed}") from error


def portable(error: BaseException) -> tuple[BaseException, str]:
    """`error` if it can travel, or else its words; and its traceback, which cannot."""
    trace = "".join(traceback.format_exception(error))
    keep_place(error)
    with suppress(Exception):
        loads(dumps(error))
        return error, trace
    return RuntimeError(f"{type(error).__name__}: {error}"), trace


def rebuilt(sent: tuple[BaseException, str]) -> BaseException:
    error, trace = sent
    error.__cause__ = ExecutorTraceback(f"\n{trace}")
    return error


class ExecutorTraceback(Exception):
    """Where an exception was raised on an executor."""


@contextmanager
def faults() -> Iterator[None]:
    """Raise what the executor raised, in place of Spark's account of it."""
    try:
        yield
    except Exception as error:
        if not (found := re.search(rf"{_TOKEN}:([\w+/=]+)", str(error))):
            raise
        again = rebuilt(loads(base64.b64decode(found[1])))
        raise again from again.__cause__


class Kept:
    """A frame that is computed once, by its first action, and let go of with this object.

    It has no lineage: a step that ran again might give rows that differ from those counted.
    """

    def __init__(self, frame: DataFrame) -> None:
        # Only files in a checkpoint directory outlast the loss of an executor.
        reliable = frame.sparkSession.sparkContext.getCheckpointDir()
        with faults():
            # Rows of many megabytes would crowd Java's heap, and the system caches files anyway.
            on_disk = StorageLevel.DISK_ONLY
            self.frame = frame.checkpoint() if reliable else frame.localCheckpoint(False, on_disk)
        self.hand_over = weakref.finalize(self, _RELEASED.append, self.frame).detach

    def count(self) -> int:
        with faults():
            return self.frame.count()


# Released between jobs: the garbage collector may run in the middle of a call to Java.
_RELEASED: list[DataFrame] = []


def free_released() -> None:
    while _RELEASED:
        # Spark's own cleaner would wait for Java's garbage collector. The session may be gone.
        with suppress(Exception):
            rows = _RELEASED.pop()._jdf.queryExecution().logical().rdd()
            # Their own `unpersist` would log a warning that they cannot be computed again.
            rows.context().unpersistRDD(rows.id(), False)

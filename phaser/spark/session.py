"""The session for `phaser run --spark`."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

from phaser.errors import PhaserError
from phaser.spark.tasks import without_pandas_warning


@contextmanager
def session_on(master: str, name: str) -> Iterator[SparkSession]:
    if not master.startswith(("local", "spark", "k8s", "yarn")):
        raise PhaserError(
            f"--spark is {master!r}, which is no Spark master. Give local[4] for four cores of "
            "this machine, spark://HOST:7077, k8s://URL or yarn."
        )
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        raise PhaserError("Spark needs Java 17, and there is no java in JAVA_HOME or on the PATH.")
    builder = SparkSession.builder.master(master).appName(name)
    builder.config("spark.ui.showConsoleProgress", "false")
    if master.startswith("local"):
        # The workers are on this machine: they need this Python, and nobody else needs the driver.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder.config("spark.ui.enabled", "false")
    try:
        with without_pandas_warning():
            session = builder.getOrCreate()
    except Exception as error:
        why = next((line for line in str(error).splitlines() if "Exception: " in line), str(error))
        raise PhaserError(
            f"Spark could not start on {master!r}: {why.rpartition('Exception: ')[2]}"
        ) from None
    with session:
        yield session

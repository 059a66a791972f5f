"""The tests' Spark session. There is never more than one."""

import os
import shutil
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import pytest

# Two threads, and two attempts for each task.
LOCAL = "local[2,2]"
CLUSTER = "local-cluster[2,1,1024]"
ENVIRONMENT = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}


def _why_no_spark():
    if not find_spec("pyspark"):
        return "Spark tests need the spark extra."
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        return "Spark tests need Java 17, and there is no java in JAVA_HOME or on the PATH."
    return None


class Sessions:
    def __init__(self, folder):
        if why := _why_no_spark():
            (pytest.fail if os.environ.get("PHASER_REQUIRE_SPARK") else pytest.skip)(why)
        self._master = self._session = None
        self.options = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.local.dir": str(folder),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
        }

    def on(self, master):
        if master != self._master:
            self.stop()
            self._session, self._master = self._start(master), master
        return self._session

    def _start(self, master):
        from pyspark.sql import SparkSession

        with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
            for name, value in ENVIRONMENT.items():
                patch.setenv(name, value)
            # PySpark leaves its Java process to end with ours.
            warnings.simplefilter("ignore", ResourceWarning)
            session = SparkSession.builder.master(master).config(map=self.options).getOrCreate()
        session.sparkContext.setLogLevel("OFF")
        return session

    def stop(self):
        if self._session:
            self._session.stop()
        self._master = self._session = None

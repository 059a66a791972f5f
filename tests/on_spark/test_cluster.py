"""Real executors, which have never imported the pipeline's file."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from engines import rows_in
from spark_sessions import CLUSTER, ENVIRONMENT

from phaser import PhaserError, Pipeline

HELPERS = """\
from functools import cache


@cache
def doubled(n):
    return n * 2
"""

PIPELINE = """\
import os

from helpers import doubled
from pyspark import TaskContext

from phaser import IntColumn, Phase, Pipeline, check_unique, row_step


class Positive(IntColumn):
    def fix_value(self, value):
        return abs(value)


class Clean(Phase):
    columns = [Positive("n")]

    @property
    def steps(self):
        return [self.double, check_unique("n")]

    @row_step
    def double(self, row):
        if row["n"] == 150 and not TaskContext.get().attemptNumber():
            os._exit(1)
        return {"n": doubled(row["n"]) + self.context.get("more")}


class Numbers(Pipeline):
    phases = [Clean]
    error_policy = "drop_row"
    chunk_rows = 10
"""


def test_a_stopped_session_is_refused_before_any_work(spark, spark_sessions):
    spark_sessions.stop()

    with pytest.raises(PhaserError, match="has been stopped"):
        Pipeline("work", [{"n": 1}]).run(spark=spark)

    assert not Path("work").exists()


def test_a_master_that_is_misspelt(spark_sessions):
    from phaser.spark.session import session_on

    with pytest.raises(PhaserError, match=r"Give local\[4\]"), session_on("locl", "job"):
        pass


def test_the_command_line_on_a_cluster_whose_worker_dies_once(spark_sessions):
    spark_sessions.stop()
    Path("code").mkdir()
    Path("code/helpers.py").write_text(HELPERS)
    Path("code/numbers_job.py").write_text(PIPELINE)
    Path("in.csv").write_text("n\n" + "".join(f"{n}\n" for n in [*range(200), "x", -1]))
    settings = [word for pair in spark_sessions.options.items() for word in ("-c", "=".join(pair))]
    submit = {"PYSPARK_SUBMIT_ARGS": shlex.join([*settings, "pyspark-shell"])}
    words = f"run code/numbers_job.py work in.csv -o out.csv --var more=1 --json --spark {CLUSTER}"

    done = subprocess.run(
        [sys.executable, "-m", "phaser", *words.split()],
        env=os.environ | ENVIRONMENT | submit,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr[-3000:]
    assert "Lost task" in done.stderr
    record = json.loads(done.stdout)
    assert (record["rows_read"], record["rows_written"], record["rows_rejected"]) == (202, 200, 2)
    assert rows_in(Path("out.csv"))[1:] == [[str(n * 2 + 1)] for n in range(200)]

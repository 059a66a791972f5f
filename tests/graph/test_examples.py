import runpy
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
# Sizes 60, 90, 40 and 100 have mean 72.5, and rents mean 1225: the slope is 23,050 / 2,275.
OUTPUT = ["Flat 5: 1706 EUR", "Flat 6: 1048 EUR", "rent = 490 + 10.13 * size"]


def test_the_polars_example(capsys):
    runpy.run_path(str(EXAMPLES / "graph_polars.py"), run_name="__main__")

    assert capsys.readouterr().out.splitlines() == OUTPUT


def test_the_spark_example(spark, capsys):
    runpy.run_path(str(EXAMPLES / "graph_spark.py"))["main"](spark)

    assert capsys.readouterr().out.splitlines() == OUTPUT


def test_a_polars_graph_imports_no_other_library():
    code = (
        "import runpy, sys\n"
        "runpy.run_path(sys.argv[1], run_name='__main__')['build']().to_mermaid()\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, EXAMPLES / "graph_polars.py"]

    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert "phaser.graph" in imported
    assert {"pandas", "pydantic", "pyspark", "matplotlib"}.isdisjoint(imported)

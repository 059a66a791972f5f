import subprocess
import sys

HEAVY = {
    "pandas",
    "pyarrow",
    "numpy",
    "clevercsv",
    "dateutil",
    "yaml",
    "stdnum",
    "phaser.contracts",
}


def test_a_plain_run_imports_nothing_heavy(order_files):
    code = (
        "import sys, phaser\n"
        "columns = [phaser.DateColumn('day'), phaser.FloatColumn('price')]\n"
        "phases = [phaser.Phase(columns=columns)]\n"
        "phaser.Pipeline('work', 'good.csv', phases, output='out.csv').run()\n"
        "print(*sys.modules)"
    )

    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)

    assert "polars" in done.stdout.split()
    assert HEAVY.isdisjoint(done.stdout.split())

"""Measurements that have a stated limit."""

from features import pipeline_file
from pipelines import PHASER, entry_for
from timing import JOBS, Bench, Entry, check_same_rows, print_row

HEADING = """| Measurement | Figures | Result | Limit | |
|---|---|--:|--:|---|"""


def judge(what: str, figures: str, result: float, limit: float, unit: str = "x") -> None:
    shown = f"{result:.2f}x" if unit == "x" else f"{result:,.0f}{unit}"
    print_row(what, figures, shown, f"{limit:,}{unit}", "met" if result <= limit else "**missed**")


def judge_ratio(what: str, entry: Entry, base: Entry, limit: float) -> None:
    judge(what, f"{entry.seconds:.2f} s against {base.seconds:.2f} s", entry.over(base), limit)


def contract_phase(bench: Bench) -> None:
    for job, works in {"clean": ("clean", "rechecked"), "rows": ("unchecked", "rows")}.items():
        without, checked = entries = [entry_for(bench, work, PHASER, bench.rows) for work in works]
        bench.alternate(entries, patience=6)
        check_same_rows(entries)
        judge_ratio(f"`{job}` with a contract-only phase, against without", checked, without, 1.1)


def startup(bench: Bench) -> None:
    source = bench.source("orders", 100)
    run = ["-m", "phaser", "run"]
    variables = ["--var", f"SOURCE={source}", "--var", "FOLDER=."]
    bare = Entry("Polars", ["-c", "import polars"])
    output = ["--output", "good.csv"]
    entries = [
        Entry("Python", [*run, pipeline_file(bench, "typed"), "work", source, *output]),
        Entry("YAML", [*run, JOBS / "clean.yaml", "work", *variables, *output]),
    ]
    bench.alternate([bare, *entries], patience=5)
    check_same_rows(entries)
    for entry in entries:
        what = f"`phaser run` on 100 rows ({entry.label}), against `import polars`"
        judge_ratio(what, entry, bare, 2.5)


def large(bench: Bench) -> None:
    sizes = bench.rows, bench.rows * 10
    for job in ("clean", "rows"):
        small, big = entries = [entry_for(bench, job, PHASER, rows) for rows in sizes]
        bench.alternate(entries, patience=2)
        what = f"`{job}` on {sizes[1]:,} rows"
        judge_ratio(f"{what}, against {sizes[0]:,}", big, small, 12)
        figures = f"{small.megabytes:,.0f} MB on {sizes[0]:,}"
        judge(f"{what}: peak memory", figures, big.megabytes, 1000, " MB")


TARGETS = {target.__name__: target for target in (contract_phase, startup, large)}


def run(bench: Bench, name: str) -> None:
    TARGETS[name](bench)

"""Each feature through each interface, beside what a user would otherwise write."""

import json
from pathlib import Path

import yaml
from catalog import FEATURES, Feature
from timing import JOBS, Bench, Entry, check_same_rows, print_row

HEADING = r"""Each is a fresh process, and phaser also writes its working directory. The ratio is
the peer's time over Python's, so below 1 is a loss for phaser. Peak memory is Python's, then the
peer's. Growth is the time inside `run()` against that for a tenth of the rows, both less the time
for 100 rows; past 12x it is bold. Rows marked \* are scaled down, as they are large or slow.

| Feature | Rows | Python | YAML | Command line | Peer | Its time | Ratio | Peak MB | Growth |
|---|--:|--:|--:|--:|---|--:|--:|--:|--:|"""
FEWEST_ROWS = 100
MOST_GROWTH = 12
# Below this many seconds, a difference between two processes is noise.
NOISE = 0.005


def yaml_pipeline(feature: Feature, source: Path, extras: dict[str, Path]) -> str:
    sources = {**extras, "read": source}
    steps = [{"id": name, "type": "extract", "source": str(path)} for name, path in sources.items()]
    for index, keys in enumerate(feature.transforms):
        steps.append({"id": f"step{index}", "type": "transform", "input": steps[-1]["id"], **keys})
    target = "${FOLDER}/good." + feature.writes
    steps.append({"id": "save", "type": "load", "input": steps[-1]["id"], "target": target})
    return yaml.safe_dump({"id": "feature", "on_error": "skip", "steps": steps})


def pipeline_file(bench: Bench, work: str) -> Path:
    path = bench.root / f"{work}_pipeline.py"
    path.write_text(f"from declared import pipeline_for\n\nJob = pipeline_for({work!r})\n")
    return path


def entries_for(bench: Bench, name: str, rows: int, labels: list[str]) -> dict[str, Entry]:
    feature = FEATURES[name]
    work, output = feature.work or name, f"good.{feature.writes}"
    source = bench.source(feature.shape, rows, feature.reads)
    extras = {feature.extra[0]: bench.source(*feature.extra)} if feature.extra else {}
    declared = bench.root / f"{name}_{rows}.yaml"
    declared.write_text(yaml_pipeline(feature, source, extras))
    job = [work, source, output, *extras.values()]
    options = [f"--{extra}={path}" for extra, path in extras.items()]
    pipeline = pipeline_file(bench, work)
    arguments = {
        "Python": [JOBS / "declared.py", *job],
        "YAML": [JOBS / "with_yaml.py", declared, source, "."],
        "Command line": ["-m", "phaser", "run", pipeline, "work", source, "-o", output, *options],
        "Peer": [JOBS / "by_peer.py", *job],
    }
    return {label: Entry(label, arguments[label], output) for label in labels}


def seconds_inside(bench: Bench, entry: Entry) -> float:
    """The best of the times that `declared.py` printed, since noise only adds."""
    return min(
        json.loads(text.splitlines()[-1])["cpu" if bench.cpu else "elapsed"]
        for text in entry.printed
    )


def growth(bench: Bench, entries: list[Entry]) -> str:
    """From the fewest rows, a tenth and the most. Fixed costs would hide growth, so they go."""
    for again in (False, True):
        if again:
            bench.alternate(entries, rounds=2)
        fixed, tenth, most = (seconds_inside(bench, entry) for entry in entries)
        if tenth - fixed < NOISE:
            return "too quick to tell"
        if (ratio := (most - fixed) / (tenth - fixed)) <= MOST_GROWTH:
            return f"{ratio:.1f}x"
    return f"**{ratio:.1f}x**"


def figures(feature: Feature, entries: dict[str, Entry]) -> list[str]:
    times = {label: f"{entry.seconds:.2f} s" for label, entry in entries.items()}
    ours, peer = entries["Python"], entries.get("Peer")
    cells = [times.get(label, "") for label in ("Python", "YAML", "Command line")]
    if not peer:
        return [*cells, "", "", "", f"{ours.megabytes:,.0f}"]
    memory = f"{ours.megabytes:,.0f} : {peer.megabytes:,.0f}"
    return [*cells, feature.peer, times["Peer"], f"{peer.over(ours):.2f}x", memory]


def run(bench: Bench, name: str) -> None:
    feature = FEATURES[name]
    most, tenth, middle = (max(bench.rows // feature.fewer // n, FEWEST_ROWS) for n in (1, 10, 100))
    # With a peer to check the rows against, the quick form needs only one interface.
    labels = ["Python"] if bench.quick and bench.peers else ["Python", "YAML", "Command line"]
    labels += ["Peer"] if bench.peers else []
    sizes = [most] if bench.quick else sorted({FEWEST_ROWS, middle, most})
    shown = {rows: entries_for(bench, name, rows, labels) for rows in sizes}
    timed = shown if bench.quick else {tenth: entries_for(bench, name, tenth, ["Python"]), **shown}
    bench.alternate([entry for each in timed.values() for entry in each.values()], rounds=1)
    for entries in shown.values():
        check_same_rows(list(entries.values()))
    for rows, entries in shown.items():
        grown = ""
        if rows == most and tenth * 10 == most and not bench.quick:
            grown = growth(bench, [timed[size]["Python"] for size in (FEWEST_ROWS, tenth, most)])
        count = f"{rows:,}" + (r"\*" if feature.fewer > 1 and rows > FEWEST_ROWS else "")
        print_row(f"`{name}`", count, *figures(feature, entries), grown)

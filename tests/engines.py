"""Running one pipeline in memory, from disk and on Spark, and reading back all that it did."""

import csv
import json
from pathlib import Path

from phaser import Pipeline

SMALL = 3
ENGINES = {"memory": {}, "disk": {"memory_limit": 1, "chunk_rows": SMALL}}


def rows_in(path):
    """The rows of a CSV or JSON Lines file, or of a folder of parts, which must all be alike."""
    rows, headers = [], set()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        with file.open(newline="", encoding="utf-8") as stream:
            if file.suffix == ".jsonl":
                rows += map(json.loads, stream)
            else:
                header, *own = list(csv.reader(stream)) or [[]]
                headers.add(tuple(header))
                rows += own
    assert len(headers) <= 1
    return [*headers, *rows]


def timeless(record):
    if isinstance(record, list):
        return list(map(timeless, record))
    if not isinstance(record, dict):
        return record
    varying = ("run_id", "started", "duration_seconds", "outputs")
    return {key: timeless(value) for key, value in record.items() if key not in varying}


def outcome(result):
    """Everything about a run that must not depend on the engine."""
    folder = result.working_dir
    files = [*folder.glob("*.csv"), *folder.glob("*.jsonl")] if folder else []
    return {
        "record": timeless(result.to_dict()),
        "outcomes": result.phases and result.record_outcomes,
        "events": sorted(result.events.rows(), key=repr),
        "extras": result.extras,
        **{file.name: rows_in(file) for file in files if not file.name.startswith("source_copy")},
        "outputs": [rows_in(path) for path in result.outputs if path.exists()],
    }


def run_on(engine, spark, phases, source, **options):
    given = {"chunk_rows": SMALL} if engine == "spark" else ENGINES[engine]
    pipeline = Pipeline(Path(engine), source, phases, output=f"{engine}.csv", **given | options)
    return pipeline.run(check=False, spark=spark if engine == "spark" else None)


def same_everywhere(spark, phases, source, **options):
    """Returns the result on Spark."""
    expected = outcome(run_on("memory", spark, phases, source, **options))
    for engine in ("disk", "spark"):
        result = run_on(engine, spark, phases, source, **options)
        assert_same(outcome(result), expected)
    return result


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        assert found[name] == expected[name], name

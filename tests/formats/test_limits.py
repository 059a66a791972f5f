"""Input past a limit is refused with a message, within a cap on memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from formats.reading import refusal, rows, workbook

MB = 2**20

# Not RLIMIT_AS, which counts address space that threads only reserve, and so varies by machine.
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
import phaser
for path in sys.argv[1:]:
    events = phaser.Pipeline(source=path).run(check=False).events
    print(json.dumps(events.select("code", "line", "message").rows()[:1]), flush=True)
"""


def parquet(table):
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd", store_schema=False)
    return buffer.getvalue()


def repacked(part, edit):
    """A small workbook, with one part's bytes replaced by the pieces that `edit` gives."""
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["a"], *[["text"]] * 3000]))) as old,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            with new.open(name, "w") as stream:
                stream.writelines(edit(old.read(name)) if part in name else [old.read(name)])
    return buffer.getvalue()


def shared_text():

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 10_000)
    return buffer.getvalue()


def far_corner(book):
    book.active["XFD1048576"] = 1


def one_text(size, count):
    return pa.DictionaryArray.from_arrays(pa.repeat(0, count), ["x" * size])


# How to make each file, words of its message, and its line.
PAST = {
    "cell.csv": (lambda: b"a,b\n1,2\n3," + b"x" * 17 * MB + b"\n", "16 MB for a cell", 3),
    "lines.csv": (
        lambda: b'a,b\n1,"' + (b"x" * 99 + b"\n") * 200_000 + b'"\n',
        "16 MB for a cell",
        2,
    ),
    "open quote.csv": (lambda: b'a,b\n1,"x\n' + b"2,y\n" * 10 * MB, "never closes", 2),
    "row.csv": (
        lambda: b"a,b\n" + b"1,2\n" * 9000 + b"," * 65 * MB + b"x",
        "64 MB for a row",
        9002,
    ),
    "no line end.csv": (lambda: b"x" * 66 * MB, "64 MB for a row", 1),
    "columns.csv": (lambda: b"a," * 5 * MB + b"\n1\n", "20,000 columns", None),
    "title.csv": (lambda: b"Title\n" + b"a;" * 5 * MB + b"\n1\n", "20,000 columns", None),
    "cell.jsonl": (lambda: b'{}\n{"a": "' + b"x" * 17 * MB + b'"}', "16 MB for a cell", 2),
    "deep.json": (lambda: b"[\n" + b'{"a":' * 101 + b"1" + b"}" * 101 + b"]", "100 levels", 2),
    "deeper.json": (lambda: b"[" * MB, "100 levels", 1),
    "columns.json": (
        lambda: json.dumps([dict.fromkeys(range(20_001), 1)]).encode(),
        "20,000 columns",
        None,
    ),
    "sparse.json": (lambda: json.dumps([{n: 1} for n in range(20_000)]).encode(), "so empty", None),
    "bomb.csv.gz": (lambda: gzip.compress(b"a\n" * 4 * MB) * 500, "max_unpacked_mb=", None),
    "bomb.xlsx": (lambda: repacked("sheet1", lambda _: [bytes(MB)] * 300), "decompressed", None),
    "shared text.xlsx": (shared_text, "decompressed", None),
    "sparse.xlsx": (lambda: workbook([["a"], [1]], edit=far_corner), "stray cells", None),
    "bomb.parquet": (lambda: parquet(pa.table({"a": pa.nulls(40 * MB)})), "decompressed", None),
    "shared text.parquet": (
        lambda: parquet(pa.table({"a": one_text(500_000, 100_000)})),
        "decompressed",
        None,
    ),
    "cell.parquet": (lambda: parquet(pa.table({"a": [["x" * 17 * MB]]})), "for a cell", None),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (make, *_) in PAST.items():
        (folder / name).write_bytes(make())
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *PAST], cwd=folder, capture_output=True, text=True
    )
    for name in PAST:
        (folder / name).unlink()
    assert done.stderr == ""
    return dict(zip(PAST, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
@pytest.mark.parametrize("name", PAST)
def test_past_a_limit(outcomes, name):
    [[code, line, message]] = outcomes[name]
    assert (code, line) == ("limit", PAST[name][2])
    assert PAST[name][1] in message


def test_the_limit_on_unpacking_can_be_set():
    packed = gzip.compress(b"a\n" + b"x" * 2 * MB)
    assert refusal(packed, "in.csv.gz", max_unpacked_mb=1)["code"] == "limit"
    assert len(rows(packed, "in.csv.gz", max_unpacked_mb=3)) == 1


def test_nesting_at_the_limit():
    assert len(rows("[" + '{"a":' * 100 + '"[[{{"' + "}" * 100 + "]", "in.json")) == 1


def test_commas_in_a_long_cell_are_not_columns():
    assert rows("a\tb\n1\t" + "y," * 30_000 + "\n")[0]["a"] == "1"
    assert rows('a,b\n1,"x\n' + "y," * 30_000 + '"\n')[0]["a"] == "1"

"""However a JSON file is cut into blocks, and whichever way each is read, it means the same."""

import json
import random

import polars as pl
import pytest
from formats.reading import file_of, refusal, rows

from phaser import Pipeline, limits
from phaser.errors import TableError
from phaser.formats import json_blocks
from phaser.formats.base import Request
from phaser.formats.files import read_table
from phaser.formats.source import Source

KEYS = ["a", "b", "clé", "", "*", "^a$", 'q":', "x y", "\\"]
USUAL = [
    lambda r: str(r.randint(-(10 ** r.randint(0, 17)), 10**6)),
    lambda r: repr(r.uniform(-1, 1) * 10.0 ** r.randint(-30, 30)),
    lambda r: f"{r.randint(0, 10**8)}.{r.randint(0, 10**8)}",
    lambda r: r.choice(["true", "false", "null"]),
    lambda r: json.dumps(
        "".join(r.choices(['"', "\\", "é", "😀", "\0", "\n", "},{", ":", "u", "\u2028"], k=3)),
        ensure_ascii=r.random() < 0.5,
    ),
    lambda r: r.choice(["null", "null", '"x"']),
]
NESTED = ['[{"a": 1},{"a": 2}, {"a": 3}]', '{"a": {"b": [1.5, "]"]}}', "[]", "{}"]
ODD = [
    *NESTED, "-0", "-0.0", "1.0", "1", "1E5", "0e0", '"1"', "true", "NaN", "-Infinity", "1e999",
    "1e-999", str(2**63), "0.12345678901234567891", "123456789.123456789", '"\\ud800"', '"\\udc00"',
    '"\\ud800\\\\\\udc00"', '"\\\\ud800"', '"\\/"', '{"k": 1, "k": 2}', '1, "a": 2', '[{},\n{}]',
    "01", "1.", '"\t"', '"\\x"', '"open', "[{}\n{}]", "1},{", "1}\n{", "[" * 99 + "]" * 99,
    "[" * 100 + "]" * 100, "9" * 4400, "9" * 4400 + ".5", "1,", '"\udcff"',
]  # fmt: skip
LAYOUTS = [
    ("in.jsonl", "", "\n", "\n", ""),
    ("in.jsonl", "\n ", "\r\n", "", ""),
    ("in.json", "", "\n", "\n", ""),
    ("in.json", "", "\n\n", "\n", "\n "),
    ("in.json", "", " ", "", ""),
    ("in.json", "[", ", ", "]", ""),
    ("in.json", "[\n", ",\n", "\n]\n", ""),
    ("in.json", "[\r", ",\r", "\r]", ""),
    ("in.json", "[\r\n  ", ",\r\n  ", "\r\n]", "\r\n    "),
]


def sample(seed):
    r = random.Random(seed)
    name, opening, gap, closing, indent = r.choice(LAYOUTS)
    makers = {key: r.choice(USUAL) for key in r.sample(KEYS, r.randint(1, 3))}
    if r.random() < 0.2:
        makers["nested"] = lambda r: r.choice(NESTED)
    records = [{key: make(r) for key, make in makers.items()} for _ in range(r.randint(1, 70))]
    for _ in range(r.randint(0, 2)):
        r.choice(records)[r.choice([*makers, r.choice(KEYS)])] = r.choice(ODD)
    pairs = [[f"{indent}{json.dumps(k)}: {v}" for k, v in record.items()] for record in records]
    texts = ["{" + ",".join(record) + indent + "}" for record in pairs]
    if r.random() < 0.3:
        texts.insert(r.randint(0, len(texts)), r.choice(["", "{}", "12.5", "]", "{},{}", "{}{}"]))
    text = opening + gap.join(texts) + closing
    text = text[: r.randint(0, len(text))] if r.random() < 0.1 else text
    return text.encode(errors="surrogateescape"), name


def outcome(content, name, **request):
    try:
        loaded = read_table(Source.of(file_of(content, name)), Request(**request))
    except TableError as error:
        return error.code, error.message
    table = loaded.table
    numbers = table.numbers.to_list(), table.origin.lines.to_list()
    return list(table.schema.items()), repr(table.records()), numbers, loaded.malformed.rows()


@pytest.mark.parametrize("seed", range(250))
def test_every_way_of_reading_agrees_with_one_record_at_a_time(seed, monkeypatch):
    content, name = sample(seed)
    found = [outcome(content, name, chunk_rows=size) for size in (2, 9)]
    monkeypatch.setattr(json_blocks, "_SMALL_BYTES", 2**22)
    assert found == [outcome(content, name)] * 2


@pytest.mark.parametrize(
    "spell",
    [json.dumps, lambda r: json.dumps(r, indent=2), lambda r: "\n".join(map(json.dumps, r))],
)
def test_ordinary_records_reach_polars(spell, monkeypatch):
    records = [{"n": n, "x": n / 7, "t": f'é"{n}', "on": n % 2 > 0 or None} for n in range(3000)]
    frames, read = [], json_blocks.flat_frame
    monkeypatch.setattr(
        json_blocks, "flat_frame", lambda *given: frames.append(read(*given)) or frames[-1]
    )
    assert rows(spell(records), "in.json") == records
    assert sum(len(frame) for frame in frames if isinstance(frame, pl.DataFrame)) > 2000


def test_sparseness_is_judged_on_the_whole_file(monkeypatch):
    monkeypatch.setattr(limits, "SPARSE_CELLS", 100)
    sparse = [{f"k{n}": n} for n in range(60)]
    assert "60 values" in refusal(json.dumps(sparse), "in.json", chunk_rows=8)["message"]
    full = dict.fromkeys((f"k{n}" for n in range(60)), 1)
    assert rows(json.dumps([*sparse, full]), "in.json", chunk_rows=8)[-1] == full


def test_records_past_the_memory_limit_come_back_whole():
    records = [{"n": n, "v": n if n < 150 else {"k": [n]}} for n in range(300)]
    source = file_of(json.dumps(records), "in.json")
    assert Pipeline(source=source, chunk_rows=50, memory_limit=1).run().to_records() == records

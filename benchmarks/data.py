"""Seeded input for the benchmarks: SHAPE PATH ROWS. The path's extension gives the format."""

import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
from jobs.shared import MEASURES, REGIONS, STATUSES
from jobs.tables import write

HEADER = [
    "id", "quantity", "store", "price", "weight", "ordered", "shipped",
    "status", "region", "gift", "customer", "note",
]  # fmt: skip

_STORES = 9000
_BLOCK_ROWS = 1_000_000
_NAMES = ["Ada", "Bo", "Chen", "Dara", "Eli", "Femi", "Gus", "Hana", "Ivo", "Jude"]
_FAMILIES = ["Okafor", "Silva", "Novak", "Ito", "O'Neill", "Haddad", "Larsen", "Rao"]
_NOTES = [
    "leave at the door",
    'marked "fragile"',
    "ring twice, then wait",
    "call on arrival",
    'box 2 of 3, "top"',
    "no rush",
]
_FAULTS = [
    ("quantity", "many"),
    ("quantity", "0"),
    ("store", None),
    ("price", "-4.5"),
    ("weight", "heavy"),
    ("ordered", "2024-02-30"),
    ("status", "lost"),
    ("gift", "maybe"),
]


def among(rng, choices, rows):
    return pl.Series(choices).gather(rng.integers(0, len(choices), rows))


def decimals(rng, low, high, places, rows):
    return pl.Series(rng.uniform(low, high, rows)).cast(pl.Decimal(12, places))


def orders(rng, rows, bad=0.02, first=1):
    """Rows of text, of which the fraction `bad` has one faulty cell."""
    seconds = rng.integers(0, 90_000_000, rows).astype("timedelta64[s]")
    ordered = np.datetime64(datetime(2022, 1, 1)) + seconds
    shipped = ordered + rng.integers(2, 91, rows).astype("timedelta64[h]")
    cells = [
        np.arange(first, first + rows),
        rng.integers(1, 501, rows),
        rng.integers(1, _STORES + 1, rows),
        decimals(rng, 1, 2000, 2, rows),
        decimals(rng, 0.1, 90, 3, rows),
        pl.Series(ordered).dt.date(),
        pl.Series(shipped).dt.to_string("%Y-%m-%d %H:%M:%S"),
        among(rng, STATUSES, rows),
        among(rng, REGIONS, rows),
        among(rng, ["true", "false"], rows),
        among(rng, [f"{family}, {name}" for family in _FAMILIES for name in _NAMES], rows),
        among(rng, _NOTES, rows),
    ]
    frame = pl.DataFrame(dict(zip(HEADER, cells, strict=True))).cast(pl.String)
    faults = np.where(rng.random(rows) < bad, rng.integers(0, len(_FAULTS), rows), -1)
    for index, (name, text) in enumerate(_FAULTS):
        frame = frame.with_columns(frame[name].set(pl.Series(faults == index), text))
    return frame


def sound(rng, rows):
    """Orders with no fault, and with numbers for the formats that have them."""
    whole = dict.fromkeys(["id", "quantity", "store"], pl.Int64)
    return orders(rng, rows, bad=0).cast({**whole, "price": pl.Float64})


def repeated(rng, rows):
    """About a tenth of the ids are repeats, far from their first copies."""
    return sound(rng, rows).with_columns(id=rng.integers(0, rows * 5, rows))


def stores(rng, rows):
    numbers = pl.int_range(1, rows + 1, eager=True)
    cells = {"town": "town " + numbers.cast(pl.String), "manager": among(rng, _NAMES, rows)}
    return pl.DataFrame({"store": numbers, **cells})


def readings(rng, rows):
    """Twenty rows for each id, to be pivoted."""
    number = rng.permutation(rows)
    kinds = "kind_" + pl.Series(number % 20).cast(pl.String)
    return pl.DataFrame({"id": number // 20, "kind": kinds, "quantity": rng.integers(1, 501, rows)})


def measures(rng, rows):
    makers = {
        "int": lambda: rng.integers(0, 100_000, rows),
        "float": lambda: decimals(rng, 0, 1000, 2, rows),
        "string": lambda: among(rng, _FAMILIES, rows),
    }
    return pl.DataFrame({name: makers[kind]() for name, kind in MEASURES.items()})


def letters(rng, rows):
    """Each note is about 2 kB, on 20 lines, with commas, quotes and accents."""
    lines = [" ".join(among(rng, [*_NOTES, "café crème"], 6)) for _ in range(500)]
    note = pl.concat_str([among(rng, lines, rows) for _ in range(20)], separator="\n")
    return sound(rng, rows).with_columns(note=note)


def sparse(rng, rows):
    """Lines of JSON, three levels deep. Each has a few of about 40 keys."""

    def member(key, value, share):
        return pl.when(pl.Series(rng.random(rows) < share)).then(pl.lit(f'"{key}":') + value)

    def record(*members):
        return "{" + pl.concat_str(members, separator=",", ignore_nulls=True) + "}"

    def number():
        return pl.lit(pl.Series(rng.integers(0, 1000, rows)).cast(pl.String))

    def name():
        return pl.lit('"' + among(rng, _FAMILIES, rows) + '"')

    place = record(member("x", number(), 1), member("y", number(), 0.8))
    address = record(member("town", name(), 1), member("place", place, 0.5))
    tags = record(member("owner", name(), 1), *(member(f"t{n}", name(), 0.1) for n in range(10)))
    line = record(
        member("id", pl.int_range(rows).cast(pl.String), 1),
        member("address", address, 0.6),
        member("tags", tags, 0.4),
        *(member(f"k{n}", number(), 0.1) for n in range(25)),
    )
    return pl.select(line)


def european(frame):
    """The rows with decimal commas and day-first dates."""
    return frame.with_columns(
        pl.col("price", "weight").str.replace(".", ",", literal=True),
        pl.col("ordered", "shipped").str.replace(r"^(\d+)-(\d+)-(\d+)", "${3}.${2}.${1}"),
    )


def write_malformed(frame, file):
    """The rows, with a short or a long one added at each of 100 places."""
    for index, part in enumerate(frame.iter_slices(max(frame.height // 100, 2))):
        last = part.tail(1)
        odd = last.select(HEADER[:5]) if index % 2 else last.with_columns(more=pl.lit("surplus"))
        file.write(part.write_csv(include_header=not index) + odd.write_csv(include_header=False))


FRAMES = {
    "all_bad": lambda rng, rows: orders(rng, rows, bad=1),
    "mostly_bad": lambda rng, rows: orders(rng, rows, bad=0.9),
    **{make.__name__: make for make in (sound, repeated, stores, readings, measures, letters)},
}


def make(name: str, path: Path, rows: int, seed: int = 1) -> None:
    """Write the named shape. Any other name gives orders, 2% of them bad."""
    rng = np.random.default_rng(seed)
    if name in FRAMES:
        write(FRAMES[name](rng, rows), path)
    elif name == "sparse":
        sparse(rng, rows).write_csv(path, include_header=False, quote_style="never")
    elif name == "european":
        european(orders(rng, rows)).write_csv(path, separator=";")
    elif name == "malformed":
        with path.open("w", newline="") as file:
            write_malformed(orders(rng, rows), file)
    elif name == "batch":
        path.mkdir()
        for number, part in enumerate(orders(rng, max(rows // 2000, 2) * 200).iter_slices(200)):
            part.write_csv(path / f"orders_{number:03}.csv")
    else:
        with path.open("wb") as file:
            for done in range(0, rows, _BLOCK_ROWS):
                block = orders(rng, min(_BLOCK_ROWS, rows - done), first=done + 1)
                block.write_csv(file, include_header=not done)


if __name__ == "__main__":
    make(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))

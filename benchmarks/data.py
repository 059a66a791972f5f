"""Seeded input for the benchmark jobs: orders, some of them bad."""

import csv
import random
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from jobs.shared import REGIONS, STATUSES

HEADER = [
    "id", "quantity", "store", "price", "weight", "ordered", "shipped",
    "status", "region", "gift", "customer", "note",
]  # fmt: skip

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
    ("store", ""),
    ("price", "-4.5"),
    ("weight", "heavy"),
    ("ordered", "2024-02-30"),
    ("status", "lost"),
    ("gift", "maybe"),
]


def orders(rows: int, bad: float, seed: int) -> Iterator[list[str]]:
    """Yield rows of text, of which the fraction `bad` has one faulty cell."""
    rng = random.Random(seed)
    start = datetime(2022, 1, 1)
    for number in range(1, rows + 1):
        ordered = start + timedelta(seconds=rng.randrange(90_000_000))
        row = [
            str(number),
            str(rng.randint(1, 500)),
            str(rng.randint(1, 9000)),
            f"{rng.uniform(1, 2000):.2f}",
            f"{rng.uniform(0.1, 90):.3f}",
            f"{ordered:%Y-%m-%d}",
            f"{ordered + timedelta(hours=rng.randint(2, 90)):%Y-%m-%d %H:%M:%S}",
            rng.choice(STATUSES),
            rng.choice(REGIONS),
            rng.choice(["true", "false"]),
            f"{rng.choice(_FAMILIES)}, {rng.choice(_NAMES)}",
            rng.choice(_NOTES),
        ]
        if rng.random() < bad:
            column, text = rng.choice(_FAULTS)
            row[HEADER.index(column)] = text
        yield row


def write(path: Path, rows: Iterable[list[str]], delimiter: str = ",") -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(HEADER)
        writer.writerows(rows)


def european(row: list[str]) -> list[str]:
    """The row with decimal commas and day-first dates."""
    cells = dict(zip(HEADER, row, strict=True))
    for name in ("price", "weight"):
        cells[name] = cells[name].replace(".", ",")
    for name in ("ordered", "shipped"):
        text = cells[name]
        cells[name] = f"{text[8:10]}.{text[5:7]}.{text[:4]}{text[10:]}"
    return list(cells.values())


def with_malformed(rows: Iterable[list[str]], every: int) -> Iterator[list[str]]:
    """The rows, with a short or a long one added at intervals."""
    for index, row in enumerate(rows):
        yield row
        if index % every == every // 2:
            yield row[:5] if index // every % 2 else [*row, "surplus"]


def make(name: str, path: Path, rows: int, seed: int = 1) -> None:
    if name == "batch":
        path.mkdir()
        for number in range(max(rows // 2000, 2)):
            write(path / f"orders_{number:03}.csv", orders(200, 0.02, seed + number))
        return
    data = orders(rows, 1.0 if name == "all_bad" else 0.02, seed)
    if name == "european":
        write(path, map(european, data), delimiter=";")
    else:
        write(path, with_malformed(data, max(rows // 100, 2)) if name == "malformed" else data)

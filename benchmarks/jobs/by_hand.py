"""Typing and checking one row in plain Python, for the peers that work row by row."""

from datetime import date, datetime

from shared import REGIONS, SIZES, STATUSES

BOOLEANS = {"true": True, "false": False}
CASTS = {
    "id": int,
    "quantity": int,
    "store": int,
    "price": float,
    "weight": float,
    "ordered": date.fromisoformat,
    "shipped": datetime.fromisoformat,
    "gift": BOOLEANS.__getitem__,
}


def typed(text):
    """The row with its types, or None if it is bad."""
    row = dict(text)
    try:
        for name, cast in CASTS.items():
            row[name] = cast(row[name])
    except (ValueError, KeyError):
        return None
    good = (
        1 <= row["quantity"] <= 1000
        and row["price"] >= 0
        and row["weight"] >= 0
        and row["status"] in STATUSES
        and row["region"] in REGIONS
        and row["customer"]
    )
    return row if good else None


def processed(rows, functions, reject):
    """The good rows, after the functions, the uniqueness check and the output's checks."""
    first, second, third = functions
    seen = set()
    for text in rows:
        row = typed(text)
        if row and row["id"] not in seen:
            seen.add(row["id"])
            row = third(second(first(row)))
            if row["total"] >= 0 and row["size"] in SIZES:
                yield row
                continue
        reject(text)

"""Limits on input, set well above real use, so that a broken file is refused quickly."""

from phaser.errors import TableError

CELL_BYTES = 16 * 2**20
ROW_BYTES = 64 * 2**20
COLUMNS = 20_000
JSON_DEPTH = 100
UNPACKED_BYTES = 256 * 2**20
UNPACKED_RATIO = 100
SPARSE_CELLS = 10_000_000
SPARSE_RATIO = 50


def past_limit(found: str, limit: str, advice: str, line: int | None = None) -> TableError:
    return TableError(f"{found}; the limit is {limit}. {advice}", code="limit", line=line)


def check_column_count(count: int) -> None:
    if count > COLUMNS:
        raise past_limit(
            f"The table has {count:,} columns",
            f"{COLUMNS:,} columns",
            "Check that each record is a row of its own.",
        )


def check_density(rows: int, columns: int, filled: int, advice: str) -> None:
    """A table takes memory for every cell, however few of them the file fills."""
    if rows * columns > max(SPARSE_CELLS, SPARSE_RATIO * filled):
        raise past_limit(
            f"The table spreads {filled:,} values over {rows:,} rows and {columns:,} columns",
            f"{SPARSE_CELLS:,} cells for a table so empty",
            advice,
        )


def cell_too_large(line: int | None) -> TableError:
    return past_limit(
        "A cell or row is too large" + (f" on line {line}" if line else ""),
        f"{CELL_BYTES >> 20} MB for a cell and {ROW_BYTES >> 20} MB for a row",
        "Look for a quote that never closes, or keep large content in files of its own.",
        line,
    )


def check_unpacked(size: int, packed: int, allowed_mb: int | None) -> None:
    """Refuse a compressed file of `packed` bytes that has grown to `size`."""
    limit = allowed_mb << 20 if allowed_mb else max(UNPACKED_BYTES, UNPACKED_RATIO * packed)
    if size > limit:
        raise past_limit(
            f"This file of {packed:,} bytes unpacks to too much",
            f"{limit >> 20:,} MB once decompressed",
            "If you trust the file, raise the limit with max_unpacked_mb=.",
        )

"""The size of an `.xls` workbook, found before fastexcel loads every sheet of it at once.

The file is a small file system. Its `Workbook` stream is a series of records.
"""

import struct
from collections.abc import Iterator, Sequence

from phaser import limits
from phaser.errors import TableError

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

_BEGIN, _SIZE, _TEXTS, _MORE, _SHARED, _MANY = 0x809, 0x200, 0xFC, 0x3C, 0xFD, 0xBD
_CELLS = {0x06, 0x203, 0x204, 0x205, 0x27E, 0xD6, _SHARED, _MANY}
_LAST_SECTOR = 0xFFFFFFFA
_SMALL_STREAM, _SMALL_SECTOR = 4096, 64


def check_xls(data: bytes, allowed_mb: int | None) -> None:
    try:
        spread, filled, text = _measure(_workbook(data))
    except (struct.error, IndexError, ValueError):
        raise TableError(
            "This is not an Excel workbook that can be read: it is damaged, or has a password. "
            "Open it in a spreadsheet and save it as .xlsx with no password.",
            code="unreadable",
        ) from None
    rows = sum(rows for rows, _ in spread)
    columns = -(-sum(rows * columns for rows, columns in spread) // max(rows, 1))
    limits.check_density(rows, columns, filled, "Delete the stray cells far from the data.")
    limits.check_unpacked(text, len(data), allowed_mb)


def _measure(stream: bytes) -> tuple[list[tuple[int, int]], int, int]:
    """Each sheet's rows and columns, the filled cells, and their characters of shared text."""
    spread, filled = [(0, 0)], 0
    parts: list[bytes] = []
    used, last = [], 0
    for kind, body in _records(stream):
        if kind in _CELLS:
            row, column = struct.unpack_from("<HH", body)
            count = (len(body) - 6) // 6 if kind == _MANY else 1
            spread[-1] = max(spread[-1][0], row + 1), max(spread[-1][1], column + count)
            filled += count
            if kind == _SHARED:
                used.append(struct.unpack_from("<I", body, 6)[0])
        elif kind == _BEGIN:
            spread.append((0, 0))
        elif kind == _SIZE and len(body) >= 12:
            # The reader sets memory aside for the size that a sheet claims.
            _, rows, _, columns = struct.unpack_from("<IIHH", body)
            if rows * columns > 2**25:
                raise ValueError(rows)
        elif kind == _TEXTS or (kind == _MORE and last == _TEXTS):
            parts.append(body)
        last = last if kind == _MORE else kind
    sizes = list(_text_sizes(parts))
    text = sum(sizes[index] for index in used if index < len(sizes))
    return spread, filled, text


def _records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == 0x2F:  # What follows is encrypted.
            raise ValueError(kind)
        yield kind, stream[at + 4 : (at := at + 4 + size)]


def _text_sizes(parts: Sequence[bytes]) -> Iterator[int]:
    """The length of each shared text. One that runs into the next part says its width again."""
    index, at = 0, 8
    while index < len(parts):
        if at >= len(parts[index]):
            index, at = index + 1, at - len(parts[index])
            continue
        length, flags = struct.unpack_from("<HB", parts[index], at)
        at, trailing = at + 3, 0
        for flag, code, unit in ((8, "<H", 4), (4, "<I", 1)):
            if flags & flag:
                trailing += unit * struct.unpack_from(code, parts[index], at)[0]
                at += struct.calcsize(code)
        yield length
        while length > (fits := (len(parts[index]) - at) >> (flags & 1)):
            length, index, at = length - fits, index + 1, 1
            flags = parts[index][0]
        at += (length << (flags & 1)) + trailing


def _workbook(data: bytes) -> bytes:
    [shift] = struct.unpack_from("<H", data, 30)
    directory, _, _, small_table, _, more, _ = struct.unpack_from("<7I", data, 48)
    if shift not in (9, 12):
        raise ValueError(shift)
    size = 1 << shift
    body = data[size:]
    places = _numbers(data[76:512])
    for _ in range(len(body) // size):
        if more > _LAST_SECTOR:
            break
        *found, more = _numbers(body[more * size : (more + 1) * size])
        places += found
    table = _numbers(b"".join(body[at * size : (at + 1) * size] for at in dict.fromkeys(places)))
    entries = _chain(body, size, table, directory)
    for at in range(0, len(entries), 128):
        name = entries[at : at + 64].decode("utf-16-le", errors="replace").partition("\0")[0]
        if name in ("Workbook", "Book"):
            first, length = struct.unpack_from("<II", entries, at + 116)
            if length >= _SMALL_STREAM:
                return _chain(body, size, table, first)[:length]
            small = _chain(body, size, table, struct.unpack_from("<I", entries, 116)[0])
            links = _numbers(_chain(body, size, table, small_table))
            return _chain(small, _SMALL_SECTOR, links, first)[:length]
    raise ValueError(len(entries))


def _numbers(data: bytes) -> list[int]:
    return list(struct.unpack_from(f"<{len(data) // 4}I", data))


def _chain(sectors: bytes, size: int, links: Sequence[int], at: int) -> bytes:
    found: dict[int, bytes] = {}
    while at <= _LAST_SECTOR:
        if at in found:
            raise ValueError(at)
        found[at], at = sectors[at * size : (at + 1) * size], links[at]
    return b"".join(found.values())

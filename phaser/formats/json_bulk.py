"""Many JSON records in one call. Each function gives None unless it can prove its result."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import accumulate, repeat

import polars as pl

from phaser import limits
from phaser.formats.json_records import number_of
from phaser.table.records import Record

_BLANK = r"[ \t\r]*"
_BREAK = rf"{_BLANK}\n{_BLANK}"
_HEX = "[0-9a-fA-F]"
_HIGH, _LOW = f"[dD][89abAB]{_HEX}{{2}}", f"[dD][c-fC-F]{_HEX}{{2}}"
_CHARACTER = rf"[0-9a-cefA-CEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}|{_HIGH}\\u{_LOW}"
_DECIMALS = "|".join(rf"[1-9][0-9]{{{n}}}\.[0-9]{{1,{16 - n}}}" for n in range(16))
# The spellings that Polars and Python read alike: no number is rounded, and no text is mended.
_VALUES: dict[object, str] = {
    pl.Null: "null",
    pl.Boolean: "true|false",
    pl.Int64: "0|-?[1-9][0-9]{0,17}",
    pl.Float64: rf"-?(?:{_DECIMALS}|0\.0{{0,4}}[0-9]{{1,17}}"
    r"|[0-9](?:\.[0-9]{1,16})?[eE][+-]?[0-9]{1,2})",
    pl.String: rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:{_CHARACTER}))*"',
}
# Past this the pattern outgrows the engine's fast matcher.
_MOST_COLUMNS = 100

_MAY_NOT_FIT_A_FLOAT = r"[0-9.]{18}|[0-9][eE][+-]?[0-9]{3}"
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_PAIR = re.compile(rf"\\u{_HIGH}\\u{_LOW}".encode())
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}:'))
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")
_MARKER = "-Infinity"


def flat_frame(
    data: bytes, gap: str, schema: Mapping[str, pl.DataType], indented: bool
) -> pl.DataFrame | None:
    """Records that each have just the keys and types of `schema`, with `gap` between them.

    Each is on one line or, if `indented`, has a line for each key and each brace.
    """
    kinds = [_VALUES.get(type(dtype)) for dtype in schema.values()]
    if not 0 < len(kinds) <= _MOST_COLUMNS or None in kinds or "" in schema:
        return None
    space = _BREAK if indented else _BLANK
    pairs = [
        f"(?:{_spellings(name)}){_BLANK}:{_BLANK}(?:null|{kind})"
        for name, kind in zip(schema, kinds, strict=True)
    ]
    record = r"\{" + space + f",{space}".join(pairs) + space + r"\}"
    with suppress(pl.exceptions.PolarsError):
        if _contains(data, rf"\A{record}(?:{pl.escape_regex(gap)}{record})*\z"):
            if "\n" in gap and "," not in gap and not indented:
                return pl.read_ndjson(data, schema=schema)
            if "\n" in gap:
                # No text holds a line break, so these are all between records.
                data = data.replace(f"}}{gap}{{".encode(), b"}\0{")
                flat = data.replace(b"\n", b" ") if indented else data
                return pl.read_ndjson(flat.replace(b"\0", b"\n"), schema=schema)
            if "," in gap:
                return pl.read_json(b"[%b]" % data, schema=schema)
    return None


def _spellings(key: str) -> str:
    spelt = {json.dumps(key, ensure_ascii=escaped) for escaped in (False, True)}
    return "|".join(map(pl.escape_regex, sorted(spelt)))


def _contains(data: bytes, pattern: str) -> bool:
    return bool(pl.Series([data]).cast(pl.String).str.contains(pattern)[0])


def records_in(data: bytes, gap: str, line: int) -> tuple[list[Record], list[int]] | None:
    """Sound records of any shape, with `gap` between them, and the line that each starts on."""
    text = data.decode()
    objects: list[Record] = []
    keep = objects.append

    def seen(found: Record) -> Record:
        keep(found)
        return found

    exact = number_of if _contains(data, _MAY_NOT_FIT_A_FLOAT) else None
    decode = json.JSONDecoder(object_hook=seen, parse_float=exact).decode
    try:
        if "\n" in gap and _MARKER not in text:
            # Each piece is one record if every marker comes out between two of them.
            pieces = text.split(f"}}{gap}{{")
            items = decode("[" + f"}},\n{_MARKER},{{".join(pieces) + "]")
            if items[1::2] != [-math.inf] * (len(pieces) - 1):
                return None
            records, step = items[::2], gap.count("\n")
            breaks = map(str.count, pieces[:-1], repeat("\n"))
            lines = list(accumulate(map(step.__add__, breaks), initial=line))
        elif "," in gap and "\n" not in text:
            records = decode(f"[{text}]")
            lines = [line] * len(records)
        else:
            return None
    except (ValueError, RecursionError):
        return None
    if len(records) != len(lines) or set(map(type, records)) != {dict}:
        return None
    return (records, lines) if _is_sound(data, sum(map(len, objects))) else None


def _is_sound(data: bytes, keys: int) -> bool:
    """Whether valid JSON that gave `keys` keys repeats none, is whole text and is not too deep."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"_").replace(b'\\"', b"_")
        if _SURROGATE.search(data) and _SURROGATE.search(_PAIR.sub(b"_", data)):
            return False
    marks = data.translate(_ONE_BRACKET, _NOT_STRUCTURE).replace(b'""', b"")
    marks = b"".join(marks.split(b'"')[::2])
    if marks.count(b":") != keys:
        return False
    brackets = marks.translate(None, b":")
    for _ in range(limits.JSON_DEPTH):
        brackets = brackets.replace(b"[]", b"")
    return not brackets

"""The rejects file: safe to open in a spreadsheet, and a valid source once it is corrected."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

import polars as pl

from phaser.formats.base import MALFORMED, RAW_TEXT, Loaded
from phaser.formats.csv.raw import split_row
from phaser.formats.json_read import record_in
from phaser.formats.source import Source
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.text import as_text, text_of
from phaser.table.values import filled_with, split_like

REASONS: Final = "__phaser_reasons__"
# Conventions that the whole source proved and its rejected rows might not.
READ_AS: Final = "__phaser_read_as__"
_OURS = (REASONS, RAW_TEXT, READ_AS)

# Apostrophes already in front get one more, so that removing one always restores the cell.
_FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[+-][0-9][0-9.,]*$"


def _escaped(text: pl.Series) -> pl.Series:
    # Far cheaper than matching: every cell starts with a digit, or every cell with a letter.
    first, last = text.min(), text.max()
    if (
        first is None
        or "0" <= str(first) <= str(last) < "="
        or "A" <= str(first) <= str(last) < "~"
    ):
        return text
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text) if risky.any() else text


def _restored(text: pl.Series) -> pl.Series:
    return text.str.slice(1).zip_with(text.str.contains(f"^'{_FORMULA}").fill_null(False), text)


def rejects_table(rows: Table, problems: pl.DataFrame, conventions: Mapping[str, Any]) -> Table:
    """`rows` as text, with the reasons that the events in `problems` give for each."""
    reason = pl.concat_str(pl.format("line {}: ", "line"), "message", ignore_nulls=True)
    raw = pl.when(pl.col("code") == MALFORMED).then("value")
    about = problems.select("row_num", reason.alias(REASONS), raw.alias(RAW_TEXT))
    if about["row_num"].n_unique() < about.height:
        about = about.group_by("row_num").agg(
            pl.col(REASONS).str.join(" | "), pl.col(RAW_TEXT).first()
        )
    numbers = rows.numbers
    if not about["row_num"].equals(numbers):
        about = numbers.to_frame("row_num").join(
            about, on="row_num", how="left", maintain_order="left"
        )
    columns = {name: as_text(rows.column(name)) for name in rows.headers}
    columns |= {PHASER_ROW_NUM: numbers, REASONS: about[REASONS]}
    if about[RAW_TEXT].is_not_null().any():
        columns[RAW_TEXT] = about[RAW_TEXT]
    elif not rows.origin.semicolons:
        conventions = {name: note for name, note in conventions.items() if name != RAW_TEXT}
    if conventions:
        columns[READ_AS] = filled_with(json.dumps(conventions), len(numbers))
    names = _escaped(pl.Series(list(columns), dtype=pl.String))
    safe = [
        _escaped(cells.alias("")) if cells.dtype == pl.String else cells
        for cells in columns.values()
    ]
    return Table.bare(pl.DataFrame(dict(zip(names, safe, strict=True))))


def is_rejects_csv(source: Source) -> bool:
    header = source.start(2**16).partition(b"\n")[0]
    return REASONS.encode() in header and not header.startswith((b"{", b"[", b"PAR1", b"PK\x03"))


def _is_rejects(table: Table) -> bool:
    return REASONS in table.headers and set(table.schema.values()) == {pl.String}


def _with_only(table: Table, cells: Mapping[str, pl.Series]) -> Table:
    parts = {name: split_like(column, table.chunks) for name, column in cells.items()}
    return table.select([]).with_columns(parts)


def unescaped(loaded: Loaded) -> Loaded:
    """If the source is a rejects file, its cells without the apostrophes that we put in front."""
    if _is_rejects(table := loaded.table):
        names = zip(_restored(pl.Series(table.headers)), table.headers, strict=True)
        cells = {name: _restored(table.column(old).alias("")) for name, old in names}
        loaded.table = _with_only(table, cells)
    return loaded


def restored(loaded: Loaded) -> Loaded:
    """If the source is a rejects file, its rows without the columns that we added."""
    if not _is_rejects(table := loaded.table):
        return loaded
    cells = {name: table.column(name).alias("") for name in table.headers}
    ours = {name: cells.pop(name) for name in _OURS if name in cells}
    conventions = _conventions(ours.get(READ_AS))
    spelling = conventions.get(RAW_TEXT, {})
    still_bad = _split_again(ours[RAW_TEXT], cells, spelling) if RAW_TEXT in ours else []
    # Whichever way this file was saved, its cells are spelt as those of the first source.
    origin = replace(
        table.origin, conventions=conventions, semicolons=spelling.get("delimiter") == ";"
    )
    table = replace(_with_only(table, cells), origin=origin)
    if still_bad:
        advice = (
            f"This row's cells are empty and its {RAW_TEXT} still cannot be split. Correct either."
        )
        bad = pl.DataFrame(
            {"value": ours[RAW_TEXT].gather(still_bad), "row_num": table.numbers.gather(still_bad)}
        )
        bad = bad.with_columns(code=pl.lit(MALFORMED), message=pl.lit(advice))
        loaded.malformed = pl.concat([loaded.malformed, bad], how="diagonal").sort("row_num")
        table = table.filter(~table.has(bad["row_num"]))
    loaded.table = table
    return loaded


def _split_again(
    raw: pl.Series, cells: dict[str, pl.Series], spelling: Mapping[str, Any]
) -> list[int]:
    """Fill empty rows from their corrected text. Returns the rows where that fails."""
    columns = {name: column.to_list() for name, column in cells.items()}
    failed = []
    for at, text in enumerate(raw):
        if not text or any(column[at] for column in columns.values()):
            continue
        row = _cells_of(text, list(cells), spelling)
        if row is None:
            failed.append(at)
        for name, cell in (row or {}).items():
            if name not in columns:
                columns[name] = [""] * len(raw)
            columns[name][at] = cell
    cells.update({name: pl.Series(column, dtype=pl.String) for name, column in columns.items()})
    return failed


def _cells_of(text: str, names: list[str], spelling: Mapping[str, Any]) -> dict[str, str] | None:
    if spelling.get("format") == "json":
        record = record_in(text)
        return {key: text_of(value) or "" for key, value in record.items()} if record else None
    row = split_row(text, spelling, len(names))
    return dict(zip(names, row, strict=True)) if row else None


def _conventions(cells: pl.Series | None) -> dict[str, dict[str, Any]]:
    """The first readable note. A damaged one proves nothing, as if it were not there."""
    for text in cells.unique(maintain_order=True) if cells is not None else ():
        with suppress(ValueError, AttributeError, TypeError):
            return {name: dict(settled) for name, settled in json.loads(text).items()}
    return {}

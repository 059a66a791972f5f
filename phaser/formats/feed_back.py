"""Reading a corrected rejects file as the rows that it was made from."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from phaser.errors import TableError
from phaser.formats.base import MALFORMED, RAW_TEXT, REASONS, Loaded
from phaser.formats.csv.raw import split_row
from phaser.formats.json_records import record_in
from phaser.formats.kinds import TEXT, value_of
from phaser.formats.rejects import (
    ADDED,
    CELL_TYPES,
    ENCODING,
    ENTRY,
    READ_AS,
    TYPES,
    without_apostrophes,
)
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.joined_files import FILES
from phaser.table.text import as_text
from phaser.table.values import overlay, series_of

Note = dict[str, dict[str, Any]]
_OURS = (REASONS, RAW_TEXT, READ_AS)


def is_rejects(table: Table) -> bool:
    return REASONS in table.headers and set(table.schema.values()) <= {pl.String(), pl.Object()}


def unescaped(loaded: Loaded) -> Loaded:
    """If the source is a rejects file, its cells without the apostrophes that we put in front."""
    if is_rejects(table := loaded.table):
        names = without_apostrophes(pl.Series(table.headers))

        def plain(chunk: pl.DataFrame) -> pl.DataFrame:
            *columns, numbers = chunk.get_columns()
            cells = (without_apostrophes(column.alias("")) for column in columns)
            return pl.DataFrame([*map(pl.Series.alias, cells, names), numbers])

        loaded.table = table.map(plain)
    return loaded


def notes_of(table: Table) -> dict[str, Note]:
    """Each readable note, by its text. A damaged one proves nothing, as if it were not there."""
    notes = {}
    for chunk in table.select([READ_AS]).chunks if READ_AS in table.headers else ():
        for text in chunk[READ_AS].unique(maintain_order=True):
            with suppress(ValueError, AttributeError, TypeError):
                notes[text] = {name: dict(part) for name, part in json.loads(text).items()}
    return notes


def restored(loaded: Loaded, known: Note) -> Loaded:
    """If the source is a rejects file, its rows without the columns that we added.

    `known` is what the file would say, had a later release written it.
    """
    if not is_rejects(table := loaded.table):
        return loaded
    notes = notes_of(table)
    _refuse_unlike(table, notes)
    first = next(iter(notes.values()), {}) | known
    rows = _Rows(table, notes, first)
    table = table.with_pieces(map(rows.restore, table.chunks))
    conventions = {
        key: part for key, part in first.items() if key not in (TYPES, CELL_TYPES, ADDED, FILES)
    }
    # Whichever way this file was saved, its cells are spelt as those of the first source.
    semicolons = rows.spelling.get("delimiter") == ";"
    table = replace(
        table, origin=replace(table.origin, conventions=conventions, semicolons=semicolons)
    )
    if rows.still_bad:
        advice = (
            f"This row's cells are empty and its {RAW_TEXT} still cannot be split. Correct either."
        )
        schema = {"value": pl.String(), "row_num": table.numbers.dtype}
        bad = pl.DataFrame(rows.still_bad, schema=schema, orient="row")
        bad = bad.with_columns(code=pl.lit(MALFORMED), message=pl.lit(advice))
        loaded.malformed = pl.concat([loaded.malformed, bad], how="diagonal").sort("row_num")
        table = table.filter(~table.has(bad["row_num"]))
    loaded.table = table
    return loaded


def _refuse_unlike(table: Table, notes: Mapping[str, Note]) -> None:
    """All the rows are read in one way, which must be the way of each."""
    meanings = [_meaning(note) for note in notes.values()]
    unlike = any(meaning != meanings[0] for meaning in meanings)
    for chunk in table.select([n for n in (REASONS, READ_AS) if n in table.headers]).chunks:
        reasons = as_text(chunk[REASONS])
        # A row that was typed in has no reasons, and goes by the others.
        bare = (
            reasons.filter(as_text(chunk[READ_AS]).fill_null("") == "")
            if READ_AS in chunk
            else reasons
        )
        if bare.str.contains(READ_AS, literal=True).any():
            raise TableError(
                f"This rejects file has rows that have lost their {READ_AS}, which says how their "
                "cells are read and which phase takes them. Keep that column as it was written, "
                "or correct the first source and run the whole pipeline.",
                code="rejects",
            )
        unlike |= any(meanings) and bool((bare != "").any())
    if unlike:
        raise TableError(
            f"This rejects file has rows that differ in {READ_AS}, so it mixes the rejects of "
            "different phases or sources. Feed each rejects file back by itself.",
            code="rejects",
        )


def _meaning(note: Note) -> dict[str, Any]:
    """What a note says that cannot differ from row to row."""
    apart = (TYPES, CELL_TYPES, ADDED, ENCODING, ENTRY, FILES)
    entry = note.get(ENTRY, {})
    phase = {ENTRY: entry.get("phase")} if entry.get("after") else {}
    return {key: part for key, part in note.items() if key not in apart} | phase


class _Rows:
    """Restores one chunk at a time. Rows with no note of their own go by the `first`."""

    def __init__(self, table: Table, notes: Mapping[str, Note], first: Note) -> None:
        self._origin = table.origin
        self._notes, self._first = notes, first
        self.spelling = first.get(RAW_TEXT, {})
        self.still_bad: list[tuple[str, int]] = []
        self._given = [name for name in table.headers if name not in _OURS]
        self._names = dict.fromkeys(self._given)
        # A corrected JSON record may have keys that no other has.
        for chunk in table.chunks if self.spelling.get("format") == "json" else ():
            for _, _, row in self._split(chunk):
                self._names |= dict.fromkeys(row or ())

    def restore(self, chunk: pl.DataFrame) -> pl.DataFrame:
        numbers = chunk[PHASER_ROW_NUM]
        split = []
        for at, text, row in self._split(chunk):
            if row is None:
                self.still_bad.append((text, numbers[at]))
            else:
                split.append((at, row))
        positions = pl.Series([at for at, _ in split], dtype=pl.UInt32)
        columns = []
        for name in self._names:
            cells = (
                self._typed(chunk, name) if name in chunk else series_of("", [None] * len(chunk))
            )
            patch = series_of("", [row.get(name) for _, row in split])
            columns.append(overlay(cells, positions, patch).alias(name))
        return pl.DataFrame([*columns, numbers])

    def _split(self, chunk: pl.DataFrame) -> Iterator[tuple[int, str, dict[str, Any] | None]]:
        """Each empty row's position, its raw text, and the cells in that if it is now sound."""
        if RAW_TEXT not in chunk:
            return
        at = (chunk[RAW_TEXT] != "").arg_true()
        cells = (chunk.get_column(name).alias("").gather(at) for name in [RAW_TEXT, *self._given])
        for position, text, *filled in zip(at, *map(pl.Series.to_list, cells), strict=True):
            if any(filled):
                continue
            if self.spelling.get("format") == "json":
                yield position, text, record_in(text) or None
            else:
                row = split_row(text, self.spelling, len(self._given))
                yield position, text, dict(zip(self._given, row, strict=True)) if row else None

    def _typed(self, chunk: pl.DataFrame, name: str) -> pl.Series:
        cells = chunk.get_column(name).alias("")
        kind_in = partial(_kind, name, self._first.get(TYPES, {}).get(name, TEXT))
        kinds = {text: kind_in(note) for text, note in self._notes.items()}
        usual = kind_in({})
        if {usual, *kinds.values()} == {TEXT}:
            return cells
        notes = chunk[READ_AS].to_list() if READ_AS in chunk else [""] * len(chunk)
        values = cells.to_list()
        for at, (text, note) in enumerate(zip(values, notes, strict=True)):
            try:
                values[at] = value_of(text or "", kinds.get(note, usual))
            except ValueError as error:
                # The first phase takes text from any source, and its columns will judge it.
                if self._first.get(ENTRY, {}).get("after"):
                    line = self._origin.lines_of(chunk[PHASER_ROW_NUM].slice(at, 1))[0]
                    message = f"{name}: found {text!r} on line {line}; {error}."
                    raise TableError(message, code="rejects", column=name, line=line) from None
        typed = series_of("", values)
        return typed.cast(_EMPTY.get(usual, pl.String)) if typed.dtype == pl.Null else typed


_EMPTY = {str(dtype()): dtype for dtype in (pl.Int64, pl.Float64, pl.Boolean, pl.Date, pl.Null)}


def _kind(name: str, usual: Any, note: Note) -> str:
    return str(note.get(CELL_TYPES, {}).get(name) or note.get(TYPES, {}).get(name) or usual)

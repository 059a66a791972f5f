"""The rejects file: safe to open in a spreadsheet, and a valid source once it is corrected."""

import json
from collections.abc import Mapping
from typing import Any, Final

import polars as pl

from phaser.events import Problems
from phaser.formats import base
from phaser.formats.base import MALFORMED, RAW_TEXT
from phaser.formats.kinds import NULL, TEXT, kind_of, varies
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.joined_files import FILES
from phaser.table.text import as_text
from phaser.table.values import filled_with, objects

REASONS: Final = base.REASONS
# A note in each row, as JSON. By column, it has the conventions that the whole source proved and
# its rejected rows might not. Its other keys follow.
READ_AS: Final = "__phaser_read_as__"
# The phase that rejected the rows, and those that they had passed.
ENTRY: Final = "__phaser_entry__"
# The kinds of the columns that were not text, and of this row's cells that differ from those.
TYPES: Final = "__phaser_types__"
CELL_TYPES: Final = "__phaser_cell_types__"
# A step made this row, so it is not as a row enters the phase.
ADDED: Final = "__phaser_added__"
# Where the source had an encoding, a character whose bytes show if this file now has it too.
ENCODING: Final = "__phaser_encoding__"
ENCODING_MARK: Final = "§"

# Up to this many rows, each chunk's calls cost more than its cells.
_FEW_ROWS = 50_000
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


def without_apostrophes(text: pl.Series) -> pl.Series:
    if text.dtype == pl.Object:  # A workbook's typed cells have none, and must stay as they are.
        pairs = zip(text.to_list(), without_apostrophes(as_text(text)), strict=True)
        return objects("", [cell if cell == plain else plain for cell, plain in pairs])
    return text.str.slice(1).zip_with(text.str.contains(f"^'{_FORMULA}").fill_null(False), text)


def rejects_table(
    rows: Table,
    problems: Problems,
    conventions: Mapping[str, Any],
    kinds: Mapping[str, str] | None = None,
) -> Table:
    """`rows` as text, with the reasons that the events in `problems` give for each.

    If they are only some of the rejected rows, `kinds` are the `kinds_in` all.
    """
    if len(rows.held) > 1 and rows.height <= _FEW_ROWS and not rows.mixed:
        rows = rows.with_pieces(rows.chunks)
    malformed = problems.rows("code", MALFORMED)
    note = {key: part for key, part in conventions.items() if key != FILES}
    if malformed.is_empty() and not rows.origin.semicolons:
        note.pop(RAW_TEXT, None)
    if types := {name: kind for name, kind in (kinds or kinds_in(rows)).items() if kind != TEXT}:
        note[TYPES] = types
    last = rows.origin.last_number
    vary = any(_own_notes(chunk, types, malformed, last) is not None for chunk in rows.chunks)
    if not (note.get(ENTRY, {}).get("after") or (rows.numbers > last).any()):
        note.pop(ENTRY, None)

    def spelt(chunk: pl.DataFrame) -> pl.DataFrame:
        *cells, numbers = chunk.get_columns()
        about = _reasons(problems.about(numbers), numbers)
        columns = {column.name: as_text(column) for column in cells}
        columns |= {PHASER_ROW_NUM: numbers, REASONS: about[REASONS]}
        if len(malformed):
            columns[RAW_TEXT] = about[RAW_TEXT]
        if note or vary:
            # By this, a row that has lost its note is told from one that needed none.
            columns[REASONS] += f" (keep {READ_AS})"
            columns[READ_AS] = _notes(note, _own_notes(chunk, types, malformed, last), len(chunk))
        names = _escaped(pl.Series(list(columns), dtype=pl.String))
        safe = [_escaped(c.alias("")) if c.dtype == pl.String else c for c in columns.values()]
        return Table.bare(pl.DataFrame(dict(zip(names, safe, strict=True)))).chunks[0]

    return rows.map(spelt)


def _reasons(problems: pl.DataFrame, numbers: pl.Series) -> pl.DataFrame:
    """The reasons and the raw text for each of these rows."""
    reason = pl.concat_str(pl.format("line {}: ", "line"), "message", ignore_nulls=True)
    raw = pl.when(pl.col("code") == MALFORMED).then("value")
    about = problems.select("row_num", reason.alias(REASONS), raw.alias(RAW_TEXT))
    if about["row_num"].n_unique() < about.height:
        about = about.group_by("row_num").agg(
            pl.col(REASONS).str.join(" | "), pl.col(RAW_TEXT).first()
        )
    if about["row_num"].equals(numbers):
        return about
    return numbers.to_frame("row_num").join(about, on="row_num", how="left", maintain_order="left")


def kinds_in(rows: Table) -> dict[str, str]:
    """A column of mixed values has the kind of its first."""
    types = {}
    for name, dtype in rows.schema.items():
        types[name] = str(dtype)
        if varies(dtype):
            cells = (cell for c in rows.select([name]).chunks for cell in c.to_series().to_list())
            types[name] = kind_of(next((cell for cell in cells if cell is not None), None))
    return types


def _own_notes(
    chunk: pl.DataFrame, types: Mapping[str, str], malformed: pl.Series, last: int
) -> pl.Series | None:
    """For each row, the JSON members that only its note has. None if no row has any."""
    *columns, numbers = chunk.get_columns()
    added = numbers > last
    odd: dict[str, pl.Series] = {}
    for column in columns:
        usual = types.get(column.name, TEXT)
        if varies(column.dtype):
            kinds = pl.Series([kind_of(cell) for cell in column.to_list()], dtype=pl.String)
            kinds = kinds.set((kinds == usual) | ((kinds == NULL) & (usual != TEXT)), None)
        elif usual == TEXT and column.has_nulls():
            kinds = filled_with(NULL, len(chunk)).set(column.alias("").is_not_null(), None)
        else:
            continue
        kinds = kinds.set(added | numbers.is_in(malformed.implode()), None)
        if kinds.count():
            odd[str(len(odd))] = f'{_json(column.name)}: "' + kinds + '"'
    if not odd:
        if not added.any():
            return None
        odd["0"] = filled_with(None, len(chunk), pl.String)
    members = pl.concat_str(list(odd), separator=", ", ignore_nulls=True)
    own = pl.when(added).then(pl.lit(f'"{ADDED}": {{}}')).when(members != "")
    return pl.DataFrame(odd).select(own.then(f'"{CELL_TYPES}": {{' + members + "}")).to_series()


def _notes(shared: Mapping[str, Any], own: pl.Series | None, rows: int) -> pl.Series:
    text = _json(shared)
    usual = filled_with(text, rows)
    if own is None:
        return usual
    return (text[:-1] + ", " * bool(shared) + own + "}").zip_with(own.is_not_null(), usual)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

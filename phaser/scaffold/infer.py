"""The type and options that fit every cell of a column and lose nothing."""

from contextlib import suppress

import polars as pl

from phaser.columns import (
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)
from phaser.columns.typed import TypedColumn
from phaser.diff.values import differing, spelt
from phaser.errors import TableError
from phaser.scaffold.dates import as_date
from phaser.scaffold.numbers import as_number
from phaser.scaffold.trial import Guess, Trial, example
from phaser.table import Table
from phaser.table.native import native
from phaser.table.values import missing_cells

_TYPES: dict[type[pl.DataType], type[Column]] = {
    pl.Boolean: BooleanColumn,
    pl.datatypes.IntegerType: IntColumn,
    pl.datatypes.FloatType: FloatColumn,
    pl.Decimal: DecimalColumn,
    pl.Date: DateColumn,
    pl.Datetime: DateTimeColumn,
}


def infer(table: Table, name: str) -> Guess:
    cells = table.select([name]).column(name).alias("")
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String).unique(maintain_order=True)
        guess = _from_text(table, name, cells)
    else:
        guess = _from_values(Trial(table, name, cells))
    if guess.kind is Column and _has_space_around(cells):
        guess.options["strip"] = False
        guess.remark += " Some cells have space around them; remove strip to trim it."
    values = Trial(table, name, cells).cast(guess.kind, **guess.options)
    if values is not None and len(values) and not missing_cells(values).any():
        guess.options = {"null": False} | guess.options
    return Guess(guess.kind, guess.options, guess.remark.strip())


def _has_space_around(cells: pl.Series) -> bool:
    if cells.dtype not in (pl.String, pl.Object):
        return False
    text = spelt(cells)
    return (text != text.str.strip_chars()).any()


def _from_values(trial: Trial) -> Guess:
    """For a format that has types of its own."""
    dtype = native(trial.cells).dtype
    kind = next((kind for base, kind in _TYPES.items() if isinstance(dtype, base)), Column)
    values = trial.cast(kind)
    if values is None or len(differing(trial.cells, values)):
        return Guess(remark=f"No type, since {kind.__name__} would not keep every value.")
    return Guess(kind)


def _from_text(table: Table, name: str, cells: pl.Series) -> Guess:
    text = cells.str.strip_chars()
    text = text.filter(text != "")
    is_null_word = text.str.to_lowercase().is_in(TypedColumn._null_words)
    trial = Trial(table, name, text.filter(~is_null_word))
    if trial.cells.is_empty():
        return Guess()
    guess = as_number(trial) or _as_boolean(trial) or as_date(trial) or _as_text(trial)
    if guess.values is None:
        return guess
    if is_null_word.any():
        guess.options["null_values"] = sorted(set(text.filter(is_null_word)))
    if len(at := differing(trial.cells, guess.values)):
        guess.remark = f"Reads {example(trial.cells[at[0]])} as {spelt(guess.values[at[:1]])[0]}."
    return guess


def _as_boolean(trial: Trial) -> Guess | None:
    values = trial.cast(BooleanColumn)
    # A lone `F` or `NO` may be a grade or a country, and so may `F` beside `N` and `Y`.
    words = trial.cells.str.to_lowercase()
    if values is None or words.n_unique() > values.n_unique() or trial.first("[0-9]"):
        return None
    if values.n_unique() == 1 and words[0] not in ("true", "false"):
        return None
    return Guess(BooleanColumn, values=values)


def _as_text(trial: Trial) -> Guess:
    """If a few bad cells are all that keep a column from a type, say so."""
    for kind, noun in ((FloatColumn, "numbers"), (DateColumn, "dates")):
        with suppress(TableError):
            if cell := trial.misfit(kind):
                return Guess(remark=f"Mostly {noun}, but {cell} is not.")
    return Guess()

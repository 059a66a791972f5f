"""Whether text is dates, with or without times."""

import polars as pl

from phaser.columns import DateColumn, DateTimeColumn
from phaser.diff.values import differing
from phaser.errors import TableError
from phaser.scaffold.trial import Guess, Trial, example
from phaser.table.native import native


def as_date(trial: Trial) -> Guess | None:
    try:
        moments = trial.cast(DateTimeColumn)
    except TableError:
        return _unsettled(trial)
    if moments is None:
        return None
    if cell := trial.first(r":\d\d[.,]\d{6}0*[1-9]"):
        return Guess(remark=f"Text, since {cell} is finer than a microsecond.")
    if native(moments).dtype == pl.Object:
        return Guess(remark="Text, since only some of its times have a zone.")
    options = dict(trial.survey.inferred)
    timeless = moments.dtype == pl.Datetime("us") and (moments == moments.dt.truncate("1d")).all()
    if timeless and not trial.first(":"):
        return Guess(DateColumn, options, values=moments.dt.date())
    return Guess(DateTimeColumn, options, values=moments)


def _unsettled(trial: Trial) -> Guess | None:
    orders = [trial.cast(DateTimeColumn, dayfirst=first) for first in (True, False)]
    if orders[0] is None or orders[1] is None:
        return Guess(remark="Text, since no one order of day and month reads every cell as a date.")
    kind = "datetime" if trial.first(":") else "date"
    cell = example(trial.cells[differing(orders[0], orders[1])[0]])
    return Guess(
        remark=f"Text, since {cell} could have the day or the month first. "
        f"For dates, give a {kind} type with dayfirst."
    )

"""One step on one part, with a ledger of its own. Only counts and a sample go to the driver."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, NamedTuple

import polars as pl

from phaser.events import ERROR, WARNING
from phaser.raised import Places
from phaser.spark.part import Made, Part, facts_of
from phaser.spark.shape import Sketch, sketch_of
from phaser.spark.sharing import Shared, refusal
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, Table

Work = Callable[[Part, Table, Ledger], Table]

# The fields that make events one problem.
PROBLEM: Final = ("phase", "step", "type", "column", "code")
# Rows that steps added entered the phase in no part. Their problems go to positions from here on.
STRAYS: Final = 2**62
_STRAYS_TOGETHER = 2**17


class Letter(NamedTuple):
    """Problems, on their way to the part where their rows entered the phase."""

    # Steps are counted, to keep each row's reasons in order.
    turn: int
    events: pl.DataFrame
    # Those of the rejected rows that a step had added.
    strays: pl.DataFrame


class Account(NamedTuple):
    height: int
    added: int
    rejected: int
    filtered: int
    # Rejected rows that have an error, and the change in the count of kept rows with a warning.
    failed: int
    warned: int
    # Rows with a warning from an earlier phase, reported for the first time in this one.
    again: int
    # The rows that the step returned, rejected or not.
    made: int
    stopped: bool
    # The step raised, and so made nothing of any row.
    fatal: bool
    # The first events of each problem, and the count of the others.
    events: pl.DataFrame
    unlisted: dict[tuple[Any, ...], int]
    # The first rows that were filtered.
    gone: pl.DataFrame
    # None if no row came through the step to show what it makes.
    sketch: Sketch | None
    columns: Sketch
    open_headers: bool
    # The part is as it was, and nothing is said of its rows.
    untouched: bool
    respelt: Sequence[str]
    conventions: Mapping[str, Any]
    additions: Mapping[str, Any]
    # The positions that rejected rows were sent to.
    homes: list[int]
    raised_at: Places


class _Ledger(Ledger):
    fatal = False

    def table_raised(self, error: Exception) -> None:
        super().table_raised(error)
        self.fatal = True


@dataclass
class Turn:
    """Everything that an executor needs to run one step."""

    work: Work
    number: int
    phase: str
    step: str | None
    policy: str
    dry_run: bool
    shared: Shared
    # How many events of each problem the driver takes from a part.
    listed: int
    # The step sees all its rows before it reports any, so `stop_now` cannot cut it short.
    whole: bool = False

    def __call__(self, part: Part) -> Made:
        context, before = self.shared.open(), part.table()
        ledger = _Ledger(self.phase, before, context, self.policy)
        ledger.step, ledger.dry_run = self.step, self.dry_run
        after = self.work(part, before, ledger)
        stopped, malformed = ledger.stopped, ledger.rejected
        final = ledger.balance(before, after)
        events = ledger.log.problems()
        about_rows = events.filter(pl.col("row_num").is_not_null())
        if not malformed and not about_rows["row_num"].is_in(part.numbers.implode()).all():
            what = "it reports a row that it was not given"
            raise refusal(self.step, what, "Report it from a context step.")
        rejected = _numbers(about_rows, pl.col("type") != WARNING)
        had_warning = part.facts["warned"].fill_null(False)
        has_warning = had_warning | _among(part, _numbers(about_rows, pl.col("type") == WARNING))
        first_report = ~had_warning & _among(part, about_rows["row_num"])
        gone = part.facts.clear()
        if ledger.filtered:
            gone = part.facts.filter(~_among(part, pl.concat([final.numbers, rejected])))
        letters = self._letters(part, about_rows, rejected, bool(malformed))
        sketch = sketch_of(after.frame().get_columns()[:-1])
        listed = pl.int_range(pl.len()).over(PROBLEM) < self.listed
        unlisted = events.filter(~listed).group_by(PROBLEM).len().rows()
        account = Account(
            height=final.height,
            added=ledger.added,
            rejected=ledger.rejected,
            filtered=ledger.filtered,
            failed=len(_numbers(about_rows, pl.col("type") == ERROR)),
            warned=int((has_warning & ~_among(part, rejected)).sum()) - int(had_warning.sum()),
            again=int((part.facts["warned_before"] & first_report).sum()),
            made=after.height,
            stopped=stopped if self.whole else ledger.stopped,
            fatal=ledger.fatal,
            events=events.filter(listed),
            unlisted={row[:-1]: row[-1] for row in unlisted},
            gone=gone.select("row_num", "line").head(self.listed),
            sketch=sketch if final.height or not (after is before or after.open_headers) else None,
            columns=sketch,
            open_headers=after.open_headers,
            untouched=not letters and list(final.held) == list(before.held),
            respelt=final.origin.respelt,
            conventions={
                name: note
                for name, note in final.origin.conventions.items()
                if note is not part.origin.conventions.get(name)
            },
            additions=self.shared.gathered(context),
            homes=[to for to, sent in letters.items() if (sent.events["type"] != WARNING).any()],
            raised_at=ledger.raised_at,
        )
        noted = replace(part, facts=part.facts.with_columns(warned=has_warning), marks={})
        return Made(None if malformed else noted.holding(final.frame()), account, letters)

    def _letters(
        self, part: Part, events: pl.DataFrame, rejected: pl.Series, malformed: bool
    ) -> dict[int, Letter]:
        if events.is_empty():
            return {}
        stray = STRAYS + events["row_num"].cast(pl.Int64) // _STRAYS_TOGETHER
        homes = facts_of(events["row_num"], part.facts)["home"]
        homes = homes.fill_null(part.position if malformed else stray)
        letters = {}
        for (to,), own in events.with_columns(homes).group_by("home"):
            strays = pl.DataFrame()
            if to >= STRAYS:
                wanted = own["row_num"].filter(own["row_num"].is_in(rejected.implode()))
                strays = part.frame.filter(part.frame[PHASER_ROW_NUM].is_in(wanted.implode()))
            letters[to] = Letter(self.number, own.drop("home"), strays)
        return letters


def in_turn(turns: Sequence[Turn], part: Part) -> Made:
    """Steps one after another, with an account for each."""
    accounts, letters = [], defaultdict(list)
    made: Part | None = part
    for turn in turns:
        assert made
        made, account, sent = turn(made)
        accounts.append(account)
        for to, letter in sent.items():
            letters[to].append(letter)
    return Made(made, accounts, letters)


def _numbers(events: pl.DataFrame, condition: pl.Expr) -> pl.Series:
    return events.filter(condition)["row_num"].unique()


def _among(part: Part, numbers: pl.Series) -> pl.Series:
    return part.numbers.is_in(numbers.implode())

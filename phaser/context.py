"""What steps share during a run: variables, extras and the event log."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Final

import polars as pl

from phaser import events
from phaser.errors import PhaserError, listing, suggestion
from phaser.events import Event, EventLog
from phaser.extras import Extra, holder_for
from phaser.policy import ON_ERROR_COLLECT, parse_policy
from phaser.table import PHASER_ROW_NUM, Table


class Context:
    """A step gets this through a parameter named `context`.

    >>> context = Context(variables={"rate": 2})
    >>> context.add_warning("check_rate", None, "the rate is a guess")
    >>> context.get("rate"), context.get_events()["none"][0]["message"]
    (2, 'the rate is a guess')
    """

    ERROR: Final = events.ERROR
    WARNING: Final = events.WARNING
    DROPPED_ROW: Final = events.DROPPED_ROW

    def __init__(
        self,
        variables: Mapping[str, Any] | None = None,
        working_dir: str | PathLike[str] | None = None,
        error_policy: str | None = None,
        verbose: bool = False,
    ) -> None:
        self.working_dir = None if working_dir is None else Path(working_dir)
        self.error_policy = parse_policy(error_policy) or ON_ERROR_COLLECT
        self.verbose = verbose
        self.restart(variables or {}, {})

    def restart(self, variables: Mapping[str, Any], extras: Mapping[str, Extra]) -> None:
        """Forget everything that a run has added."""
        self.variables = dict(variables)
        self.extras = dict(extras)
        # Extras from files with semicolons, in which `1.250` may well be in the thousands.
        self.with_semicolons: set[str] = set()
        self.log = EventLog()
        self.phase_name: str | None = None
        # Set while a step runs: finds the number of a row that the step was given.
        self.locate: Callable[[Any], int | None] | None = None
        # Each phase's rows, as they entered it, for `get_events`.
        self.entered: dict[str | None, Table] = {}
        # Writes that wait for the whole run. Each is entered once every phase has passed, and left
        # just before the outputs are published, or with the exception if the run fails after all.
        self.transactions: list[Callable[[], AbstractContextManager[object]]] = []

    def add_variable(self, name: str, value: Any) -> None:
        self.variables[name] = value

    def get(self, name: str, default: Any = None) -> Any:
        return self.variables.get(name, default)

    def get_source(self, name: str) -> Any:
        """The data of an extra source, or of an extra output so far."""
        if name not in self.extras:
            raise PhaserError(
                f"There is no extra named {name!r}. The extras are {listing(self.extras)}."
                + suggestion(name, self.extras)
            )
        return self.extras[name].data

    def set_source(self, name: str, data: Any) -> None:
        """Set an extra to a dict, a list of dicts or a holder of either."""
        self.extras[name] = holder_for(name, data)

    def set_output(self, name: str, data: Any) -> None:
        self.set_source(name, data)

    def add_warning(self, step: Any, row: Any, message: str) -> None:
        self._add(events.WARNING, step, row, message)

    def add_error(self, step: Any, row: Any, message: str) -> None:
        """Reject the row, if one is given, and fail the phase."""
        self._add(events.ERROR, step, row, message)

    def add_dropped_row(self, step: Any, row: Any, message: str) -> None:
        """Reject the row and go on."""
        self._add(events.DROPPED_ROW, step, row, message)

    def _add(self, kind: str, step: Any, row: Any, message: str) -> None:
        name = None if step is None else str(getattr(step, "__name__", step))
        number = self.number_of(row)
        self.log.add(
            Event(self.phase_name, name, kind, number, code="reported", message=str(message))
        )

    def number_of(self, row: Any) -> int | None:
        """The number of a dict row, or of a frame's row, or a row number itself."""
        if row is None:
            return None
        number = row if isinstance(row, Real) else getattr(row, "row_num", None)
        if number is None and hasattr(row, "keys") and PHASER_ROW_NUM in row:
            number = row[PHASER_ROW_NUM]
        if isinstance(number, Real):
            return int(float(number)) if 1 <= float(number) < 2**32 else None
        return self.locate(row) if self.locate else None

    def phase_has_errors(self, name: Any) -> bool:
        return bool(self.log.error_count) and any(
            getattr(name, "name", name) in batch.filter(type=events.ERROR)["phase"]
            for batch in self.log.batches(fields=["phase", "type"])
        )

    def get_events(self, phase: Any = None, row_num: int | str | None = None) -> Any:
        """Lists of events by row number (`"none"` for no row), or the list for `row_num`."""
        found = self.log.frame()
        if phase is not None:
            found = found.filter(
                phase=getattr(phase, "name", None) or getattr(phase, "__name__", phase)
            )
        if row_num is not None:
            found = found.filter(
                pl.col("row_num").eq_missing(None if row_num == "none" else row_num)
            )
        rows = {
            (name, row.row_num): row
            for name, table in self.entered.items()
            for row in table.filter(table.has(found["row_num"].drop_nulls())).rows()
        }
        by_row: dict[int | str, list[dict[str, Any]]] = {}
        for event in found.iter_rows(named=True):
            event["step_name"] = event.pop("step")
            event["row"] = rows.get((event["phase"], event["row_num"]))
            by_row.setdefault(event["row_num"] or "none", []).append(event)
        return by_row if row_num is None else by_row.get(row_num, [])

"""`Phase`: columns checked on entry, then steps."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from phaser.columns import Column
from phaser.context import Context
from phaser.errors import PhaserError
from phaser.extras import Extra
from phaser.phase.execute import PhaseRun
from phaser.phase.plan import PhasePlan
from phaser.steps import Step
from phaser.table import Row, Table
from phaser.table.convert import frame_of

if TYPE_CHECKING:
    from phaser.contracts import Contract


class Phase:
    """One stage of a pipeline. Each option also works as a class attribute.

    >>> from phaser import IntColumn
    >>> phase = Phase(columns=IntColumn("n"))
    >>> phase.load_data([{"n": "1"}, {"n": "one"}])
    >>> phase.run()
    [{'n': 1}]
    >>> phase.context.get_events(row_num=2)[0]["message"]
    "n: found 'one'; expected a whole number"
    """

    name: str | None = None
    steps: Sequence[Step] = ()
    columns: Sequence[Column] | Column = ()
    renumber: bool = False
    extra_sources: Sequence[Extra | str] = ()
    extra_outputs: Sequence[Extra] = ()
    error_policy: str | None = None
    contract: "Contract | None" = None
    max_rejected: float | None = None
    undeclared: str = "keep"

    context: Context
    _table: Table | None = None

    def __init__(
        self,
        name: str | None = None,
        steps: Sequence[Step] | None = None,
        columns: Sequence[Column] | Column | None = None,
        context: Context | None = None,
        renumber: bool | None = None,
        extra_sources: Sequence[Extra | str] | None = None,
        extra_outputs: Sequence[Extra] | None = None,
        *,
        error_policy: str | None = None,
        contract: "Contract | None" = None,
        max_rejected: float | None = None,
        undeclared: str | None = None,
    ) -> None:
        set_options(
            self,
            name=name,
            steps=steps,
            columns=columns,
            renumber=renumber,
            extra_sources=extra_sources,
            extra_outputs=extra_outputs,
            error_policy=error_policy,
            contract=contract,
            max_rejected=max_rejected,
            undeclared=undeclared,
        )
        self.name = self.name or type(self).__name__
        self.context = context or Context()
        PhasePlan.of(self)

    def to_contract(self, name: str | None = None) -> "Contract":
        """What a phase with no steps checks, as a contract to save or to use on any table."""
        from phaser import contracts

        plan = PhasePlan.of(self)
        if self.steps:
            raise PhaserError(
                f"Phase {plan.name!r} has steps, which a contract cannot hold. "
                "Export a phase that has only columns."
            )
        contract = copy(self.contract) or contracts.Contract(plan.name)
        contract.name, contract.columns = name or contract.name, plan.columns
        if plan.undeclared == "error":
            no_others = contracts.Step("col_count_match", count=len(plan.columns))
            contract.steps = [*contract.steps, no_others]
        return contract

    def load_data(self, data: Any) -> None:
        """Give the phase a list of dicts or a frame, to run it alone."""
        self._table = Table.of(frame_of(data))

    def run(self) -> list[Row]:
        """Apply the columns and steps to the loaded data. Data errors go to `context`."""
        return self._run(columns=True)

    def run_steps(self) -> list[Row]:
        """`run`, without the columns."""
        return self._run(columns=False)

    def _run(self, columns: bool) -> list[Row]:
        if self._table is None:
            raise PhaserError(f"Phase {self.name!r} has no data. Call load_data first.")
        run = PhaseRun(PhasePlan.of(self), self._table, self.context)
        run.execute(columns=columns)
        self._table = run.table
        return self.row_data

    @property
    def row_data(self) -> list[Row]:
        """The rows as they now are, as dicts that have `.row_num`."""
        return self._table.rows() if self._table else []

    @property
    def headers(self) -> list[str]:
        return self._table.headers if self._table else []


def set_options(owner: object, **options: Any) -> None:
    """Set each option that was given. A class's lists are copied, so that instances share none."""
    if not isinstance(label := options["name"], str | None):
        raise PhaserError(f"The name must be text, not {label!r}. Give the options by keyword.")
    for name, value in options.items():
        # Otherwise `column = [...]` would switch every check off without a word.
        slip = name.removesuffix("s")
        if slip != name and isinstance(getattr(owner, slip, None), list | tuple):
            raise PhaserError(f"{type(owner).__name__} sets {slip!r}, but the option is {name!r}.")
        value = getattr(owner, name) if value is None else value
        if not isinstance(getattr(type(owner), name, None), property):
            setattr(owner, name, list(value) if isinstance(value, list | tuple) else value)

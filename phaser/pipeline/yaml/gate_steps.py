"""The record checks of a step's `contract`, which have an `on_error` of their own."""

from phaser.contracts import Contract
from phaser.events import ERROR, WARNING
from phaser.policy import ON_ERROR_DROP_ROW, ON_ERROR_WARN
from phaser.steps.columns import ColumnsStep
from phaser.steps.contract import RecordChecks
from phaser.steps.ledger import Ledger
from phaser.table import Table

_LENIENT = (ON_ERROR_WARN, ON_ERROR_DROP_ROW)
_ONLY_THE_CONTRACT = (
    "contract.on_error covers only the contract's checks. For rows that fail the step's columns "
    "or operations, give the step an on_error of its own."
)
_NOT_INHERITED = (
    "A contract does not inherit the on_error of its step or pipeline. To go on past rows that "
    "fail it, set contract.on_error."
)


class GateColumns(ColumnsStep):
    def __init__(self, contract: Contract, policy: str, *, policy_given: bool) -> None:
        super().__init__(contract.columns, policy)
        self._contract = contract.name
        self._policy_given = policy_given

    def run(self, table: Table, ledger: Ledger) -> Table:
        # So that its events can be told from those of the step's own columns.
        ledger.step = self._contract
        if self.policy in _LENIENT and _rows_failed(ledger):
            ledger.note(WARNING, _ONLY_THE_CONTRACT, "on_error")
        table = super().run(table, ledger)
        _hint(ledger, self._policy_given)
        return table


class GateChecks(RecordChecks):
    def __init__(self, contract: Contract, policy: str, *, policy_given: bool) -> None:
        super().__init__(contract, policy)
        self._policy_given = policy_given

    def run(self, table: Table, ledger: Ledger) -> Table:
        hinted = _rows_failed(ledger)
        table = super().run(table, ledger)
        _hint(ledger, self._policy_given or hinted)
        return table


def _hint(ledger: Ledger, needless: bool) -> None:
    if not needless and ledger.policy in _LENIENT and _rows_failed(ledger):
        ledger.note(WARNING, _NOT_INHERITED, "on_error")


def _rows_failed(ledger: Ledger) -> bool:
    if not ledger.failed:
        return False
    return ledger.log.problems(ledger.start).filter(type=ERROR)["row_num"].count() > 0

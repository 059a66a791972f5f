"""Steps that touch only the context."""

from phaser.errors import PhaserError
from phaser.steps.base import Decorator, FunctionStep
from phaser.steps.ledger import Ledger
from phaser.table import Table


class ContextStep(FunctionStep):
    """Make a step of a function that takes the context and returns nothing."""

    kind = "context"

    def run(self, table: Table, ledger: Ledger) -> Table:
        try:
            result = self.bound(ledger.context)(ledger.context)
        except Exception as error:
            ledger.table_raised(error)
            return table
        if result is not None:
            raise PhaserError(
                f"Step {self.__name__!r} returned a value, which would be lost. A context step "
                "returns nothing; keep values with context.add_variable."
            )
        return table


context_step = Decorator(ContextStep)

"""Clean a vendor's fee list. From the project's root:

phaser run examples/fees.py work examples/fees.csv --output work/clean.csv
"""

from collections import defaultdict

from phaser import (
    ON_ERROR_DROP_ROW,
    BooleanColumn,
    Column,
    DateColumn,
    DecimalColumn,
    ExtraMapping,
    IntColumn,
    Phase,
    Pipeline,
    check_unique,
    dataframe_step,
    row_step,
)

CLOSED_ACCOUNTS = {"00913"}


class AccountColumn(Column):
    def check_value(self, value):
        super().check_value(value)
        if value in CLOSED_ACCOUNTS:
            raise Exception("the account is closed")


@row_step(extra_outputs=["by_branch"])
def note_branch(row, by_branch):
    """Collect each branch's accounts."""
    by_branch[row["branch"]].append(row["account"])
    return row


@dataframe_step(extra_sources=["by_branch"])
def add_branch_size(frame, by_branch):
    """Count the accounts in each row's branch."""
    return frame.assign(branch_size=frame["branch"].map(lambda name: len(by_branch[name])))


class Clean(Phase):
    error_policy = ON_ERROR_DROP_ROW
    columns = [
        AccountColumn("account", rename="Account No", pattern=r"^\d{5}$"),
        Column("branch", blank=False, fix_value_fn="title"),
        DecimalColumn("fee", rename="Fee Amt", places=2, min_value=0),
        DateColumn("charged"),
        BooleanColumn("paid", default=False),
    ]
    steps = [check_unique("account"), note_branch]
    extra_outputs = [ExtraMapping("by_branch", defaultdict(list))]


class Summarise(Phase):
    steps = [add_branch_size]
    extra_sources = ["by_branch"]


class Outgoing(Phase):
    columns = [DecimalColumn("fee", null=False), IntColumn("branch_size", min_value=1)]


class Fees(Pipeline):
    phases = [Clean, Summarise, Outgoing]

"""Matching declared columns to a table's headers."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from phaser.columns.base import Column
from phaser.errors import PhaserError, TableError, listing, suggestion
from phaser.table import Table
from phaser.table.names import header_key
from phaser.table.values import nulls

UNDECLARED = ("keep", "drop", "error")


def check_distinct(columns: Sequence[Column]) -> None:
    owners: dict[str, Column] = {}
    for column in columns:
        for key in column.header_keys():
            if key in owners:
                raise PhaserError(
                    f"{owners[key]!r} and {column!r} would both match the header {key!r}. "
                    "Declare it once."
                )
            owners[key] = column


def match_headers(table: Table, columns: Sequence[Column], undeclared: str) -> Table:
    """`table` with each declared column present under its declared name."""
    found = _matches(table, columns)
    others = [header for header in table.headers if header not in found.values()]
    absent = [column for column in columns if column.name not in found]
    lacking = [column.name for column in absent if column.required]
    if lacking and not table.open_headers:
        each = " ".join(
            f"The required column {name!r} is missing."
            + suggestion(name, others or table.headers, 0.3)
            for name in lacking
        )
        raise TableError(
            f"{each} The headers found are {listing(table.headers)}. "
            "Use rename= to accept another header, or required=False.",
            code="missing_column",
            column=lacking[0],
        )
    if others and undeclared == "error":
        raise TableError(
            f"Found columns that the phase does not declare: {listing(others)}. "
            "Declare them, or set undeclared='keep' or 'drop'.",
            code="undeclared_column",
            column=others[0],
        )
    if undeclared == "drop":
        table = table.select([header for header in table.headers if header not in others])
    names = {header: name for name, header in found.items() if header != name}
    return table.renamed(names).with_columns(
        {c.name: [nulls(c.name, len(chunk), pl.String) for chunk in table.held] for c in absent}
    )


def _matches(table: Table, columns: Sequence[Column]) -> dict[str, str]:
    """The header of each column that has one."""
    owners = {key: column.name for column in columns for key in column.header_keys()}
    matches = defaultdict(list)
    for header in table.headers:
        as_written = table.origin.repeated.get(header, header)
        if name := owners.get(header_key(header)) or owners.get(header_key(as_written)):
            matches[name].append(header)
    for name, headers in matches.items():
        if len(headers) > 1:
            written = [table.origin.repeated.get(header, header) for header in headers]
            advice = "Remove or rename one of them"
            if written != headers:
                advice += f", or declare the repeat too, as {headers[-1]!r}"
            raise TableError(
                f"The headers {listing(written)} each match the column {name!r}. {advice}.",
                code="duplicate_column",
                column=name,
            )
    return {name: headers[0] for name, headers in matches.items()}

"""`phaser check`."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from phaser.cli.loader import load_module
from phaser.cli.read_options import add_read_options, as_flags, given_read_options
from phaser.cli.summary import new_console, say
from phaser.errors import PhaserError, TableError, listing
from phaser.formats.base import Loaded
from phaser.pipeline.batch import files_of, is_many
from phaser.pipeline.log import count, layout_facts
from phaser.pipeline.problems import printable
from phaser.quality_report import Outcome
from phaser.table.text import text_of

if TYPE_CHECKING:
    from phaser.contracts import Contract, Validation
    from phaser.contracts.results import StepResult

HELP = "Check files against a contract, and show the rows that fail."

_CELLS_SHOWN = 8
_CELL_WIDTH = 60
_STYLES = {"FAILED": "red", "NOT RUN": "red", "warning": "yellow", "skipped": "dim"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("contract", metavar="CONTRACT", help="a YAML or JSON file: ours, JSON Schema or ODCS")
    add("files", metavar="FILE", nargs="+", help="files, folders or patterns; - for standard input")
    add("--object", metavar="NAME", help="which object, if an ODCS contract has several")
    add("--rules", metavar="MODULE", help="file.py or a module that registers custom rules")
    add("--samples", type=int, default=5, metavar="N", help="failing rows to show per check (5)")
    add("--json", action="store_true", help="print the result as JSON, without any cell")
    add_read_options(parser)


@dataclass
class _Checked:
    """A file, and either its validation or why it could not be read."""

    name: str
    loaded: Loaded | None = None
    validation: "Validation | None" = None
    error: Exception | None = None

    @property
    def success(self) -> bool:
        return self.validation is not None and self.validation.all_passed()

    def places(self, step: "StepResult", most: int) -> list[dict[str, int | None]]:
        """The row number and file line of the step's first failing rows."""
        if not (self.loaded and step.data and step.per_row and step.n_failed):
            return []
        numbers = step.data.numbers(step.positions().head(most))
        lines = self.loaded.table.origin.lines_of(numbers)
        return [{"row": row, "line": line} for row, line in zip(numbers, lines, strict=True)]


def execute(arguments: argparse.Namespace, others: list[str]) -> bool:
    if others:
        raise PhaserError(f"check does not take {listing(others)}. See phaser check --help.")
    if arguments.samples < 0:
        raise PhaserError(f"--samples is {arguments.samples}. Give a count of rows, 0 or more.")
    options = given_read_options(arguments)
    # What custom rules print must not end up in the report.
    with redirect_stdout(sys.stderr):
        contract = _contract(arguments)
        names = [
            str(file)
            for given in arguments.files
            for file in (files_of(given) if is_many(given) else [given])
        ]
    console, records = new_console(), []
    misused = []
    # One file at a time, so that only one is ever in memory.
    for name in dict.fromkeys(names):
        with redirect_stdout(sys.stderr):
            checked = _check(contract, name, options)
        records.append(_record(checked, arguments.samples))
        if checked.error and not isinstance(checked.error, TableError):
            misused.append(f"{name}: {as_flags(_words(checked.error))}")
        if not arguments.json:
            _show(console, checked, arguments.samples)
    passed = sum(record["success"] for record in records)
    success = passed == len(records)
    if arguments.json:
        about = {"contract": contract.name, "version": contract.version}
        print(json.dumps(about | {"success": success, "files": records}, indent=2))
    else:
        verdict = f"{passed:,} of {count(len(records), 'file')} met {printable(contract.name)}."
        say(console, verdict, "bold green" if success else "bold red")
    if misused:
        raise PhaserError(" ".join(misused))
    return success


def _contract(arguments: argparse.Namespace) -> "Contract":
    from phaser.contracts import Contract

    if arguments.rules:
        load_module(arguments.rules)
    try:
        return Contract.from_yaml(arguments.contract, object_name=arguments.object)
    except (ValueError, TypeError, OSError) as error:
        raise PhaserError(str(error)) from None


def _check(contract: "Contract", name: str, options: dict[str, Any]) -> _Checked:
    validation = contract.to_validate(name, **options)
    try:
        validation.interrogate()
    except (TableError, PhaserError, OSError) as error:
        if validation.file:  # It was read, so the fault lies elsewhere.
            raise
        return _Checked(name, error=error)
    return _Checked(name, validation.file, validation)


def _words(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)


def _record(checked: _Checked, samples: int) -> dict[str, Any]:
    """Names, codes, counts and positions. Messages are left out: they may quote the file."""
    error, validation = checked.error, checked.validation
    steps = json.loads(validation.get_json_report()) if validation else []
    for entry, step in zip(steps, validation.steps if validation else [], strict=True):
        entry["failing_rows"] = checked.places(step, samples)
    code = "not_found" if isinstance(error, FileNotFoundError) else "unreadable"
    quality = validation.quality_report if validation else None
    return {
        "file": checked.name,
        "success": checked.success,
        "error": error and {"code": getattr(error, "code", code), "line": _line(error)},
        "rows": checked.loaded and _rows(checked.loaded),
        "steps": steps,
        "quality_report": quality and quality.to_dict(),
    }


def _line(error: Exception) -> int | None:
    return error.line if isinstance(error, TableError) else None


def _rows(loaded: Loaded) -> int:
    return loaded.table.height + loaded.malformed.height


def _show(console: Console, checked: _Checked, samples: int) -> None:
    if checked.error:
        line = f", line {_line(checked.error)}" if _line(checked.error) else ""
        say(console, printable(f"{checked.name}{line}: {_words(checked.error)}") + "\n", "red")
    if not (checked.validation and checked.loaded):
        return
    facts = "; ".join([count(_rows(checked.loaded), "row"), *layout_facts(checked.loaded.notes)])
    verdict = "passed" if checked.success else "FAILED"
    say(console, printable(f"{checked.name}: {verdict} ({facts})"), "bold")
    steps, report = checked.validation.steps, checked.validation.quality_report
    if not steps and not report:
        say(console, "The contract has no checks.", "yellow")
    headings = "Step", "Check", "Column", "Units", "Failed", "Result"
    _print_table(console, headings, list(map(_step_row, steps)))
    outcomes = list(map(_outcome_row, report.outcomes if report else []))
    _print_table(console, ("Quality rule", "Observed", "Note", "Result"), outcomes)
    for step in steps:
        if step.passed is False:
            say(console, printable(step.failure_text), "red")
            for line in _details(checked, step, samples):
                say(console, "  " + printable(line))
    console.print()


def _print_table(console: Console, headings: tuple[str, ...], rows: list[list[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in headings:
        numeric = title in ("Step", "Units", "Failed", "Observed")
        table.add_column(title, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        texts = (f"{c:,}" if isinstance(c, int) else printable(text_of(c) or "") for c in row)
        fitted = (text.encode(console.encoding, "backslashreplace") for text in texts)
        table.add_row(
            *(Text(b.decode(console.encoding)) for b in fitted), style=_STYLES.get(row[-1])
        )
    if rows:
        console.print(table)


def _step_row(step: "StepResult") -> list[Any]:
    failed = "FAILED" if step.evaluated else "NOT RUN"
    result = {True: "passed", False: failed, None: "skipped"}[step.passed]
    method = step.method
    if step.segment:
        method += f" where {step.segment[0]} = {text_of(step.segment[1]) or 'null'}"
    return [step.i, method, ", ".join(step.check.named or ()), step.n, step.n_failed, result]


def _outcome_row(outcome: Outcome) -> list[Any]:
    failed = "FAILED" if outcome.blocks else outcome.severity
    result = {True: "passed", False: failed, None: "skipped"}[outcome.passed]
    seen = f"{outcome.observed:,.10g}" if isinstance(outcome.observed, float) else outcome.observed
    return [outcome.name, seen, outcome.skip_reason or outcome.message, result]


def _details(checked: _Checked, step: "StepResult", samples: int) -> Iterator[str]:
    if isinstance(step.error, TableError):
        yield step.error.message
    places = checked.places(step, samples)
    if not (places and step.data and checked.loaded):
        return
    names = step.check.named or step.check.needs or step.data.names
    names = [name for name in names if name in step.data.names] or step.data.names
    # A cell is easiest to find as the file spells it, and one that cannot be cast has become null.
    table = checked.loaded.table
    shown = {
        name: table.column(name) if name in table.headers else step.data.column(name)
        for name in names[:_CELLS_SHOWN]
    }
    for place, at in zip(places, step.positions(), strict=False):
        cells = (f"{name} = {_cell(values[at])}" for name, values in shown.items())
        where = f"line {place['line']}" if place["line"] else f"row {place['row']}"
        yield f"{where}: {', '.join(cells)}"
    if rest := (step.n_failed or 0) - len(places):
        yield f"... and {rest:,} more"


def _cell(value: Any) -> str:
    text = text_of(value.to_list() if hasattr(value, "to_list") else value)
    if not text:
        return "no value"
    return f"'{text[:_CELL_WIDTH]}'" + "..." * (len(text) > _CELL_WIDTH)

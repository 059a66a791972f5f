"""A validation as JSON, a frame, HTML or a summary. None of them holds a cell's value."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, Final

import polars as pl

from phaser.contracts.arguments import names_of, require_choice
from phaser.contracts.data import Data
from phaser.contracts.methods.expressions import name_of
from phaser.contracts.results import StepResult
from phaser.contracts.thresholds import LEVELS
from phaser.table.text import jsonable, text_of

if TYPE_CHECKING:
    from phaser.contracts.boundary import BoundaryResult
    from phaser.contracts.validation import Validation

_COUNTS: Final = ("n", "n_passed", "n_failed", "f_passed", "f_failed")

_FIELDS: Final[dict[str, Any]] = {
    "i": lambda result, _: result.i,
    "i_o": lambda result, _: result.i_o,
    "assertion_type": lambda result, _: result.method,
    "column": lambda result, _: result.column,
    "values": lambda result, _: result.check.values,
    "inclusive": lambda result, _: result.check.inclusive,
    "na_pass": lambda result, _: result.check.na_pass,
    "pre": lambda result, _: result.step and result.step.pre and name_of(result.step.pre),
    "segments": lambda _, given: given["segment"],
    "thresholds": lambda result, _: result.thresholds and vars(result.thresholds),
    "label": lambda _, given: given["label"],
    "brief": lambda result, _: result.brief,
    "dimension": lambda result, _: result.step.dimension if result.step else "validity",
    "active": lambda result, _: result.active,
    "all_passed": lambda result, _: result.passed if result.time else None,
    **{name: lambda result, _, name=name: getattr(result, name) for name in _COUNTS},
    **{level: lambda result, _, level=level: result.levels[level] for level in LEVELS},
    "time_processed": lambda result, _: result.time,
    "proc_duration_s": lambda result, _: result.seconds and round(result.seconds, 6),
}

_FRAME: Final = pl.Schema(
    {
        "step": pl.Int64,
        **dict.fromkeys(("method", "column", "values", "segment"), pl.String),
        **dict.fromkeys(("units", "passed", "failed"), pl.Int64),
        **dict.fromkeys(LEVELS, pl.Boolean),
        **dict.fromkeys(("status", "brief", "reason"), pl.String),
    }
)

_STYLE: Final = (
    ".phaser-report table{border-collapse:collapse;font:14px system-ui,sans-serif;margin:.5em 0}"
    ".phaser-report :is(td,th){border-bottom:1px solid #8884;padding:.3em .7em;text-align:left}"
    ".phaser-report :is(.failed,.unevaluated){background:#e5484d26}"
    ".phaser-report .skipped{opacity:.6}"
)


def verdict(validation: "Validation") -> str:
    if validation.seconds is None:
        return "NOT RUN"
    return "PASSED" if validation.all_passed() else "FAILED"


def _segments(steps: Sequence[StepResult], with_values: bool) -> list[tuple[str, Any] | None]:
    """A value found in a cell gives way to its rank among the column's values: `#1`, `#2`..."""
    seen: Counter[tuple[int, str]] = Counter()
    shown: list[tuple[str, Any] | None] = []
    for result in steps:
        if result.segment is None:
            shown.append(None)
            continue
        column, value, declared = result.segment
        if not (with_values or declared or value is None):
            seen[result.i_o, column] += 1
            value = f"#{seen[result.i_o, column]}"
        shown.append((column, value))
    return shown


def as_json(validation: "Validation", use: Any, exclude: Any, segment_values: bool = False) -> str:
    if use is not None and exclude is not None:
        raise ValueError("Give use_fields or exclude_fields, not both.")
    chosen = names_of("The fields", use or exclude) if use or exclude else []
    for name in chosen:
        require_choice("A report field", name, _FIELDS)
    fields = chosen if use is not None else [name for name in _FIELDS if name not in chosen]
    steps = validation.steps
    report = [
        {
            name: _FIELDS[name](result, {"segment": segment, "label": validation.label})
            for name in fields
        }
        for result, segment in zip(steps, _segments(steps, segment_values), strict=True)
    ]
    return json.dumps(jsonable(report), indent=2)


def _status(result: StepResult) -> str:
    if not result.active:
        return "skipped"
    if not result.evaluated:
        return "unevaluated"
    return "passed" if result.passed else "failed"


def as_frame(validation: "Validation", segment_values: bool = False) -> pl.DataFrame:
    steps = validation.steps
    rows = [
        (
            result.i,
            result.method,
            ", ".join(result.check.named or ()) or None,
            text_of(result.check.values),
            segment and f"{segment[0]} = {'null' if segment[1] is None else text_of(segment[1])}",
            result.n,
            result.n_passed,
            result.n_failed,
            *result.levels.values(),
            _status(result),
            result.brief,
            result.reason,
        )
        for result, segment in zip(steps, _segments(steps, segment_values), strict=True)
    ]
    return pl.DataFrame(rows, schema=_FRAME, orient="row")


def _table(rows: Sequence[dict[str, Any]]) -> str:
    """Rows that have a `status`. Columns with nothing in them are left out."""
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    head = "".join(f"<th>{name.replace('_', ' ').capitalize()}</th>" for name in names)
    body = "\n".join(
        f'<tr class="{row["status"]}">{_cells(row[name] for name in names)}</tr>' for row in rows
    )
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"


def _cells(values: Iterable[Any]) -> str:
    return "".join(f"<td>{escape(text_of(value) or '')}</td>" for value in values)


def as_html(validation: "Validation", segment_values: bool = False) -> str:
    steps = as_frame(validation, segment_values).to_dicts()
    outcomes = validation.quality_report.outcomes if validation.quality_report else []
    statuses = {True: "passed", False: "failed", None: "skipped"}
    rules = [outcome.to_dict() | {"status": statuses[outcome.passed]} for outcome in outcomes]
    parts = [
        f'<div class="phaser-report"><style>{_STYLE}</style>',
        f"<h3>{escape(validation.label)}: {verdict(validation)}</h3>",
        _table(steps) if steps else "<p>There are no steps.</p>",
        *(["<h4>Quality rules</h4>", _table(rules)] if rules else []),
        "</div>",
    ]
    return "\n".join(parts)


def boundary_html(result: "BoundaryResult") -> str:
    sides = (result.source_validation, result.target_validation)
    skipped = "<p>The target was not checked, because the source failed.</p>"
    parts = [
        '<div class="phaser-report">',
        f"<h2>Boundary: {'PASSED' if result.passed else 'FAILED'}</h2>",
        *(as_html(validation) for validation in sides if validation is not None),
        *[skipped] * result.target_skipped,
        "</div>",
    ]
    return "\n".join(parts)


def summary(validation: "Validation", data: Data) -> dict[str, Any]:
    """What `get_validation_summary` returns."""
    steps, passed = validation.steps, validation.all_passed()
    passing = [result.i for result in steps if result.passed]
    failing = [result.i for result in steps if result.passed is False]
    reached = {level: sum(bool(result.levels[level]) for result in steps) for level in LEVELS}
    mildest = "all passed" if passed else "some failing"
    return {
        "n_steps": len(steps),
        "n_passing_steps": len(passing),
        "n_failing_steps": len(failing),
        **{f"n_{level}_steps": count for level, count in reached.items()},
        "list_passing_steps": passing,
        "list_failing_steps": failing,
        **{f"dict_{name}": getattr(validation, name)() for name in (*_COUNTS, *LEVELS)},
        "all_passed": passed,
        "highest_severity": next((level for level in reversed(LEVELS) if reached[level]), mildest),
        "tbl_name": validation.tbl_name,
        "tbl_row_count": data.height,
        "tbl_column_count": len(data.names),
        "validation_duration": validation.seconds,
    }

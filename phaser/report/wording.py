"""A record's facts in words."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from phaser.events import ERROR, WARNING
from phaser.formats.base import MALFORMED
from phaser.pipeline.job import SOURCE_CONTRACT, TARGET_CONTRACT
from phaser.pipeline.log import count
from phaser.pipeline.problems import printable
from phaser.pipeline.step_result import StepResult
from phaser.report.problems import Finding
from phaser.report.run_record import RunRecord

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "vertical bar", None: "none"}
_ABOUT = {
    MALFORMED: "Malformed row",
    "fault": "The run",
    "quality": "Quality",
    "max_rejected": "Too many rejected",
    "all_rejected": "No row left",
}
_SKIPPED_SHOWN = 20


def clip(text: object, most: int = 80) -> str:
    text = str(text)
    return printable(text[:most]) + "…" * (len(text) > most)


def breakable(name: str) -> Markup:
    """A name that may wrap after its underscores, rather than in a word."""
    return Markup("_<wbr>").join(name.split("_"))


def base_name(path: str) -> str:
    """A page is for sending on, and its reader has no need of our folders."""
    return re.split(r"[/\\]", path)[-1]


def share(part: float, whole: float) -> str:
    if not (part and whole):
        return "0%"
    percent = 100 * part / whole
    if percent < 0.1 or 99.9 < percent < 100:
        return "<0.1%" if percent < 0.1 else ">99.9%"
    return f"{percent:.1f}".removesuffix(".0") + "%"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return "<1 ms" if seconds < 0.001 else f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else "{} min {} s".format(*divmod(int(seconds), 60))


def moment(text: str) -> str:
    when = datetime.fromisoformat(text).astimezone(UTC)
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def written(run: RunRecord) -> str:
    """What was done with the final rows."""
    if not run.data["outputs"]:
        return "passed"
    return "would be written" if run.data["dry_run"] else "written"


def output_of(run: RunRecord, phase: StepResult) -> str | None:
    """Where the rows of a final phase went, in a run that succeeded."""
    finals = [other.name for other in run.phases if other.final]
    output = dict(zip(finals, run.data["outputs"], strict=False)).get(phase.name)
    return "standard output" if output == "-" else output


def tone(run: RunRecord) -> str:
    if not run.data["success"]:
        return "bad"
    return "warn" if run.data["dropped"] or run.data["warnings"] else "good"


def verdict(run: RunRecord) -> str:
    data = run.data
    if not data["success"]:
        failed = next((phase.name for phase in run.phases if not phase.success), None)
        if failed in (SOURCE_CONTRACT, TARGET_CONTRACT):
            return f"Failed its {failed.replace('_', ' ')}"
        if failed:
            return f"Failed in {clip(failed)}"
        stage = next((error["step"] for error in data["errors"]), None)
        return {"read": "Failed while reading", "write": "Failed while writing"}.get(
            stage or "", "Failed"
        )
    if data["rows_rejected"]:
        return f"Succeeded, with {count(data['rows_rejected'], 'row')} rejected"
    if warnings := sum(warning["count"] for warning in data["warnings"]):
        return f"Succeeded, with {count(warnings, 'warning')}"
    return "Succeeded"


def effect(finding: Finding) -> tuple[str, str]:
    """A word for what the problem led to, and its tone."""
    if finding.type == WARNING:
        return "Warning", "warn"
    return ("Error" if finding.type == ERROR else "Rejected"), "bad"


def subject(finding: Finding) -> str:
    """What the problem is with: a column, or else the file or a step."""
    if finding.column:
        return finding.headers[0] if len(finding.headers) == 1 else finding.column
    if finding.code in _ABOUT:
        return _ABOUT[finding.code]
    named = {"read": "The file", "write": "The output", "columns": "The rows", None: "The run"}
    return named.get(finding.step, f"Step {finding.step}")


def filtered(run: RunRecord, phase: StepResult) -> str:
    words: dict[int | None, str] = {phase.rows_filtered: "replaced", 0: "filtered"}
    return words.get(run.replaced(phase), "filtered or replaced")


def gist(finding: Finding) -> str:
    """What is wrong, for a list."""
    if not finding.samples:
        return finding.code
    first = finding.remark(finding.samples[0]).partition(". ")[0].rstrip(".")
    return first if finding.shared_remark else f"{first}, and the like"


def first_place(finding: Finding) -> str:
    for sample in finding.samples[:1]:
        return f"line {sample.line}" if sample.line else f"row {sample.row}" if sample.row else ""
    return ""


def contracts(run: RunRecord) -> Iterator[tuple[str, str, str, str, str]]:
    """Each contract's record checks: its name and phase, the result, its tone, and the problems."""
    for phase in run.phases:
        is_end = phase.name in (SOURCE_CONTRACT, TARGET_CONTRACT)
        for name in phase.route.get("contracts") or [phase.name.replace("_", " ")] * is_end:
            errors, dropped, warnings = (
                [
                    entry
                    for entry in run.data[kind]
                    if entry["step_id"] == phase.name
                    and entry["step"] in (name, "columns")
                    and entry["code"] != "quality"
                ]
                for kind in ("errors", "dropped", "warnings")
            )
            problems = "; ".join(
                f"{entry['column'] or ''} {entry['code']} × {entry['count']:,}".strip()
                for entry in errors + dropped + warnings
            )
            if problems:
                word = "Failed" if errors else "Rows rejected" if dropped else "Warnings"
                yield name, phase.name, word, "bad" if errors else "warn", problems
            elif phase.success or any(report.outcomes for report in phase.quality_reports):
                yield name, phase.name, "Passed", "good", "None"
            else:
                yield name, phase.name, "Unfinished", "none", "None before the phase stopped"


def timings(run: RunRecord) -> Iterator[tuple[str, float]]:
    own = run.phases[len(run.restored) :]
    yield from ((phase.name, phase.seconds) for phase in own)
    rest = run.data["duration_seconds"] - sum(phase.seconds for phase in own)
    yield "Reading and writing files", max(rest, 0)


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.10g}"


def reading(notes: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """How a source was read."""
    if "format" not in notes:
        yield "Format", "Rows given by the program"
        return
    yield "Format", notes["format"].upper() if len(notes["format"]) < 5 else notes["format"].title()
    if "sheet" in notes:
        yield "Sheet", str(notes["sheet"])
    if "encoding" in notes:
        yield "Encoding", notes["encoding"]
    if "delimiter" in notes:
        yield "Separator", _SEPARATORS.get(notes["delimiter"], repr(notes["delimiter"]))
    if "escape" in notes:
        yield "Quotes", "escaped with a backslash"
    if "header_line" in notes:
        yield "Header", f"line {notes['header_line']}" if notes["header_line"] else "none"
    if skipped := notes.get("skipped_lines"):
        shown = ", ".join(map(str, skipped[:_SKIPPED_SHOWN]))
        yield "Lines skipped", shown + ", …" * (len(skipped) > _SKIPPED_SHOWN)
    if footer := notes.get("footer_rows"):
        yield "Footer", f"{count(footer, 'row')} skipped"

"""Text and HTML for people, made from `TableDiff.to_dict()`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

from phaser.errors import listing
from phaser.pipeline.log import count
from phaser.pipeline.problems import printable
from phaser.table import PHASER_ROW_NUM

if TYPE_CHECKING:
    from jinja2 import Environment
    from markupsafe import Markup

Facts = Mapping[str, Any]

# In place of all other facts: why a phase has no diff.
NOT_COMPARED = "not_compared"

_CELL_WIDTH = 80
_CELLS_IN_A_LINE = 8
_COLUMNS_IN_A_PAGE = 40
_ROWS = {"added": ("+", "green"), "removed": ("-", "red")}


def title(diff: Facts) -> str:
    return f"From {diff['old']} to {diff['new']}"


def headline(diff: Facts) -> str:
    counts = [(f"rows_{kind}", "row", kind) for kind in ("added", "removed", "changed")]
    parts = [f"{count(diff[name], noun)} {kind}" for name, noun, kind in counts if diff[name]]
    if diff["rows_malformed"]:
        parts.append(f"{count(diff['rows_malformed'], 'malformed row')} not read")
    for kind in ("added", "removed", "renamed"):
        if names := diff[f"columns_{kind}"]:
            parts.append(f"{count(len(names), 'column')} {kind}")
    if not parts:
        return f"No changes in {count(diff['rows_new'], 'row')}"
    return ", ".join(parts)


def notes(diff: Facts) -> Iterator[str]:
    """What a reader must know about which rows were compared, and how they were paired."""
    yield from map(printable, diff["notes"])
    for row in diff["samples"]["malformed"]:
        yield f"Line {row['line']} could not be split into cells: {_quoted(row['text'])}"
    if not diff["key"] and (diff["rows_changed"] or (diff["rows_added"] and diff["rows_removed"])):
        yield "No key was given, so rows were paired by their content."
    troubles = {
        "repeated_keys": "The key repeats in {}. Equal rows were paired, then any key with one "
        "row left on each side; the rest count as removed or added.",
        "missing_keys": "The key is empty in {}. Such a row was paired only with an equal one.",
    }
    for name, note in troubles.items():
        if sides := [count(rows, f"{side} row") for side, rows in diff[name].items() if rows]:
            yield note.format(" and ".join(sides))


def clipped(text: str | None, other: str | None = None) -> str:
    """A cell cut to a width, keeping the place where it first differs from `other`."""
    text, other = text or "", other or ""
    same = len(commonprefix([text, other]))  # noqa: RUF071
    if same > _CELL_WIDTH * 3 // 4 and max(len(text), len(other)) > _CELL_WIDTH:
        text = "..." + text[same - _CELL_WIDTH // 4 :]
    return printable(text[:_CELL_WIDTH]) + "..." * (len(text) > _CELL_WIDTH)


def lines(diff: Facts, brief: bool = False) -> Iterator[tuple[str, str]]:
    """Lines for a terminal, each with a style. If `brief`, only the headline and the notes."""
    for line, style in _lines(diff, brief):
        yield printable(line), style


def _lines(diff: Facts, brief: bool) -> Iterator[tuple[str, str]]:
    if NOT_COMPARED in diff:
        yield diff[NOT_COMPARED], "yellow"
        return
    yield headline(diff) + ".", "bold"
    if diff["has_changes"] and not brief:
        before, after, same = diff["rows_old"], diff["rows_new"], diff["rows_unchanged"]
        yield f"Rows: {before:,} before, {after:,} after, {same:,} unchanged.", ""
    for note in notes(diff):
        yield note, "yellow"
    if brief:
        return
    for kind, (_, style) in _ROWS.items():
        if names := diff[f"columns_{kind}"]:
            yield f"Columns {kind}: {listing(names)}", style
    for was, now in diff["columns_renamed"].items():
        yield f"Column renamed: {was!r} -> {now!r}", ""
    if diff["cells_changed"]:
        each = (f"{name} {cells:,}" for name, cells in diff["changes_by_column"].items())
        yield f"Cells changed: {', '.join(each)}", ""
    for row in diff["samples"]["changed"]:
        yield f"~ {_cells(row['key']) or 'row ' + str(row['new_row'])}", "yellow"
        for name, cell in row["cells"].items():
            old, new = cell["old"], cell["new"]
            yield f"    {name}: {_quoted(old, new)} -> {_quoted(new, old)}", ""
    yield from _rest(diff, "changed")
    for kind, (mark, style) in _ROWS.items():
        for row in diff["samples"][kind]:
            key = {name: row["cells"][name] for name in _own_key(diff, kind)}
            yield f"{mark} row {row['row']}: {_cells(key | row['cells'])}", style
        yield from _rest(diff, kind)


def _own_key(diff: Facts, kind: str) -> list[str]:
    """The key's columns, as the table that has rows of this kind names them."""
    was = {now: was for was, now in diff["columns_renamed"].items()} if kind == "removed" else {}
    return [was.get(name, name) for name in diff["key"] if name != PHASER_ROW_NUM]


def _rest(diff: Facts, kind: str) -> Iterator[tuple[str, str]]:
    shown = len(diff["samples"][kind])
    if shown and (rest := diff[f"rows_{kind}"] - shown):
        yield f"  ... and {count(rest, f'more {kind} row')}", "dim"


def _cells(cells: Mapping[str, str | None]) -> str:
    shown = (f"{name} = {_quoted(text)}" for name, text in islice(cells.items(), _CELLS_IN_A_LINE))
    return ", ".join(shown) + ", ..." * (len(cells) > _CELLS_IN_A_LINE)


def _quoted(text: str | None, other: str | None = None) -> str:
    return f"'{clipped(text, other)}'" if text else "no value"


def _columns(diff: Facts, kind: str) -> list[str]:
    """The columns of a table of sample rows, the key's first."""
    names = [*_own_key(diff, kind), *diff["samples"][kind][0]["cells"]]
    return list(dict.fromkeys(names))[:_COLUMNS_IN_A_PAGE]


def fragment(diff: Facts, css: bool) -> "Markup":
    from markupsafe import Markup

    return Markup(_templates().get_template("fragment.html").render(diff=diff, css=css))


def page(heading: str, diffs: Sequence[tuple[str, Facts]]) -> str:
    return _templates().get_template("page.html").render(title=heading, diffs=diffs)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("phaser.diff"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(clipped=clipped, printable=printable, counted=count)
    templates.globals.update(headline=headline, notes=notes, columns=_columns)
    return templates

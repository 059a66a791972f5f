"""A later phase's corrected rejects go in at that phase, since they have passed the others."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from phaser.errors import PhaserError, TableError, listing
from phaser.formats.base import Request
from phaser.formats.feed_back import Note, is_rejects, notes_of
from phaser.formats.files import read_table
from phaser.formats.rejects import ADDED, ENTRY, TYPES
from phaser.formats.rejects_signs import is_emptied, might_be_rejects
from phaser.formats.source import Source, is_file_source
from phaser.phase.plan import PhasePlan
from phaser.pipeline.batch import Found, files_of, is_many
from phaser.pipeline.job import RECORD, Feed, Files, Node, nodes_from
from phaser.pipeline.outline import outline
from phaser.pipeline.parts import stands_for_a_file
from phaser.pipeline.wiring import needed_sources

# Phases that were given no name get these, in every pipeline.
_NAMELESS = re.compile(r"Phase(?:_[0-9]+)?")


def entry_note(
    nodes: Sequence[Node],
    node: Node,
    earlier: Mapping[str, Any],
    variables: Iterable[str],
    warned: bool = False,
) -> dict[str, Any]:
    """Where a node's rejects belong. `earlier` is the note that its rows came with, if any.

    `variables` are those that phases had set when it began. If they had `warned` about rows, an
    empty cell may be one that could not be read.
    """
    after = dict(earlier.get("after", {})) | {n.name: _digest(n) for n in _passed(nodes, node)}
    note: dict[str, Any] = {"phase": node.name, "digest": _digest(node), "after": after}
    note |= {"warned": True} if warned or earlier.get("warned") else {}
    set_earlier = sorted({*earlier.get("variables", ()), *map(str, variables)})
    return note | ({"variables": set_earlier} if set_earlier else {})


def reentered(nodes: list[Node], request_for: Callable[[list[PhasePlan]], Request]) -> list[Node]:
    """The nodes that are to run: all of them, unless a source is a later phase's rejects."""
    for name in [node.name for node in nodes if node.feed]:
        if not (node := next((n for n in nodes if n.name == name), None)) or not node.feed:
            continue
        feed = node.feed
        if not feed.load and is_file_source(feed.source) and not _is_on_disk(feed.source):
            # A stream can be read only once.
            feed = feed._replace(source=Source.of(feed.source))
            nodes = [replace(n, feed=feed) if n is node else n for n in nodes]
        chain = nodes_from(nodes, name)
        files = _files(feed)
        found = [_place(file, feed, chain) for file in _with_rows(files)]
        if len({entry.name for entry, _ in found}) > 1:
            raise _refusal(files[0], "the files that are read with it belong in another phase")
        if found and (entry := found[0][0]) is not chain[0]:
            if not _is_named(feed.source, files):
                # Anybody can write a note, so only the one who names the file can vouch for it.
                raise _refusal(
                    files[0],
                    f"its rows would skip the phases before {entry.name!r}, which an uploaded or "
                    "open file, or one found through a folder or a pattern, may not do",
                    "If you trust it, give the file's own path",
                )
            nodes = _starting_at(entry, nodes, files[0], found[0][1])
            request = request_for([n.plan for n in nodes_from(nodes, entry.name)])
            request = request._replace(options=feed.request.options, known=found[0][1])
            fed = replace(entry, input=None, feed=Feed(feed.source, request))
            nodes = [fed if n is entry else n for n in nodes]
    return nodes


def _is_on_disk(source: Any) -> bool:
    """A path that names no file is for the run to report."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    return os.fspath(source) != "-" and (path.is_file() or path.is_dir() or not path.exists())


def _files(feed: Feed) -> list[Source]:
    given: Sequence[Any] = feed.source if isinstance(feed.source, Files) else [feed.source]
    if isinstance(feed.source, str | os.PathLike) and is_many(feed.source):
        # On Spark they are one table.
        with suppress(PhaserError, OSError):
            given = files_of(feed.source)
    return [
        Source.of(source)
        for source in given
        if isinstance(source, Source)
        or (isinstance(source, str | os.PathLike) and os.path.isfile(source))  # noqa: PTH113
    ]


def _is_named(source: Any, files: list[Source]) -> bool:
    """Whether the user gave the file's own path, or that of a folder of its parts."""
    paths = [file.path for file in files if file.path]
    if isinstance(source, Files | Found) or not paths:
        return False
    many = isinstance(source, str | os.PathLike) and is_many(source)
    return not many or stands_for_a_file(Path(source), paths)


def _with_rows(files: list[Source]) -> list[Source]:
    """Of several rejects files, one whose rows were all deleted does not say where they go."""
    with suppress(PermissionError):
        return [file for file in files if len(files) == 1 or not is_emptied(file)] or files
    return files


def _place(file: Source, feed: Feed, chain: list[Node]) -> tuple[Node, Note]:
    """The node where the file's rows go in, and what is known of them."""
    notes = _notes(file, feed.request)
    if notes is None:
        return chain[0], {}
    entries = [note[ENTRY] for note in notes if ENTRY in note]
    if not entries:
        return _place_by_name(file, chain)
    if len(phases := {str(entry.get("phase")) for entry in entries}) > 1:
        raise _refusal(
            file, f"it mixes the rejects of {listing(sorted(phases))}", "Keep them apart"
        )
    entry = entries[0]
    after = entry.get("after") or {}
    node = _node_of(entry, chain)
    if not node:
        for again in chain:
            named = again.name in after and not _NAMELESS.fullmatch(again.name)
            if _is_busy(again) and (named or _digest(again) in after.values()):
                raise _refusal(
                    file,
                    f"its rows have passed {again.name!r} already, and this pipeline lacks "
                    f"{entry.get('phase')!r}, which rejected them",
                )
        return chain[0], {}
    if any(ADDED in note for note in notes):
        raise _refusal(
            file,
            f"a step of {node.name!r} made some of its rows, so they cannot enter that phase",
            f"Remove the rows that have {ADDED} in their last column",
        )
    if not after:
        return chain[0], {}
    for other in _passed(chain, node):
        if other.name not in after and _digest(other) not in after.values():
            raise _refusal(
                file, f"its rows belong in {node.name!r}, but have not passed {other.name!r}"
            )
    return node, {ENTRY: entry}


def _notes(file: Source, request: Request) -> list[Note] | None:
    """None for any other file. One that cannot be read is for the run to report."""
    with suppress(TableError, PermissionError):
        if might_be_rejects(file):
            table = read_table(file, request, feed_back=False).table
            return list(notes_of(table).values()) if is_rejects(table) else None
    return None


def _node_of(entry: Mapping[str, Any], chain: list[Node]) -> Node | None:
    """The phase may have been edited since, or be known here by another name."""
    named = [node for node in chain if node.name == entry.get("phase")]
    alike = [node for node in chain if _is_busy(node) and _digest(node) == entry.get("digest")]
    trusted = [node for node in named if node in alike or not _NAMELESS.fullmatch(node.name)]
    if not entry.get("after"):
        return next(iter(trusted), None)
    return next(iter(trusted or alike or named), None)


def _place_by_name(file: Source, chain: list[Node]) -> tuple[Node, Note]:
    """The first release noted no phase. The file's name tells it, and `run.json` the types."""
    stem = Path(file.name).name.partition("_rejected")[0]
    node = next((n for n in chain if n.rejects_name == f"{stem}_rejected.csv"), None)
    if not node or not (passed := _passed(chain, node)):
        return chain[0], {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(Path(file.name).with_name(RECORD).read_bytes())
        types = {step["step_id"]: step["types"] for step in record["step_results"]}
        if node.rejects_name in record["files"]:
            if next(iter(types)) == node.name:
                return chain[0], {}
            after = {other.name: _digest(other) for other in passed}
            return node, {ENTRY: {"phase": node.name, "after": after}, TYPES: types[node.input]}
    raise _refusal(
        file,
        f"its rows have passed {listing(n.name for n in passed)} already, and it does not record "
        "the types that they had",
        f"Put it beside the {RECORD} of its run",
    )


def _starting_at(entry: Node, nodes: list[Node], file: Source, known: Note) -> list[Node]:
    """`entry`, the nodes after it, and those that they look things up in."""
    onward = nodes_from(nodes, entry.name)
    passed = {node.name for node in _line_to(nodes, entry)}
    wanted = {node.name for node in onward}
    for node in reversed(nodes):
        if node.name in wanted:
            wanted.update(node.side_inputs if node is entry else node.parents)
    kept = [node for node in nodes if node.name in wanted]
    for node in _line_to(nodes, entry):
        if late := [s.__name__ for s in node.plan.steps if getattr(s, "deferred", False)]:
            raise _refusal(
                file,
                f"its rows go in at {entry.name!r}, so they would miss {listing(late)} in "
                f"{node.name!r}, which takes only the rows that pass the whole run",
            )
    made = {output.name for node in nodes if node not in kept for output in node.plan.outputs}
    needs = [f"the rows of {name!r}" for name in sorted(wanted & passed)]
    needs += [f"the extra {n!r}" for n in needed_sources([n.plan for n in kept]) if n in made]
    steps = [step for node in onward for step in node.plan.steps]
    if any(step.kind == "context" or getattr(step, "wants_context", False) for step in steps):
        needs += [f"the variable {name!r}" for name in known[ENTRY].get("variables", ())]
    if needs:
        raise _refusal(
            file,
            f"its rows go in at {entry.name!r}, and from there on steps may need "
            f"{' and '.join(needs)}, which the earlier phases make from the whole source",
            f"Feed it to a pipeline that starts at {entry.name!r} and is given what it needs",
        )
    return kept


def _refusal(file: Source, why: str, way_out: str = "") -> PhaserError:
    whole = "orrect the first source and run the whole pipeline."
    advice = f"{way_out}, or c{whole}" if way_out else f"C{whole}"
    return PhaserError(f"Cannot feed the rejects file {file.name!r} back: {why}. {advice}")


def _line_to(nodes: Sequence[Node], node: Node) -> list[Node]:
    earlier = next((other for other in nodes if other.name == node.input), None)
    return [*_line_to(nodes, earlier), earlier] if earlier else []


def _passed(nodes: Sequence[Node], node: Node) -> list[Node]:
    """The nodes that have worked on a node's rows."""
    return list(filter(_is_busy, _line_to(nodes, node)))


def _is_busy(node: Node) -> bool:
    return bool(node.plan.columns or node.plan.steps)


def _digest(node: Node) -> str:
    return outline(node.plan)[:8]

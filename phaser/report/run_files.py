"""Finding a run's sources, checkpoints and rejects, and reading them under their row numbers."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from phaser.errors import DataException, PhaserError
from phaser.formats.base import Loaded, Request
from phaser.formats.files import read_table
from phaser.formats.options import ReadOptions
from phaser.formats.parquet import PARQUET
from phaser.formats.registry import format_of
from phaser.formats.source import Source
from phaser.pipeline.job import LOG, RECORD, file_stem
from phaser.pipeline.step_result import StepResult
from phaser.pipeline.workdir import PRIVATE
from phaser.report.run_record import RunRecord
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Origin, Table
from phaser.table.text import as_text
from phaser.table.values import filled_with, nulls

_COPY = re.compile(r"source_copy(_\d+)?\.")


class NotKept(PhaserError):
    """Rows that a report would use are not to be had. The message says why."""


def rejects_name(phase: StepResult) -> str:
    return f"{file_stem(phase.name)}_rejected.csv"


def checkpoint_names(run: RunRecord) -> dict[str, str]:
    """The checkpoint of each phase that has one."""
    files = [name for name in run.data.get("files", []) if not name.startswith(f"{PRIVATE}/")]
    by_stem = {name.rpartition(".")[0]: name for name in files}
    stems = {phase.name: f"{file_stem(phase.name)}_output" for phase in run.phases}
    if usual := {phase: by_stem[stem] for phase, stem in stems.items() if stem in by_stem}:
        return usual
    # `phase_save_filename` named them. They were written in the phases' order, among extras.
    others = {LOG, RECORD, *map(rejects_name, run.phases), *filter(_COPY.match, files)}
    paths = ((name, run.file(name)) for name in files if name not in others)
    numbered = [name for name, path in paths if path and _has_numbers(path)]
    passed = [phase.name for phase in run.phases if phase.success]
    return dict(zip(passed, numbered, strict=True)) if len(passed) == len(numbered) else {}


def _has_numbers(path: Path) -> bool:
    try:
        read_numbered(path)
    except NotKept:
        return False
    return True


def read_numbered(path: Path) -> Table:
    """A checkpoint or a rejects file as text. On Spark it is a folder of parts."""
    parts = sorted(path.glob("part-*")) if path.is_dir() else [path]
    try:
        tables = [_read_part(part, path.name) for part in parts if part.stat().st_size]
        return joined([table for table in tables if table.height] or tables or [_empty([])])
    except (DataException, PhaserError, OSError, pl.exceptions.PolarsError) as error:
        why = str(error).partition("\n")[0]
        raise NotKept(f"{path.name} cannot be read as phaser writes it. {why}") from None


def _read_part(path: Path, whole: str) -> Table:
    source = Source(whole, path)
    format = format_of(source)
    delimiter = {"csv": ",", "tsv": "\t"}.get(format.name)
    options = ReadOptions(
        delimiter=delimiter,
        header_row=1 if delimiter else None,
        # A run's own Parquet may pack far better than a source is allowed to.
        max_unpacked_mb=2**30 if format is PARQUET else None,
    )
    loaded = read_table(source, Request(options), feed_back=False)
    parts: Iterable[pl.Series] = map(as_text, loaded.stored_numbers)
    if format is PARQUET:
        with path.open("rb") as stream:
            parts = pl.read_parquet(stream, columns=[PHASER_ROW_NUM]).get_columns()
    numbers = pl.concat([nulls("", 0, ROW_NUM_TYPE()), *(p.cast(ROW_NUM_TYPE) for p in parts)])
    if numbers.count() != loaded.table.height or loaded.malformed.height:
        raise PhaserError("Some rows lack cells or a row number.")
    return _as_text(loaded.table, numbers)


def _as_text(table: Table, numbers: pl.Series) -> Table:
    columns = {
        name: (as_text(part).fill_null("") for part in table.parts(name))
        for name, dtype in table.schema.items()
        if dtype != pl.String or any(cells.may_have_nulls for cells in table.cells(name))
    }
    return renumbered(table.with_columns(columns), numbers)


def renumbered(table: Table, numbers: pl.Series) -> Table:
    return table.with_columns({PHASER_ROW_NUM: table.split(numbers)})


def _empty(headers: list[str]) -> Table:
    schema = dict.fromkeys(headers, pl.String) | {PHASER_ROW_NUM: ROW_NUM_TYPE}
    return Table([pl.DataFrame(schema=schema)], Origin())


def joined(tables: list[Table]) -> Table:
    names = dict.fromkeys(name for table in tables for name in table.headers)
    chunks = [chunk for table in tables for chunk in table.held]
    return tables[0].with_united(chunks, names, partial(filled_with, ""))


def with_headers(table: Table, headers: list[str]) -> Table:
    """Reading tidies headers, so give back those that the run had."""
    if not table.height:
        return _empty(headers)
    if set(headers) <= set(table.headers) or len(headers) != len(table.headers):
        return table
    return table.renamed(dict(zip(table.headers, headers, strict=True)))


def source_copies(run: RunRecord, phase: StepResult) -> list[Path | None]:
    """The copy of each of the phase's sources. Rows from memory and `load` have none of use."""
    names = list(filter(_COPY.match, run.data.get("files", [])))
    sources = [source for other in run.phases for source in other.sources if source["name"]]
    copies = {id(source): name for source, name in zip(sources, names, strict=False)}
    return [
        run.file(copies.get(id(source), "")) if "format" in source else None
        for source in phase.sources
    ]


def read_again(copy: Path, notes: Mapping[str, Any], phase: StepResult, pad: bool) -> Loaded:
    """A source's copy, read as `notes` say that the run read it."""
    headers = phase.route.get("headers")
    headless = "header_line" in notes and notes["header_line"] is None
    options = ReadOptions.of(
        {
            "source_format": notes["format"],
            "encoding": notes.get("encoding"),
            "delimiter": notes.get("delimiter"),
            "header_row": notes.get("header_line"),
            "names": headers if headless else None,
            "skip_footer": notes.get("footer_rows"),
            "short_rows": "pad" if pad else None,
            "sheet": notes.get("sheet"),
        }
    )
    if headless and not headers:
        raise NotKept(f"The record does not say which names the columns of {copy.name} had.")
    try:
        return read_table(Source.of(copy), Request(options))
    except (DataException, PhaserError, OSError) as error:
        raise NotKept(f"{copy.name} cannot be read again. {error}") from None


def source_table(loaded: Loaded, first_row: int) -> Table:
    return _as_text(loaded.table, loaded.table.numbers + (first_row - 1))

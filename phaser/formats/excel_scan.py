"""A look at a workbook's XML, for what fastexcel would choke on or pass over in silence."""

import re
import string
from collections.abc import Iterator
from functools import reduce
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

import polars as pl

from phaser import limits

# A filled cell. The name may have a prefix, as in `<x:c>`.
_CELL = r"(?s)<(?:\w+:)?c(?:\s[^>]*[^>/])?>.*?</(?:\w+:)?c>"
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)\]", re.IGNORECASE)
# A number format that changes nothing. We give it to an empty row's first cell, to keep the row.
EMPTY_ROW_FORMAT = "General;\\-General;General;@"
_BLOCK = 2**22
# A cell as nearly every program writes it: its parts can be found by their place alone.
_PLAIN_CELL = (
    r'\A<c r="[A-Z]{1,3}[1-9][0-9]{0,6}"(?: s="[0-9]+")?(?: t="s"><v>[0-9]{1,9}</v>'
    r'|(?: t="(?:[bden]|str)")?><v>[^<]+</v>| t="inlineStr"><is><t>[^<]*</t></is>)</c>\z'
)


class Marks(NamedTuple):
    """Cells of a sheet, as frames of `row` and `column`, both from 0."""

    # Their format counts hours past 24, so they are lengths of time and not dates.
    elapsed: pl.DataFrame
    # Formulas that were saved without a result.
    unsolved: pl.DataFrame
    # They stand for a row of empty values.
    empty_rows: pl.DataFrame


_NO_CELLS = pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64})
NO_MARKS = Marks(_NO_CELLS, _NO_CELLS, _NO_CELLS)


class Scanner:
    """Refuses a workbook or sheet that is past a limit."""

    def __init__(self, archive: ZipFile, packed: int, allowed_mb: int | None) -> None:
        self._archive = archive
        self._packed, self._allowed_mb = packed, allowed_mb
        limits.check_unpacked(sum(p.file_size for p in archive.infolist()), packed, allowed_mb)
        # The reader, too, takes names in any case.
        self._names = {name.lower(): name for name in archive.namelist()}
        links = self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self._sheets = {
            sheet.get("name"): "xl/" + targets.get(sheet.get("id"), "").split("xl/")[-1]
            for sheet in self._elements("xl/workbook.xml", "sheet")
        }
        formats = {"46": "[h]:mm:ss"} | {
            format.get("numFmtId"): format.get("formatCode", "")
            for format in self._elements("xl/styles.xml", "numFmt", "numFmts")
        }
        styles = self._elements("xl/styles.xml", "xf", "cellXfs")
        codes = {str(i): formats.get(xf.get("numFmtId"), "") for i, xf in enumerate(styles)}
        self._elapsed = [style for style, code in codes.items() if _ELAPSED.search(code)]
        self._empty_row = [style for style, code in codes.items() if code == EMPTY_ROW_FORMAT]
        texts = self._matches("xl/sharedStrings.xml", r"(?s)<(?:\w+:)?si(?:/>|>.*?</(?:\w+:)?si>)")
        self._text_sizes = pl.concat(
            [pl.Series(dtype=pl.UInt32), *(found.str.len_bytes() for found in texts)]
        ).cast(pl.Int64)

    def scan(self, sheet: str) -> Marks:
        rows = columns = filled = size = 0
        marks = [NO_MARKS]
        for xml in self._matches(self._sheets.get(sheet, ""), _CELL):
            plain = xml.str.contains(_PLAIN_CELL)
            if self._elapsed or self._empty_row:
                plain &= ~xml.str.contains_any(
                    [f' s="{style}"' for style in (*self._elapsed, *self._empty_row)]
                )
            cells = _described(xml.filter(~plain))
            farthest, texts = _plain_extent(xml.filter(plain))
            filled += len(xml)
            rows, columns = max(rows, farthest[0]), max(columns, farthest[1])
            texts = pl.concat([texts, cells["text"]])
            rows, columns = cells.select(
                pl.max_horizontal(pl.col("row").max() + 1, rows).alias("rows"),
                pl.max_horizontal(pl.col("column").max() + 1, columns).alias("columns"),
            ).row(0)
            # One long text may be shared by a million cells.
            size += int(self._text_sizes.gather(texts, null_on_oob=True).sum())
            places = cells.drop_nulls(["row", "column"])
            style = pl.col("style")
            kinds = style.is_in(self._elapsed), pl.col("unsolved"), style.is_in(self._empty_row)
            marks.append(Marks(*(places.filter(kind)[:, :2] for kind in kinds)))
        limits.check_density(rows, columns, filled, "Delete the stray cells far from the data.")
        limits.check_unpacked(size, self._packed, self._allowed_mb)
        return Marks(*(pl.concat(frames) for frames in zip(*marks, strict=True)))

    def _open(self, part: str) -> IO[bytes] | None:
        name = self._names.get(part.lower())
        return self._archive.open(name) if name else None

    def _elements(self, part: str, tag: str, parent: str | None = None) -> list[dict[str, str]]:
        """The attributes of each such element, without namespaces."""
        from xml.parsers import expat  # Only workbooks need it.

        found: list[dict[str, str]] = []
        path: list[str] = [""]

        def start(name: str, attributes: dict[str, str]) -> None:
            path.append(name.rpartition(":")[2])
            if path[-1] == tag and parent in (None, path[-2]):
                found.append({key.rpartition(":")[2]: text for key, text in attributes.items()})

        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = start, lambda _: path.pop()
        if stream := self._open(part):
            with stream:
                try:
                    parser.ParseFile(stream)
                except expat.ExpatError as error:
                    raise BadZipFile(f"{part} is damaged") from error
        return found

    def _matches(self, part: str, pattern: str) -> Iterator[pl.Series]:
        """Each element that matches `pattern`, a block of the part at a time."""
        if not (stream := self._open(part)):
            return
        with stream:
            rest = ""
            while block := stream.read(_BLOCK):
                text = rest + block.decode("latin-1")
                found = pl.Series([text]).str.extract_all(pattern)[0]
                rest = text[text.rfind(found[-1]) + len(found[-1]) :] if len(found) else text
                if len(rest) > limits.ROW_BYTES:  # Formats with no values can run on and on.
                    rest = rest[-limits.CELL_BYTES :]
                if len(found):
                    if (found.str.len_chars() > limits.CELL_BYTES).any():
                        raise limits.cell_too_large(None)
                    yield found


def _plain_extent(xml: pl.Series) -> tuple[tuple[int, int], pl.Series]:
    """The rows and columns that plain cells reach, and the shared texts that they use."""
    places = xml.str.slice(len('<c r="'), len('XFD1048576"')).str.splitn('"', 2).struct[0]
    rows = places.str.strip_chars_start(string.ascii_uppercase).cast(pl.Int64).max()
    letters = places.str.strip_chars_end(string.digits).unique()
    shared = xml.filter(xml.str.contains(' t="s"><v>', literal=True))
    texts = shared.str.strip_suffix("</v></c>").str.splitn("<v>", 2).struct[1].cast(pl.UInt32)
    return (
        rows if isinstance(rows, int) else 0,
        max(map(_column_number, letters), default=0),
    ), texts


def _column_number(letters: str) -> int:
    return reduce(lambda n, letter: n * 26 + ord(letter) - 64, letters, 0)


def _described(xml: pl.Series) -> pl.DataFrame:
    def attribute(name: str, value: str) -> pl.Expr:
        return pl.col("xml").str.extract(rf"""^[^>]*\s{name}=["']{value}""")

    value = pl.col("xml").str.extract(r"<(?:\w+:)?v(?:\s[^>/]*)?>([^<]+)")
    kind = attribute("t", r"(\w+)").fill_null("n")
    cells = xml.to_frame("xml").select(
        row=attribute("r", "[A-Za-z]+([0-9]{1,9})").cast(pl.Int64) - 1,
        column=attribute("r", "([A-Za-z]{1,6})").str.to_uppercase(),
        style=attribute("s", "([0-9]+)"),
        text=pl.when(kind == "s").then(value.cast(pl.UInt32, strict=False)),
        unsolved=(kind == "n") & value.is_null() & pl.col("xml").str.contains(r"<(?:\w+:)?f[\s>/]"),
    )
    positions = {
        letters: _column_number(letters) - 1 for letters in cells["column"].drop_nulls().unique()
    }
    return cells.with_columns(
        pl.col("column").replace_strict(positions, default=None, return_dtype=pl.Int64)
    )

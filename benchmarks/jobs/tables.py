"""Each file format in bare Polars, by extension."""

from pathlib import Path

import polars as pl


def scan(path: Path, **types: type[pl.DataType]) -> pl.LazyFrame:
    """Cells of CSV are text, but for the columns in `types`."""
    match path.suffix:
        case ".json":
            return pl.read_json(path).lazy()
        case ".jsonl":
            return pl.scan_ndjson(path)
        case ".parquet":
            return pl.scan_parquet(path)
        case ".xlsx":
            return pl.read_excel(path).lazy()
    return pl.scan_csv(path, separator=_separator(path), infer_schema=False, schema_overrides=types)


def write(rows: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    lazy = rows.lazy()
    match path.suffix:
        case ".json":
            lazy.collect().write_json(path)
        case ".jsonl":
            lazy.sink_ndjson(path)
        case ".parquet":
            lazy.sink_parquet(path)
        case ".xlsx":
            lazy.collect().write_excel(path)
        case ".gz":
            lazy.sink_csv(path, compression="gzip")
        case _:
            lazy.sink_csv(path, separator=_separator(path))


def _separator(path: Path) -> str:
    return "\t" if path.suffix == ".tsv" else ","

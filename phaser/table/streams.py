"""Chunks to and from Polars' streaming engine."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl

_SMALL_BYTES = 2**23


def scanned(frames: Sequence[pl.DataFrame]) -> pl.LazyFrame:
    """One or more frames of one schema, for a sink. Each is loaded as the sink is ready for it."""
    first = frames[0]
    if len(frames) == 1 or not first.width:
        return first.lazy()
    from polars.io.plugins import register_io_source

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        return iter(frames)

    return register_io_source(source, schema=first.schema)


def write_arrow(
    frames: Sequence[pl.DataFrame],
    path: Path,
    compression: Literal["uncompressed", "lz4"] = "uncompressed",
) -> None:
    with path.open("wb") as stream:
        scanned(frames).sink_ipc(stream, compression=compression)


def read_arrow(path: Path) -> Iterator[pl.DataFrame]:
    """An Arrow file in one or more frames."""
    with path.open("rb") as stream:
        if path.stat().st_size < _SMALL_BYTES:
            yield pl.read_ipc(stream.read())
        else:
            yield from pl.scan_ipc(stream).collect_batches()

"""One schema for parts that were worked on apart: the one that a single table would have had."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from phaser.spark.part import Part
from phaser.table.native import native
from phaser.table.values import nulls, objects, unify

Schema = dict[str, pl.DataType]
# One value of each column, if it has any, in the column's type.
Sketch = dict[str, pl.Series]


def sketch_of(columns: Sequence[pl.Series]) -> Sketch:
    return {column.name: _sample(column.alias("")) for column in columns}


def _sample(values: pl.Series) -> pl.Series:
    if values.null_count() == len(values):
        return nulls("", 0, values.dtype)
    if values.dtype == pl.Object:
        return objects("", [object()])
    return values.gather(values.is_not_null().arg_true().head(1))


def common_schema(
    sketches: Sequence[Sketch], names: Collection[str], gap: Any = None, widen: bool = False
) -> Schema:
    """`gap` is the value of a column that a part lacks."""
    lacking = nulls("", 0) if gap is None else objects("", [gap])
    return {
        name: unify([sketch.get(name, lacking) for sketch in sketches], widen=widen)[0].dtype
        for name in names
    }


def native_type(samples: Sequence[pl.Series]) -> pl.DataType:
    """The type that `native` gives a whole column, from samples of what it gave the parts."""
    filled = [sample for sample in samples if len(sample)] or samples
    if all(sample.dtype.is_nested() for sample in filled):
        with suppress(pl.exceptions.PolarsError):
            relaxed = pl.concat([s.to_frame() for s in filled], how="vertical_relaxed").to_series()
            if relaxed.to_list() == [sample.to_list()[0] for sample in filled]:
                return relaxed.dtype
    return native(pl.concat(unify(filled, widen=True))).dtype


def conformed(schema: Mapping[str, pl.DataType], gap: Any, part: Part) -> Part:
    own = {column.name: column for column in part.columns}
    height = part.frame.height

    def column(name: str, dtype: pl.DataType) -> pl.Series:
        if name in own:
            return as_type(own[name], dtype)
        return objects(name, [gap] * height) if dtype == pl.Object else nulls(name, height, dtype)

    return part.with_columns([column(name, dtype) for name, dtype in schema.items()])


def as_type(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    if values.dtype == dtype:
        return values
    if values.null_count() == len(values):
        return nulls(values.name, len(values), dtype)
    if dtype == pl.Object:
        return objects(values.name, values.to_list())
    # By way of Python's values, which are what the two types have in common.
    return pl.Series("", values.to_list(), dtype).alias(values.name)

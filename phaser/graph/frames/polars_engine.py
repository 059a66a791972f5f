"""Polars frames, eager and lazy."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

from phaser.graph.errors import GraphValueError, Violation
from phaser.graph.frames import polars_casts
from phaser.graph.frames.base import Engine, Fields, Reshaper, Target, Types
from phaser.table import col

_SHOWN_CHARACTERS = 80


class PolarsTypes(Types):
    scalars = {
        int: pl.Int64(),
        float: pl.Float64(),
        str: pl.String(),
        bool: pl.Boolean(),
        bytes: pl.Binary(),
        date: pl.Date(),
        datetime: pl.Datetime("us"),
        timedelta: pl.Duration("us"),
        Decimal: pl.Decimal(38, 18),
    }

    def declared(self, metadata: object, where: str) -> Any:
        if isinstance(metadata, type) and issubclass(metadata, pl.DataType):
            # As a class, `pl.Datetime` would equal every unit and zone.
            try:
                return metadata()
            except TypeError:
                raise GraphValueError(
                    f"The field {where} has the column type {metadata}, which needs arguments. "
                    f"Write pl.{metadata}(...)."
                ) from None
        if not isinstance(metadata, pl.DataType):
            return None
        if (item := self.item_of(metadata)) is not None:
            return self.list_of(self.declared(item, where))
        if (fields := self.fields_of(metadata)) is not None:
            return self.struct_of({name: self.declared(dtype, where) for name, dtype in fields})
        return metadata

    def list_of(self, item: Any) -> Any:
        return pl.List(item)

    def struct_of(self, fields: Mapping[str, Any]) -> Any:
        return pl.Struct(fields)

    def item_of(self, dtype: Any) -> Any:
        return dtype.inner if isinstance(dtype, pl.List) else None

    def fields_of(self, dtype: Any) -> Fields | None:
        return list(dtype.to_schema().items()) if isinstance(dtype, pl.Struct) else None

    def same(self, given: Any, expected: Any) -> bool:
        return bool(given == expected)

    def castable(self, given: Any, expected: Any) -> bool:
        return polars_casts.castable(given, expected)


class PolarsReshaper(Reshaper):
    types = PolarsTypes()

    def __init__(self, report: Callable[[Violation], None]) -> None:
        self._report = report

    def field(self, struct: pl.Expr, name: str) -> pl.Expr:
        return struct.struct.field(name)

    def struct(self, original: pl.Expr, parts: Mapping[str, pl.Expr]) -> pl.Expr:
        fields = [part.alias(name) for name, part in parts.items()]
        return pl.when(original.is_not_null()).then(pl.struct(fields))

    def each(self, items: pl.Expr, change: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
        return items.list.eval(change(pl.element()))

    def cast(self, column: pl.Expr, given: Any, expected: Any, path: str) -> pl.Expr:
        if polars_casts.always_exact(given, expected):
            return column.cast(expected)

        def checked(values: pl.Series) -> pl.Series:
            after, lost = polars_casts.cast(values, expected)
            if lost.any():
                shown = _shown(values.filter(lost).head(1))
                remark = f"a cast would lose the value {shown}"
                self._report(Violation("type_mismatch", path, given, expected, remark))
            return after

        return column.map_batches(checked, return_dtype=expected, is_elementwise=True)


def _shown(one: pl.Series) -> str:
    # Python's own times stop at microseconds, and what is lost may be finer.
    if one.dtype.is_temporal():
        one = one.dt.to_string()
    value = one.to_list()[0]
    text = str(value) if isinstance(value, Decimal) else repr(value)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."


class PolarsEngine(Engine):
    types = PolarsTypes()

    def columns(self, frame: pl.DataFrame | pl.LazyFrame, wanted: Collection[str]) -> Fields:
        return list(frame.collect_schema().items())

    def project(
        self, frame: pl.DataFrame | pl.LazyFrame, target: Target | None, names: Sequence[str]
    ) -> pl.DataFrame | pl.LazyFrame:
        schema = frame.collect_schema()
        if target is None or all(schema[name] == target.schema[name] for name in names):
            same = schema.names() == list(names)
            return frame.clone() if same else frame.select(map(col, names))
        lost: dict[str, Violation] = {}

        def report(violation: Violation) -> None:
            if isinstance(frame, pl.LazyFrame):
                target.refuse([violation])
            lost.setdefault(violation.path, violation)

        reshaper = PolarsReshaper(report)
        result = frame.select(
            reshaper.reshaped(col(name), schema[name], target.schema[name], name).alias(name)
            for name in names
        )
        if lost:
            target.refuse([lost[path] for path in sorted(lost)])
        return result

"""Spark frames. Nothing here starts a job. Only `engine_for` imports this, and only on need."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from phaser.graph.errors import GraphValueError
from phaser.graph.frames import spark_casts
from phaser.graph.frames.base import Engine, Fields, Reshaper, Target, Types


def _nullable(dtype: T.DataType) -> T.DataType:
    """`dtype` with nulls allowed at every depth, and without its fields' metadata."""
    if isinstance(dtype, T.StructType):
        return T.StructType([T.StructField(f.name, _nullable(f.dataType)) for f in dtype.fields])
    if isinstance(dtype, T.ArrayType):
        return T.ArrayType(_nullable(dtype.elementType))
    if isinstance(dtype, T.MapType):
        return T.MapType(_nullable(dtype.keyType), _nullable(dtype.valueType))
    return dtype


class SparkTypes(Types):
    scalars = {
        int: T.LongType(),
        float: T.DoubleType(),
        str: T.StringType(),
        bool: T.BooleanType(),
        bytes: T.BinaryType(),
        date: T.DateType(),
        datetime: T.TimestampType(),
        timedelta: T.DayTimeIntervalType(),
        Decimal: T.DecimalType(38, 18),
    }

    def declared(self, metadata: object, where: str) -> Any:
        if isinstance(metadata, type) and issubclass(metadata, T.DataType):
            raise GraphValueError(
                f"The field {where} has the class {metadata.__name__} as its column type. "
                f"Spark needs an instance: {metadata.__name__}()."
            )
        return _nullable(metadata) if isinstance(metadata, T.DataType) else None

    def list_of(self, item: Any) -> Any:
        return T.ArrayType(item)

    def struct_of(self, fields: Mapping[str, Any]) -> Any:
        return T.StructType([T.StructField(name, dtype) for name, dtype in fields.items()])

    def item_of(self, dtype: Any) -> Any:
        return dtype.elementType if isinstance(dtype, T.ArrayType) else None

    def fields_of(self, dtype: Any) -> Fields | None:
        if not isinstance(dtype, T.StructType):
            return None
        return [(field.name, field.dataType) for field in dtype.fields]

    def same(self, given: Any, expected: Any) -> bool:
        return _nullable(given) == _nullable(expected)

    def castable(self, given: Any, expected: Any) -> bool:
        return spark_casts.castable(given, expected)


class SparkReshaper(Reshaper):
    types = SparkTypes()

    def __init__(self, location: str) -> None:
        self._location = location

    def field(self, struct: Column, name: str) -> Column:
        return struct.getField(name)

    def struct(self, original: Column, parts: Mapping[str, Column]) -> Column:
        fields = [part.alias(name) for name, part in parts.items()]
        return F.when(original.isNotNull(), F.struct(*fields))

    def each(self, items: Column, change: Callable[[Column], Column]) -> Column:
        return F.transform(items, change)

    def cast(self, column: Column, given: Any, expected: Any, path: str) -> Column:
        message = F.concat(
            F.lit(f"At {self._location}, {path}: a cast to {expected} would lose the value '"),
            (F.hex(column) if isinstance(given, T.BinaryType) else column).cast("string"),
            F.lit("'. Convert the values yourself, or change the model's type."),
        )
        refused = F.when(spark_casts.lost(column, given, expected), F.raise_error(message))
        return refused.otherwise(column.try_cast(expected))


class SparkEngine(Engine):
    types = SparkTypes()
    is_local = False

    def columns(self, frame: DataFrame, wanted: Collection[str]) -> Fields:
        return self.types.fields_of(frame.schema) or []

    def project(self, frame: DataFrame, target: Target | None, names: Sequence[str]) -> DataFrame:
        fields = frame.schema.fields
        positions = {field.name: position for position, field in enumerate(fields)}
        columns = []
        settled = frame.columns == list(names)
        for name in names:
            field = fields[positions[name]]
            wanted = target.schema[name] if target else _nullable(field.dataType)
            column = F.col(f"_{positions[name]}")
            if field.dataType != wanted or not field.nullable:
                settled = False
                if target:
                    reshaper = SparkReshaper(target.location)
                    column = reshaper.reshaped(column, field.dataType, wanted, name)
                # Spark has no call that makes a column nullable, but a `when` always is.
                column = column.cast(wanted)
                column = column if field.nullable else F.when(column.isNotNull(), column)
            columns.append(column.alias(name, metadata=field.metadata))
        if settled:
            return frame
        # By position, because Spark reads dots in names and ignores their case.
        return frame.toDF(*(f"_{position}" for position in range(len(fields)))).select(columns)

import enum
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Optional

import polars as pl
import pydantic
import pytest

from phaser.graph import SchemaCoercionError, Strict


@dataclass
class Point:
    x: int


class Place(pydantic.BaseModel):
    name: str


class Colour(enum.Enum):
    RED = "red"


@pytest.fixture(params=["dataclass", "pydantic"])
def holding(request, model):
    """Makes a model with one field, `a`."""
    if request.param == "dataclass":
        return lambda hint: model(a=hint)
    return lambda hint: pydantic.create_model("Model", a=(hint, ...))


@pytest.mark.parametrize(
    ("hint", "dtype"),
    [
        (int, pl.Int64),
        (float, pl.Float64),
        (str, pl.String),
        (bool, pl.Boolean),
        (bytes, pl.Binary),
        (date, pl.Date),
        (datetime, pl.Datetime("us")),
        (timedelta, pl.Duration("us")),
        (Decimal, pl.Decimal(38, 18)),
        (list[list[int]], pl.List(pl.List(pl.Int64))),
        (Point, pl.Struct({"x": pl.Int64})),
        (list[Place | None], pl.List(pl.Struct({"name": pl.String}))),
        (Literal["a", "b"], pl.String),
        (Literal[1, None], pl.Int64),
        (Literal[True] | None, pl.Boolean),
        (Optional[int], pl.Int64),  # noqa: UP045
        (Annotated[int, pl.Int32], pl.Int32),
        (Annotated[int, "a note"], pl.Int64),
        (Annotated[int, pl.UInt8()] | None, pl.UInt8),
        (Annotated[int | None, pl.Int16], pl.Int16),
        (Annotated[time, pl.Time], pl.Time),
        (Annotated[datetime, pl.Datetime("ns", "UTC")], pl.Datetime("ns", "UTC")),
        (Annotated[list[int], pl.Array(pl.Int8, 2)], pl.Array(pl.Int8, 2)),
        (list[Annotated[float, pl.Float32]], pl.List(pl.Float32)),
    ],
    ids=str,
)
def test_each_field_type_has_one_column_type(eager, holding, hint, dtype):
    marker = Strict(holding(hint))
    frame = pl.DataFrame(schema={"a": dtype})

    assert eager.through(marker, frame).schema == frame.schema
    with pytest.raises(SchemaCoercionError) as caught:
        eager.through(marker, pl.DataFrame({"a": [None]}))
    assert [found.expected for found in caught.value.violations] == [dtype]


@pytest.mark.parametrize(
    ("hint", "dtype"),
    [
        (int, pl.Int32),
        (float, pl.Int64),
        (str, pl.Categorical),
        (datetime, pl.Datetime("us", "UTC")),
        (datetime, pl.Datetime("ns")),
        (Annotated[datetime, pl.Datetime], pl.Datetime("ns", "UTC")),
        (Annotated[list, pl.List(pl.Datetime)], pl.List(pl.Datetime("ns"))),
        (Decimal, pl.Decimal(38, 2)),
        (list[int], pl.List(pl.Null)),
        (list[int], pl.Array(pl.Int64, 2)),
        (Point, pl.Int64),
    ],
    ids=str,
)
def test_matching_is_exact(eager, model, hint, dtype):
    with pytest.raises(SchemaCoercionError) as caught:
        eager.through(Strict(model(a=hint)), pl.DataFrame(schema={"a": dtype}))

    assert [found.kind for found in caught.value.violations] == ["type_mismatch"]


@pytest.mark.parametrize(
    "hint",
    [dict, dict[str, int], time, Colour, int | str, Literal[1, "a"], list, Any, list[dict]],
    ids=str,
)
def test_other_types_are_refused_on_first_use(eager, holding, hint):
    declared = eager.passing(Strict(holding(hint)))

    with pytest.raises(ValueError, match=r"Model\.a has the type .* Annotated\[T, dtype\]"):
        declared(pl.DataFrame({"a": [1]}))


@pytest.mark.parametrize("given", [dict, Point(1), "Point", None])
def test_a_model_is_a_dataclass_or_pydantic(given):
    with pytest.raises(ValueError, match="a dataclass or a Pydantic model"):
        Strict(given)


@dataclass
class Quoted:
    kind: ClassVar[str] = "not a column"
    at: "Later | None"


class QuotedToo(pydantic.BaseModel):
    at: "Later | None"


@dataclass
class Later:
    x: "Annotated[int, pl.Int8]"


@pytest.mark.parametrize("quoted", [Quoted, QuotedToo])
def test_string_annotations_are_resolved(eager, quoted):
    frame = pl.DataFrame(schema={"at": pl.Struct({"x": pl.Int8})})

    assert eager.through(Strict(quoted), frame).schema == frame.schema


def test_defaults_do_not_make_columns_optional(eager):
    @dataclass
    class Tagged(Point):
        note: str | None = None
        tags: list[str] = field(default_factory=list)

    with pytest.raises(SchemaCoercionError) as caught:
        eager.through(Strict(Tagged), pl.DataFrame({"x": [1]}))

    assert [found.path for found in caught.value.violations] == ["note", "tags"]


@dataclass
class Tree:
    children: "list[Tree]"


def test_models_that_cannot_be_schemas_say_why(eager, model):
    for bad, why in [
        (Tree, "contains itself"),
        (model(), "has no fields"),
        (model(a="Nowhere"), "cannot be resolved.*Nowhere"),
        (model(a=Annotated[list, pl.List]), "needs arguments"),
    ]:
        with pytest.raises(ValueError, match=why):
            eager.through(Strict(bad), pl.DataFrame())

"""A one-frame transform as a step of a phase."""

from typing import TYPE_CHECKING, Any

import polars as pl

from phaser.context import Context
from phaser.graph.errors import GraphTypeError
from phaser.graph.frames import engine_for
from phaser.graph.ports import Port
from phaser.graph.row_origins import origins
from phaser.steps.base import WholeTableStep
from phaser.steps.ledger import Ledger
from phaser.table import PHASER_ROW_NUM, Table
from phaser.table.convert import frame_of
from phaser.table.native import native, native_frame
from phaser.table.pandas_frames import to_pandas
from phaser.table.values import tighten

if TYPE_CHECKING:
    from phaser.graph.transforms import Transform


def is_local_frame(port: Port) -> bool:
    engine = engine_for(port.value_type)
    return engine is not None and engine.is_local


def data_of(table: Table) -> pl.DataFrame:
    """A table without its row numbers, in native types wherever they fit."""
    return native_frame(table.tightened().frame().drop(PHASER_ROW_NUM))


class TransformStep(WholeTableStep):
    """The function never sees row numbers: `unique()` or `pl.all()` would take them for data."""

    kind = "transform"

    def __init__(self, transform: "Transform[..., Any]") -> None:
        super().__init__(transform.function, side_effect=transform.side_effect)
        self.__name__ = transform.__name__
        self._transform = transform
        self._parameter = _frame_parameter(transform)

    def check_signature(self) -> None:
        """`_frame_parameter` has done so."""

    def __call__(self, data: Any, *args: Any, **kwargs: Any) -> Any:
        return self._transform(data, *args, **kwargs)

    def transform(self, table: Table, ledger: Ledger) -> Table:
        if table.open_headers:
            # No row has shown what the columns are, so there is no schema to check.
            return table
        transform, name = self._transform, self._parameter
        frame = _as_type(data_of(table), transform.inputs[name].value_type)
        arguments = transform.checked(
            {name: frame, **dict.fromkeys(transform.injected, ledger.context)}
        )
        if transform.output is None:
            transform.apply(arguments)
            return table
        before = frame_of(arguments[name]).clone()
        after = frame_of(transform.apply(arguments))
        positions = origins(before, after)
        columns = [_restored(column, table, positions) for column in after]
        return table.with_frame(pl.DataFrame([*columns, table.numbers.gather(positions)]))


def _restored(column: pl.Series, table: Table, positions: pl.Series) -> pl.Series:
    """A column of objects that was left alone, as it was: its native form has no UTC offsets."""
    if table.schema.get(column.name) != pl.Object or column.dtype == pl.Object:
        return column
    old = tighten(table.column(column.name))
    same = native(old).gather(positions).equals(column, check_dtypes=True)
    return old.gather(positions) if same else column


def _as_type(frame: pl.DataFrame, frame_type: type) -> Any:
    if issubclass(frame_type, pl.DataFrame):
        return frame
    return frame.lazy() if issubclass(frame_type, pl.LazyFrame) else to_pandas(frame)


def _frame_parameter(transform: "Transform[..., Any]") -> str:
    required = [name for name in transform.signature.parameters if name not in transform.defaults]
    fed = [name for name in required if name not in transform.injected] or list(transform.inputs)[
        :1
    ]
    inputs = transform.inputs
    foreign = [port for port in transform.injected.values() if port.lookup is not Context]
    if len(fed) != 1 or fed[0] not in inputs or not is_local_frame(inputs[fed[0]]):
        found = "takes " + (
            ", ".join(f"{n}: {inputs.get(n, 'anything')}" for n in fed) or "nothing"
        )
    elif transform.output and not is_local_frame(transform.output):
        found = f"returns {transform.output}"
    elif foreign:
        found = f"injects {foreign[0]}"
    else:
        return fed[0]
    raise GraphTypeError(
        f"Transform {transform.__name__!r} cannot be a phase's step: it {found}. A step takes one "
        "Polars or pandas frame and returns one, or None. Its other parameters need defaults, or "
        "Annotated[phaser.Context, Inject()]. For anything else, use a Graph."
    )

"""What goes inside `Annotated[...]`: the four frame markers, and `Inject`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from phaser.graph.errors import GraphTypeError, GraphValueError
from phaser.graph.models import is_model


class Marker:
    """Ties a frame to a model, and says what to do where they differ."""

    mode: ClassVar[str]
    drops_columns: ClassVar[bool] = False
    drops_nested: ClassVar[bool] = False
    casts: ClassVar[bool] = False

    def __init__(self, model: type, *, contract: Any = None) -> None:
        name = type(self).__name__
        if not is_model(model):
            raise GraphValueError(
                f"{name} was given {model!r}. Give it a dataclass or a Pydantic model: "
                "the class itself, with a field for each column."
            )
        if contract is not None and not callable(getattr(contract, "validate", None)):
            raise GraphTypeError(f"{name} has contract={contract!r}. Give it a Contract.")
        self.model = model
        self.contract = contract

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model.__name__})"


class Strict(Marker):
    """The frame has the model's columns and types, in any order, and nothing else.

    >>> @dataclass
    ... class Loan:
    ...     amount: float
    >>> Strict(Loan).mode
    'strict'
    """

    mode = "strict"


class ProjectTopLevel(Marker):
    """Drop extra columns. Extra fields inside structs are an error."""

    mode = "project_top_level"
    drops_columns = True


class Project(Marker):
    """Drop extra columns, and extra fields inside structs."""

    mode = "project"
    drops_columns = drops_nested = True


class ProjectCast(Marker):
    """`Project`, and cast to the model's types. A cast that would lose a value is an error."""

    mode = "project_cast"
    drops_columns = drops_nested = casts = True


@dataclass(frozen=True)
class Inject:
    """Fill a parameter from the context field of its type, or of the type `lookup`."""

    lookup: type | None = None

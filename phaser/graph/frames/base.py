"""What a frame library must tell us, and the one walk that reshapes nested columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from phaser.graph.errors import Violation

# Pairs rather than a dict, since pandas and Spark allow a name to repeat.
Fields = Sequence[tuple[str, Any]]


class Types(ABC):
    """A library's column types."""

    scalars: ClassVar[Mapping[type, Any]]

    @abstractmethod
    def declared(self, metadata: object, where: str) -> Any:
        """The type that an item of `Annotated` names, or `None` if it is not this library's."""

    @abstractmethod
    def list_of(self, item: Any) -> Any: ...

    @abstractmethod
    def struct_of(self, fields: Mapping[str, Any]) -> Any: ...

    @abstractmethod
    def item_of(self, dtype: Any) -> Any:
        """A list's item type, or `None` for other types."""

    @abstractmethod
    def fields_of(self, dtype: Any) -> Fields | None: ...

    @abstractmethod
    def same(self, given: Any, expected: Any) -> bool: ...

    @abstractmethod
    def castable(self, given: Any, expected: Any) -> bool:
        """Whether some values could be cast. Each value is judged when it is cast."""


class Target(NamedTuple):
    """What a frame that passed the comparison is to become."""

    schema: Mapping[str, Any]
    # Says where the frame is, in errors that are raised long after the check.
    location: str
    # Raises the error for values that a cast would lose.
    refuse: Callable[[Sequence[Violation]], None]


class Engine(ABC):
    types: Types
    # Its frames fit in this process, so contracts and phases can take them.
    is_local: ClassVar[bool] = True

    @abstractmethod
    def columns(self, frame: Any, wanted: Collection[str]) -> Fields:
        """The schema, read without computing. Only the types of `wanted` need be exact."""

    @abstractmethod
    def project(self, frame: Any, target: Target | None, names: Sequence[str]) -> Any:
        """A new frame of the columns `names`, reshaped to `target` if there is one."""


class Reshaper(ABC):
    """Builds the expression that turns a column of one type into a column of another."""

    types: Types

    def reshaped(self, column: Any, given: Any, expected: Any, path: str) -> Any:
        types = self.types
        if types.same(given, expected):
            return column
        fields, wanted_fields = types.fields_of(given), types.fields_of(expected)
        if fields is not None and wanted_fields is not None:
            found = dict(fields)
            parts = {
                name: self.reshaped(self.field(column, name), found[name], dtype, f"{path}.{name}")
                for name, dtype in wanted_fields
            }
            return self.struct(column, parts)
        item, wanted_item = types.item_of(given), types.item_of(expected)
        if item is not None and wanted_item is not None:
            return self.each(column, lambda one: self.reshaped(one, item, wanted_item, f"{path}[]"))
        return self.cast(column, given, expected, path)

    @abstractmethod
    def field(self, struct: Any, name: str) -> Any: ...

    @abstractmethod
    def struct(self, original: Any, parts: Mapping[str, Any]) -> Any:
        """A struct of `parts`, null wherever `original` is."""

    @abstractmethod
    def each(self, items: Any, change: Callable[[Any], Any]) -> Any: ...

    @abstractmethod
    def cast(self, column: Any, given: Any, expected: Any, path: str) -> Any:
        """A cast that fails, when it is computed, rather than lose a value."""

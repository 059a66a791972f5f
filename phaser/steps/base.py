"""What every step is, and what the four decorators share."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial, update_wrapper
from typing import Any, ClassVar, Generic, Self, TypedDict, TypeVar, Unpack, overload

from phaser.context import Context
from phaser.errors import (
    DataErrorException,
    DataException,
    PhaserError,
    TableError,
    is_fault,
    listing,
)
from phaser.events import ERROR, WARNING
from phaser.extras import Extra, name_of
from phaser.steps.ledger import Ledger
from phaser.steps.partitions import by_groups
from phaser.table import Table
from phaser.table.convert import frame_of


class Step:
    """Turns a table into a table. New rows have null numbers; problems go to the ledger."""

    kind: ClassVar[str]
    __name__: str
    extra_sources: Sequence[str] = ()
    extra_outputs: Sequence[str] = ()
    side_effect = False

    def run(self, table: Table, ledger: Ledger) -> Table:
        raise NotImplementedError

    def blank_report(self) -> Any:
        """The quality report that stands if the step is never reached, if it makes one."""

    def __repr__(self) -> str:
        return f"<{self.kind} step {self.__name__}>"


class BuiltinStep(Step):
    """A step that phaser supplies.

    `by_row` says that it may be given any part of a table. If not, another engine can do the same
    work from its name and `options`.
    """

    kind = "built-in"

    def __init__(
        self,
        name: str,
        apply: Callable[[Table, Ledger], Table],
        extra_sources: Sequence[str] = (),
        *,
        by_row: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.by_row = by_row
        self.options = options or {}
        self.__name__ = name
        self.extra_sources = extra_sources
        self.apply = apply

    def run(self, table: Table, ledger: Ledger) -> Table:
        try:
            return self.apply(table, ledger)
        except TableError as error:
            if not table.open_headers:
                ledger.table_raised(error)
            return table

    def __call__(
        self, data: Any, context: Context | None = None, **extras: Any
    ) -> list[dict[str, Any]]:
        """Try the step on some rows. Raises `DataErrorException` if it finds an error."""
        context = context or Context()
        for name, extra in extras.items():
            context.set_source(name, extra)
        table = Table.of(frame_of(data))
        ledger = Ledger(context.phase_name or "", table, context, context.error_policy)
        ledger.step = self.__name__
        result = ledger.balance(table, self.run(table, ledger))
        if ledger.failed:
            raise DataErrorException(
                context.log.problems(ledger.start).filter(type=ERROR)["message"][0]
            )
        return result.tightened().records()


class StepOptions(TypedDict, total=False):
    extra_sources: Sequence[str | Extra] | str | None
    extra_outputs: Sequence[str | Extra] | str | None
    side_effect: bool
    check_size: bool
    pass_row_nums: bool
    partition_by: Sequence[str] | str | None


class FunctionStep(Step):
    """A user's function, with the context and extras that its parameters ask for."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        extra_sources: Sequence[str | Extra] | str | None = None,
        extra_outputs: Sequence[str | Extra] | str | None = None,
        side_effect: bool = False,
    ) -> None:
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise PhaserError(f"@{self.kind}_step needs an ordinary function, not {function!r}.")
        update_wrapper(self, function, updated=())
        self.__name__ = getattr(function, "__name__", type(function).__name__)
        self.function = function
        self.extra_sources = _names(extra_sources)
        self.extra_outputs = _names(extra_outputs)
        self.side_effect = side_effect
        self._read_signature()

    def _read_signature(self) -> None:
        try:
            self._signature = inspect.signature(self.function)
        except ValueError:  # Some builtins have none.
            self._signature = inspect.signature(lambda data: data)
        others = list(self._signature.parameters.values())[1:]
        self.wants_context = any(p.name == "context" or p.kind is p.VAR_KEYWORD for p in others)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """Let a phase's methods be steps."""
        if instance is None or next(iter(self._signature.parameters), None) != "self":
            return self
        bound = copy(self)
        bound.function = self.function.__get__(instance, owner)
        bound._read_signature()
        return bound

    def check_signature(self) -> None:
        names = [*self.extra_sources, *self.extra_outputs, *["context"] * self.wants_context]
        try:
            self._signature.bind(None, **dict.fromkeys(names))
        except TypeError as error:
            given = f" and {listing(names)}" if names else ""
            raise PhaserError(
                f"Step {self.__name__!r} cannot be called with its data{given}: {error}. "
                "Each other parameter must be `context`, or be in extra_sources= or extra_outputs=."
            ) from None

    def bound(self, context: Context) -> Callable[[Any], Any]:
        arguments = {
            name: context.get_source(name) for name in (*self.extra_sources, *self.extra_outputs)
        }
        if self.wants_context:
            arguments["context"] = context
        return partial(self.function, **arguments) if arguments else self.function

    def __call__(self, data: Any, *args: Any, **kwargs: Any) -> Any:
        """Call the function, supplying the context and extras that a unit test leaves out."""
        given = self._signature.bind_partial(data, *args).arguments.keys() | kwargs.keys()
        context = data if isinstance(data, Context) else kwargs.get("context") or Context()
        for name in {*self.extra_sources, *self.extra_outputs} - given:
            kwargs[name] = context.get_source(name) if name in context.extras else _Scratch(list)
        if self.wants_context and "context" not in given:
            kwargs["context"] = context
        return self.function(data, *args, **kwargs)

    def wrong_result(self, result: object, expected: str) -> PhaserError:
        found = "nothing" if result is None else f"a value of type {type(result).__name__}"
        return PhaserError(f"Step {self.__name__!r} returned {found}. It must return {expected}.")


class WholeTableStep(FunctionStep):
    """A user's function that gets every row at once, or with `partition_by` whole groups."""

    # As dicts, this many take about 100 MB.
    bundle_cells = 1_000_000
    pass_row_nums = True

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        check_size: bool = False,
        partition_by: Sequence[str] | str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(function, **options)
        self.partition_by = _names(partition_by)
        self.check_size = check_size

    def transform(self, table: Table, ledger: Ledger) -> Table:
        raise NotImplementedError

    def run(self, table: Table, ledger: Ledger) -> Table:
        try:
            if self.partition_by:
                transform = partial(self.transform, ledger=ledger)
                result = by_groups(
                    table,
                    self.partition_by,
                    self.__name__,
                    transform,
                    self.bundle_cells,
                    not self.pass_row_nums,
                )
            else:
                result = self.transform(table, ledger)
        except Exception as error:
            # With no rows, a step may miss a column that an earlier one would have added.
            if not table.open_headers or isinstance(error, DataException) or is_fault(error):
                ledger.table_raised(error)
            return table
        finally:
            ledger.context.locate = None
        if self.check_size and result.height != table.height:
            change = f"The number of rows went from {table.height:,} to {result.height:,}."
            ledger.note(WARNING, change, "check_size")
        return result


class _Scratch(defaultdict[Any, Any]):
    """Stands in for an extra in a unit test, whether the step takes it for a dict or a list."""

    def append(self, _: Any) -> None: ...

    def extend(self, _: Any) -> None: ...


def _names(extras: Sequence[str | Extra] | str | None) -> list[str]:
    return [
        name_of(extra) for extra in ([extras] if isinstance(extras, str | Extra) else extras or ())
    ]


S = TypeVar("S", bound=FunctionStep)


class Decorator(Generic[S]):
    """A step decorator that works bare or with options."""

    def __init__(self, step_type: type[S]) -> None:
        self._type = step_type
        self.__doc__ = step_type.__doc__
        self.__name__ = f"{step_type.kind}_step"

    @overload
    def __call__(self, function: Callable[..., Any], /, **options: Unpack[StepOptions]) -> S: ...

    @overload
    def __call__(self, /, **options: Unpack[StepOptions]) -> Callable[[Callable[..., Any]], S]: ...

    def __call__(self, function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
        return partial(self, **options) if function is None else self._type(function, **options)

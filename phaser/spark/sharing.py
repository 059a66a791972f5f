"""Variables and extras: broadcast to the executors, and merged when they come back."""

from collections.abc import Callable, Mapping
from copy import copy
from functools import cache
from inspect import ismethod
from typing import Any, NoReturn

from pyspark.sql import SparkSession

from phaser.context import Context
from phaser.errors import PhaserError
from phaser.events import EventLog
from phaser.extras import Extra
from phaser.spark.shipping import loads, shipped, task_context
from phaser.steps.base import BuiltinStep, FunctionStep, Step
from phaser.table.records import detached

# This little goes with each task sooner than it is broadcast.
_FEW_BYTES = 2**10
_READING = (
    "__getitem__", "__contains__", "__iter__", "__len__", "get", "setdefault", "keys", "values",
    "items", "index", "count",
)  # fmt: skip
_REMOVING = ("__delitem__", "pop", "popitem", "remove", "clear", "sort", "reverse", "insert")


def refusal(step: str | None, what: str, way_out: str) -> PhaserError:
    return PhaserError(f"Step {step!r} cannot run on Spark: {what}. {way_out}")


def sets_variable(step: str | None) -> PhaserError:
    return refusal(
        step,
        "it sets a context variable, which the other workers would not see",
        "Set it in a context step, or add to an ExtraRecords output and read that afterwards.",
    )


class Shared:
    """What one step gets of the driver's context."""

    def __init__(
        self, session: SparkSession, context: Context, name: str | None, step: Step | None
    ) -> None:
        self._step = name
        self._settings = context.working_dir, context.error_policy, context.verbose
        self._with_semicolons = context.with_semicolons
        self._log = _blank(context.log)
        outputs, sources = (step.extra_outputs, step.extra_sources) if step else ((), ())
        self._outputs = {output: _emptied(name, context.extras[output]) for output in outputs}
        variables: Mapping[str, Any] = {}
        if step:
            # Even with no such parameter, a method or a hook can reach the context of its phase.
            variables = context.variables
            sources = list(context.extras) if _may_ask_for_any(step) else sources
        extras = {n: e for n, e in context.extras.items() if n in sources and n not in outputs}
        packed = [
            {n: _packed(value) for n, value in group.items()} for group in (variables, extras)
        ]
        size = sum(len(data or b"") for group in packed for data in group.values())
        self._broadcast = session.sparkContext.broadcast(packed) if size > _FEW_BYTES else None
        self._packed = [] if self._broadcast else packed
        self._given: list[_Given] = []

    def close(self) -> None:
        if self._broadcast:
            self._broadcast.destroy()

    def open(self) -> Context:
        """On an executor, the context for one part."""
        if not self._given:
            packed = self._broadcast.value if self._broadcast else self._packed
            self._given = [_Given(self._step, group) for group in packed]
        context = task_context()
        context.restart({}, {})
        context.working_dir, context.error_policy, context.verbose = self._settings
        context.with_semicolons = self._with_semicolons
        context.log = _blank(self._log)
        context.variables, context.extras = self._given
        for name, extra in self._outputs.items():
            context.extras[name] = extra.holding(_watched(extra.data))
        vars(context).update(get_events=self._refuse_events, phase_has_errors=self._refuse_events)
        return context

    def _refuse_events(self, *_: Any, **__: Any) -> NoReturn:
        what = "it reads the run's events, of which each worker has only its own"
        raise refusal(self._step, what, "Read them in a context step.")

    def gathered(self, context: Context) -> dict[str, tuple[Any, bool]]:
        """On an executor, what the step added to each output, and whether it read that."""
        variables, extras = self._given
        if variables.changes():
            raise sets_variable(self._step)
        for name in extras.changes() - self._outputs.keys():
            what = f"it changes the extra {name!r}, of which each worker has a copy"
            raise refusal(self._step, what, "List it in the step's extra_outputs, and add to it.")
        if context.transactions:
            what = "it waits to write until the run has passed, which workers cannot do"
            raise refusal(self._step, what, "Write result.to_spark() after the run.")
        return {name: _additions(self._step, name, extras[name].data) for name in self._outputs}


def _blank(log: EventLog) -> EventLog:
    """An empty log that words its events as this one does: for YAML, say."""
    other = copy(log)
    EventLog.__init__(other)
    return other


def _may_ask_for_any(step: Step) -> bool:
    if isinstance(step, BuiltinStep):
        return step.__name__ == "filter_rows"
    return not isinstance(step, FunctionStep) or step.wants_context or ismethod(step.function)


def merge(context: Context, additions: Mapping[str, tuple[Any, bool]]) -> None:
    """Add one part's share of each output. Parts come in order."""
    for name, (more, was_read) in additions.items():
        data = context.extras[name].data
        if isinstance(data, list):
            data.extend(more)
            continue
        for key, value in more.items():
            # Without a look at the mapping, a step can only have replaced the value.
            if was_read and key in data:
                value = data[key] | value if isinstance(value, set) else data[key] + value
            data[key] = value


def _packed(value: Any) -> bytes | None:
    try:
        return shipped(value)
    except Exception:
        return None


class _Given(dict[str, Any]):
    """Values from the driver. One that could not be sent is refused only if a step wants it."""

    def __init__(self, step: str | None, packed: Mapping[str, bytes | None]) -> None:
        super().__init__({name: loads(data) for name, data in packed.items() if data})
        self._step = step
        self._unsent = packed.keys() - self.keys()
        self._before = {name: (_data(v), detached(_data(v))) for name, v in self.items()}

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._unsent

    def __missing__(self, name: str) -> NoReturn:
        if name not in self._unsent:
            raise KeyError(name)
        what = f"it uses {name!r} from the context, which cannot be pickled"
        raise refusal(self._step, what, "Make it in a function under @functools.cache.")

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def changes(self) -> set[str]:
        kept = {
            name
            for name, (value, before) in self._before.items()
            if _data(dict.get(self, name)) is value and _is_unchanged(value, before)
        }
        return (self.keys() | self._before.keys()) - kept


def _data(value: Any) -> Any:
    return value.data if isinstance(value, Extra) else value


def _is_unchanged(value: Any, before: Any) -> bool:
    if factory := getattr(value, "default_factory", None):
        # Merely asking a defaultdict for a key adds it.
        value = {key: item for key, item in value.items() if key in before or item != factory()}
    return value is before or bool(value == before)


def _emptied(step: str | None, extra: Extra) -> Extra:
    if not isinstance(extra.data, list | dict):
        what = f"its output {extra.name!r} is neither a list nor a dict"
        raise refusal(step, what, "Use ExtraRecords, or an ExtraMapping of a dict.")
    empty = copy(extra.data)
    empty.clear()
    return extra.holding(empty)


def _watched(empty: Any) -> Any:
    """An empty list or dict like this one, which notes how it is used."""
    factory = getattr(empty, "default_factory", None)
    kind: Any = type(empty)
    return _watching(kind)(*filter(None, [factory]))


@cache
def _watching(kind: type) -> Any:
    def noting(name: str, flag: str) -> Callable[..., Any]:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            setattr(self, flag, True)
            return getattr(kind, name)(self, *args, **kwargs)

        return method

    uses = dict.fromkeys(_READING, "was_read") | dict.fromkeys(_REMOVING, "was_cut")
    methods = {name: noting(name, flag) for name, flag in uses.items() if hasattr(kind, name)}
    return type(kind.__name__, (kind,), {**methods, "was_read": False, "was_cut": False})


def _additions(step: str | None, name: str, data: Any) -> tuple[Any, bool]:
    was_read, was_cut = getattr(data, "was_read", True), getattr(data, "was_cut", True)
    plain: Any = list(data) if isinstance(data, list) else dict(data)
    grows = isinstance(plain, dict) and all(isinstance(v, list | set) for v in plain.values())
    if was_cut or (was_read and not grows):
        raise refusal(
            step,
            f"it reads or replaces what is in its output {name!r}, but each worker has only what "
            "it added itself",
            "Append records, assign keys, or add to lists under keys; count or compare them "
            "afterwards in a context step.",
        )
    return plain, was_read

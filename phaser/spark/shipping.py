"""Code and data as bytes, for the way to the executors and back."""

import io
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import polars as pl
from pyspark import cloudpickle

from phaser.context import Context
from phaser.table.values import objects

_pickling: Any = cloudpickle
_CACHED = type(cache(len))
_WORTH_PACKING = 1000
_INSTALLED = {"site-packages", "dist-packages"}


class _Pickler(_pickling.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is pl.DataFrame and pl.Object in value.dtypes:
            return pl.DataFrame, (value.get_columns(),)
        if kind is pl.DataFrame and value.height > _WORTH_PACKING and value.width:
            # Bytes cost more to pass through Java than to compress.
            return _unpacked, (value.write_ipc_stream(None, compression="lz4").getvalue(),)
        if kind is pl.Series and value.dtype == pl.Object:
            return objects, (value.name, value.to_list())
        if kind is _CACHED and _is_users(sys.modules.get(value.__module__)):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, BaseException):
            # Many cannot be made again from their `args` alone.
            arguments = value.__reduce__()[1] if isinstance(value, OSError) else value.args
            return _exception, (kind, arguments), vars(value)
        if isinstance(value, Context):
            # A step that is a method brings its phase along, and that holds the driver's context.
            return task_context, ()
        if kind.__module__ == "phaser.contracts.step":
            # It would be compiled again, where a user's rules are not registered.
            return object.__new__, (kind,), vars(value) | {"actions": None, "_kwargs": {}}
        return super().reducer_override(value)


def _exception(kind: type[BaseException], arguments: tuple[Any, ...]) -> BaseException:
    return kind(*arguments) if kind.__module__ == "builtins" else kind.__new__(kind, *arguments)


def _unpacked(data: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(data)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


@cache
def task_context() -> Context:
    """The context of whichever step this worker is running."""
    return Context()


def dumps(value: Any) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()


def shipped(value: Any) -> bytes:
    """`value` with the user's own code that it needs, which executors may be unable to import."""
    with suppress(Exception), _by_value():
        return dumps(value)
    # A module that holds a connection, say, can still be imported there.
    return dumps(value)


loads = pickle.loads


@contextmanager
def _by_value() -> Iterator[None]:
    already = _pickling.list_registry_pickle_by_value()
    modules = [m for name, m in list(sys.modules.items()) if name not in already and _is_users(m)]
    modules = [module for module in set(modules) if sys.modules.get(module.__name__) is module]
    for module in modules:
        _pickling.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            _pickling.unregister_pickle_by_value(module)


def _is_users(module: object) -> bool:
    if type(module) is not ModuleType or not isinstance(file := vars(module).get("__file__"), str):
        return False
    return _is_users_file(file, module.__name__.partition(".")[0])


@cache
def _is_users_file(file: str, package: str) -> bool:
    path = Path(file)
    return not (
        package in ("phaser", "pyspark", "py4j")
        or path.suffix != ".py"
        or _INSTALLED.intersection(path.parts)
        or path.is_relative_to(sysconfig.get_path("stdlib"))
    )

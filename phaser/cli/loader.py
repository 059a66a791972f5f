"""Finding the pipeline class that an argument names."""

import argparse
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from phaser.errors import PhaserError, listing, suggestion
from phaser.pipeline import Pipeline


def add_pipeline_argument(parser: argparse.ArgumentParser) -> None:
    forms = "file.py[:Class], module[:Class], or NAME for pipelines/NAME.py"
    parser.add_argument("pipeline", metavar="PIPELINE", help=forms)


def load_pipeline(argument: str) -> type[Pipeline]:
    where, colon, name = argument.rpartition(":")
    if not colon or not name.isidentifier():
        where, name = argument, ""
    module = _module(where)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Pipeline) and value is not Pipeline
    }
    if name:
        if name not in found:
            raise PhaserError(
                f"{where} has no Pipeline subclass {name!r}. It has {listing(found)}."
                + suggestion(name, found)
            )
        return found[name]
    own = {
        key: value for key, value in found.items() if value.__module__ == module.__name__
    } or found
    # A base class with no phases of its own is not what anyone means to run.
    own = {key: value for key, value in own.items() if value.phases} or own
    if not own:
        raise PhaserError(f"{where} defines no subclass of Pipeline.")
    if len(set(own.values())) > 1:
        raise PhaserError(
            f"{where} defines the pipelines {listing(own)}. Name one, as {where}:{next(iter(own))}."
        )
    return next(iter(own.values()))


def _module(where: str) -> ModuleType:
    _importable(Path.cwd())
    if where.endswith(".py"):
        if not Path(where).is_file():
            raise PhaserError(f"There is no file {where!r}.")
        return _from_file(Path(where).resolve())
    if where.isidentifier() and (file := Path("pipelines", f"{where}.py")).is_file():
        return _from_file(file.resolve())
    try:
        if all(part.isidentifier() for part in where.split(".")):
            return importlib.import_module(where)
    except ModuleNotFoundError as error:
        if not f"{where}.".startswith(f"{error.name}."):
            raise
    raise PhaserError(
        f"There is no pipeline {where!r}: it is not a .py file, a module, or in pipelines/."
    )


def _from_file(path: Path) -> ModuleType:
    """Import a file as its package would, so that its own imports work."""
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    _importable(root)
    if len(parts) > 1:
        return importlib.import_module(".".join(parts))
    # A file called csv.py must not take the place of the module of that name.
    name = (
        f"{path.stem}_pipeline"
        if path.stem in {*sys.modules, *sys.stdlib_module_names}
        else path.stem
    )
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _importable(folder: Path) -> None:
    # Last, so that a user's file never hides a library that phaser has yet to import.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))

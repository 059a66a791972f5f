"""Finding the pipeline class that an argument names."""

import argparse
from pathlib import Path
from types import ModuleType

from phaser.errors import PhaserError, listing, suggestion
from phaser.pipeline import Pipeline
from phaser.pipeline.importing import importable, module_from_file, module_named
from phaser.pipeline.variables import typed


def add_pipeline_argument(parser: argparse.ArgumentParser) -> None:
    forms = "file.yaml, file.py[:Class], module[:Class], or NAME for pipelines/NAME.py"
    parser.add_argument("pipeline", metavar="PIPELINE", help=forms)
    parser.add_argument(
        "--var", action="append", default=[], metavar="NAME=VALUE", help="set a variable"
    )


def is_yaml(argument: str) -> bool:
    return argument.lower().endswith((".yaml", ".yml"))


def load_pipeline(
    arguments: argparse.Namespace, working_dir: str | None = None, source: str | None = None
) -> Pipeline:
    variables = dict(map(_variable, arguments.var))
    if is_yaml(arguments.pipeline):
        return Pipeline.from_file(
            arguments.pipeline, variables, working_dir=working_dir, source=source
        )
    pipeline = _pipeline_class(arguments.pipeline)(working_dir=working_dir, source=source)
    pipeline.variables = {**(pipeline.variables or {}), **variables}
    return pipeline


def _variable(assignment: str) -> tuple[str, object]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise PhaserError(f"--var needs NAME=VALUE, not {assignment!r}.")
    return name, typed(text)


def _pipeline_class(argument: str) -> type[Pipeline]:
    where, colon, name = argument.rpartition(":")
    if not colon or not name.isidentifier():
        where, name = argument, ""
    module = load_module(where)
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


def load_module(where: str) -> ModuleType:
    file = Path(where if where.endswith(".py") else f"pipelines/{where}.py")
    if file.is_file():
        importable(Path.cwd())
        return module_from_file(file.resolve())
    if where.endswith(".py"):
        raise PhaserError(f"There is no file {where!r}.")
    if module := module_named(where, Path.cwd()):
        return module
    raise PhaserError(
        f"There is no pipeline or module {where!r}, here, in pipelines/ or installed."
    )

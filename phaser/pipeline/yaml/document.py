"""A pipeline file: its data, its folder, and the line of each key."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

from phaser.contracts.files.yaml_file import load_yaml
from phaser.errors import PhaserError
from phaser.pipeline.importing import module_named
from phaser.pipeline.variables import filled
from phaser.pipeline.yaml.wording import in_yaml
from phaser.quality.entry import Entry


class DeclarationError(PhaserError, ValueError):
    """A mistake in a pipeline file."""


class Document:
    def __init__(self, path: Path, variables: Mapping[str, Any]) -> None:
        self.path = path
        self.folder = path.absolute().parent
        # It and the contracts and modules that it names, which no output may replace.
        self.files = [path.absolute()]
        self._modules: dict[str, ModuleType | None] = {}
        try:
            data = load_yaml(path)
        except ValueError as error:
            raise DeclarationError(f"{error}{self._unquoted_variable(str(error))}") from None
        with self.located():
            self.variables = {**Entry(data).child("variables").data, **variables}
            self.root = Entry(filled({**data, "variables": None}, self.variables))

    @contextmanager
    def located(self) -> Iterator[None]:
        """Add the file and line to a `ValueError` that starts with a key's path."""
        try:
            yield
        except ValueError as error:
            message = str(error)
            paths = [p for p in self._nodes if message.startswith((f"{p}:", f"{p}.", f"{p}["))]
            line = self._nodes[max(paths, key=len, default="")][0]
            # What a user's module raised keeps its traceback.
            cause = error.__cause__
            message = message if cause else in_yaml(message)
            raise DeclarationError(f"{self.path}, line {line}: {message}") from cause

    def _unquoted_variable(self, message: str) -> str:
        """Inside `{...}` or `[...]`, YAML takes a variable's brace for the start of a mapping."""
        if not re.search(r"not valid YAML: while parsing a flow .* but got '\{'", message):
            return ""
        if "${" not in self.path.read_text(errors="replace"):
            return ""
        return ' Inside {...} or [...], put a value that has a variable in quotes: "${NAME}".'

    @contextmanager
    def running(self, entry: Entry, key: str, name: str) -> Iterator[None]:
        """Blame the key for whatever the user's code that it names raises."""
        try:
            yield
        except Exception as error:
            where = self._place_of(error)
            why = error.msg if isinstance(error, SyntaxError) else error
            message = f"cannot load {name!r}: {type(error).__name__}: {why}{where}."
            raise entry.error(message, key) from error

    def _place_of(self, error: Exception) -> str:
        """The last line that the error went through in the code beside this file."""
        places = [(Path(frame.filename), frame.lineno) for frame in extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((Path(error.filename or ""), error.lineno))
        for file, line in reversed(places):
            ours = file.is_relative_to(Path(__file__).parents[2]) or "site-packages" in file.parts
            if file.is_relative_to(self.folder.resolve()) and not ours:
                return f" ({file.name}, line {line})"
        return ""

    def as_written(self, path: str, value: Any) -> Any:
        """A scalar's own spelling, which YAML loses: `NO` is false to it, and `007` is 7."""
        spelling = self._nodes.get(path, (0, None))[1]
        return spelling if isinstance(spelling, str) and "${" not in spelling else value

    @cached_property
    def _nodes(self) -> dict[str, tuple[int, Any]]:
        """For each key's path, its line and its unparsed value."""
        import yaml

        found: dict[str, tuple[int, Any]] = {"": (1, None)}

        def visit(node: Any, path: str, line: int) -> None:
            found[path] = line + 1, node.value
            if node.id == "mapping":
                for key, value in node.value:
                    visit(value, f"{path}.{key.value}" if path else key.value, key.start_mark.line)
            elif node.id == "sequence":
                for index, item in enumerate(node.value):
                    visit(item, f"{path}[{index}]", item.start_mark.line)

        visit(yaml.compose(self.path.read_bytes().replace(b"\t", b" "), yaml.SafeLoader), "", 0)
        return found

    def imported(self, entry: Entry, key: str, reference: Any) -> Any:
        """What `module:name` names. The module may be beside the file."""
        module, _, name = str(reference).partition(":")
        if not name:
            raise entry.unexpected(key, "module:name")
        if module not in self._modules:
            with self.running(entry, key, module):
                self._modules[module] = module_named(module, self.folder)
            if file := getattr(self._modules[module], "__file__", None):
                self.files.append(Path(file))
        if self._modules[module] is None:
            raise entry.error(f"there is no module {module!r} beside the file or installed.", key)
        if not hasattr(self._modules[module], name):
            raise entry.error(f"the module {module!r} has no {name!r}.", key)
        return getattr(self._modules[module], name)

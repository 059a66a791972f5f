"""A pipeline file: its data, its folder, and the line of each key."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from phaser.contracts.files.yaml_file import load_yaml
from phaser.errors import PhaserError
from phaser.pipeline.importing import module_named
from phaser.pipeline.variables import filled
from phaser.quality.entry import Entry


class DeclarationError(PhaserError, ValueError):
    """A mistake in a pipeline file."""


class Document:
    def __init__(self, path: Path, variables: Mapping[str, Any]) -> None:
        self.path = path
        self.folder = path.absolute().parent
        self._modules: dict[str, ModuleType | None] = {}
        try:
            data = load_yaml(path)
        except ValueError as error:
            raise DeclarationError(str(error)) from None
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
            raise DeclarationError(f"{self.path}, line {line}: {message}") from None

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
            self._modules[module] = module_named(module, self.folder)
        if self._modules[module] is None:
            raise entry.error(f"there is no module {module!r} beside the file or installed.", key)
        if not hasattr(self._modules[module], name):
            raise entry.error(f"the module {module!r} has no {name!r}.", key)
        return getattr(self._modules[module], name)

"""Importing a user's module from a file or by name."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType


def module_from_file(path: Path) -> ModuleType:
    """Import a file as its package would, so that its own imports work."""
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    importable(root)
    if len(parts) > 1:
        return importlib.import_module(".".join(parts))
    # A file called csv.py must not take the place of the module of that name.
    taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    name = f"{path.stem}_pipeline" if taken else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        # Or the next attempt would find the half that ran.
        del sys.modules[name]
        raise
    return module


def module_named(name: str, folder: Path) -> ModuleType | None:
    """The module, looked for in `folder` too, or None if there is none of that name."""
    if not all(part.isidentifier() for part in name.split(".")):
        return None
    if (file := folder.resolve() / f"{name}.py").is_file():
        known = sys.modules.get(name)
        return (
            known
            if known and getattr(known, "__file__", None) == str(file)
            else module_from_file(file)
        )
    importable(folder.resolve())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise


def importable(folder: Path) -> None:
    # Last, so that a user's file never hides a library that phaser has yet to import.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))

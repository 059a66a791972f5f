"""Importing a package that only an extra brings."""

import re
from importlib import import_module
from types import ModuleType

from phaser.errors import MissingExtraError


def optional(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        # Slow to import, and only this message needs it.
        from importlib.metadata import PackageNotFoundError, requires

        message = (
            f'This needs the {extra!r} extra. In phaser\'s folder, run: pip install ".[{extra}]"'
        )
        try:
            needs = [need for need in requires("phaser") or () if re.search(f"== .{extra}.$", need)]
        except PackageNotFoundError:
            needs = []
        # Someone who installed a wheel or a git URL has no such folder.
        if packages := " ".join(f'"{need.partition(";")[0]}"' for need in needs):
            message += f" Or, from anywhere: pip install {packages}"
        raise MissingExtraError(message) from error

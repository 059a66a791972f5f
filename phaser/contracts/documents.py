"""What contracts and boundaries share as plain data and as YAML."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any

from phaser.contracts.schema import Schema
from phaser.contracts.thresholds import Thresholds
from phaser.formats.staging import Staging

FilePath = str | os.PathLike[str]

_PLAIN = (type(None), bool, int, float, str, date, datetime)


@contextmanager
def located(where: object) -> Iterator[None]:
    """Start the message of a `ValueError` or `TypeError` with where it arose."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{where}: {error}").with_traceback(error.__traceback__) from None


def plain(value: Any, strict: bool = True) -> Any:
    """A copy of `value` made of dicts, lists and scalars. If `strict`, other things are refused."""
    if isinstance(value, Thresholds | Schema):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {plain(key, strict): plain(item, strict) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item, strict) for item in value]
    if isinstance(value, set | frozenset):
        return [plain(item, strict) for item in sorted(value, key=repr)]
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if strict and type(value) not in (*_PLAIN, list):
        raise ValueError(
            f"a {type(value).__name__} is not plain data, so it cannot be written. "
            "Use numbers, text, dates, lists and dicts, or keep this contract in Python."
        )
    return value


def without_defaults(data: Mapping[str, Any], **defaults: Any) -> dict[str, Any]:
    """`data` without its nulls, and without the entries that equal `defaults`."""
    return {key: value for key, value in data.items() if value not in (None, defaults.get(key))}


def as_yaml(data: Mapping[str, Any], path: FilePath | None) -> str:
    """Block-style text, which also replaces the file at `path`, whole or not at all."""
    import yaml

    text = yaml.safe_dump(plain(data), sort_keys=False, allow_unicode=True)
    if path is not None:
        with Staging() as staging:
            staging.path_for(Path(path)).write_text(text, encoding="utf-8")
            staging.commit()
    return text

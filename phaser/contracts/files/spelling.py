"""Telling the three spellings of a contract apart."""

from collections.abc import Mapping
from typing import Any

from phaser.contracts.files.json_schema import from_json_schema
from phaser.contracts.files.odcs_read import from_odcs


def our_spelling(data: Any, *, object_name: str | None = None) -> Any:
    """A JSON Schema or ODCS contract as our own mapping. Anything else comes back as it is.

    `object_name` picks one object of an ODCS contract. Raises `ValueError`, naming the key.

    >>> record = {"properties": {"ref": {"type": "integer"}}, "required": ["ref"]}
    >>> our_spelling({"metadata": {"name": "loans"}, "json_schema": record})
    {'name': 'loans', 'columns': [{'name': 'ref', 'type': 'int', 'null': False}]}
    """
    keys = data.keys() if isinstance(data, Mapping) else set()
    if keys & {"kind", "apiVersion"}:
        return from_odcs(data, object_name)
    if object_name is not None:
        raise ValueError(
            f"The object {object_name!r} was asked for, but only an ODCS contract has objects. "
            "Leave the object's name out."
        )
    if keys & {"json_schema", "metadata", "$schema", "properties"}:
        return from_json_schema(data)
    return data

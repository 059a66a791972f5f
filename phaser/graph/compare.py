"""A frame's schema against its model's: the one comparison, for every frame library."""

from collections.abc import Iterator, Mapping
from typing import Any

from phaser.graph.errors import Violation
from phaser.graph.frames.base import Fields, Types
from phaser.graph.markers import Marker


def violations(
    given: Fields, expected: Mapping[str, Any], marker: Marker, types: Types
) -> list[Violation]:
    """Every difference that `marker` cannot mend."""

    def of_fields(given: Fields, expected: Mapping[str, Any], prefix: str) -> Iterator[Violation]:
        drops = marker.drops_nested if prefix else marker.drops_columns
        found = dict(reversed(given))
        for name, dtype in expected.items():
            if name in found:
                yield from of_type(found[name], dtype, prefix + name)
            else:
                yield Violation("missing", prefix + name, None, dtype)
        seen = set()
        for name, dtype in given:
            if name in expected and name in seen:
                yield Violation("additional", prefix + name, dtype, None, "the name is repeated")
            elif name not in expected and not drops:
                yield Violation("additional", prefix + name, dtype, None)
            seen.add(name)

    def of_type(given: Any, expected: Any, path: str) -> Iterator[Violation]:
        if types.same(given, expected):
            return
        fields, wanted_fields = types.fields_of(given), types.fields_of(expected)
        item, wanted_item = types.item_of(given), types.item_of(expected)
        if fields is not None and wanted_fields is not None:
            yield from of_fields(fields, dict(wanted_fields), f"{path}.")
        elif item is not None and wanted_item is not None:
            yield from of_type(item, wanted_item, f"{path}[]")
        elif not marker.casts:
            yield Violation("type_mismatch", path, given, expected)
        elif not types.castable(given, expected):
            yield Violation("type_mismatch", path, given, expected, "there is no such cast")

    return list(of_fields(given, expected, ""))

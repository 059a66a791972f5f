"""Which record a foreign key's cell stands for. `7` may be an id or a code, so it must be said."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl
from django.db import models

from phaser.django.fields import Field, QuerySet, fields_named, key_label, stored_as, table_label
from phaser.django.lookup import records_by_key
from phaser.django.model_column import KeyMeaning
from phaser.errors import DataException, PhaserError, TableError
from phaser.table import Table
from phaser.table.meanings import CHANGED, meanings_of
from phaser.table.names import header_key
from phaser.table.text import text_of
from phaser.table.values import is_missing, missing_cells


class Reference(NamedTuple):
    """Cells that hold something other than the foreign key itself."""

    path: str
    key: Field
    records: Callable[[], QuerySet]

    def resolve(self, cells: Sequence[Any], target: Field, database: str) -> list[Any]:
        """For each cell, its record's `target`."""
        records = self.records().using(database)
        keys = [(cell,) for cell in dict.fromkeys(cells) if cell not in (None, "")]
        found = records_by_key(records, [self.path], keys, [target.attname])
        for key in keys:
            # A join in the queryset may repeat a record.
            if (count := len(set(found.get(key, ())))) != 1:
                raise DataException(how_many(count, records, self.path, key[0]))
        return [found[cell,][0][0] if (cell,) in found else None for cell in cells]


def how_many(count: int, records: QuerySet, name: str, value: Any) -> str:
    meta, which = records.model._meta, "eligible " if records.query.has_filters() else ""
    one, several = f"{which}{meta.verbose_name}", f"{which}{meta.verbose_name_plural}"
    some = f"{count} {several} have" if count else f"no {one} has"
    return f"{some} the {name} '{text_of(value)}'"


def reference_of(
    field: "models.ForeignKey[Any, Any]", table: Table, header: str, phase: str
) -> Reference | None:
    """None if the cells are instances or the key's own values."""
    sample = next(_plain_values(table, header), None)
    if sample is None:
        return None
    related, named = field.related_model, _named_by(field, header)
    named_id = header_key(header) == header_key(field.attname)
    meaning = meanings_of(table).get(header, {})
    is_target = meaning.get("key") == key_label(stored_as(field.target_field))
    if not (is_target or table_label(related) in meaning.get("models", ())):
        meaning = {}
    path, other = meaning.get("field"), meaning.get("also")

    def unclear(why: str) -> TableError:
        return _unclear(field, header, sample, why)

    if meaning.get(CHANGED) and not (named or (is_target and named_id)):
        raise unclear(f"and they were changed after a ModelColumn checked them as {path!r}")
    if named and meaning and named.name != path and not meaning.get(CHANGED):
        other = None if is_target and named == field.target_field else named.name
    if other:
        raise unclear(f"which are declared both as {other!r} and as {path!r}")
    if meaning and (not named or named.name == path):
        reference = None if is_target else _declared(meaning, field, header, phase)
    elif named:
        reference = Reference(named.name, named, related._base_manager.all)
    elif named_id:
        reference = None
    else:
        raise unclear(f"and nothing says which field of {related.__name__} they are")
    if reference and any(map(_is_instance, _objects(table, header))):
        raise unclear("mixed with instances")
    return reference


def _named_by(field: "models.ForeignKey[Any, Any]", header: str) -> Field | None:
    """The field that a header like `supplier__code` names."""
    if not (name := header.partition("__")[2]):
        return None
    known = {header_key(f.name): f.name for f in field.related_model._meta.concrete_fields}
    return fields_named(field.related_model, [known.get(header_key(name), name)])[0]


def _declared(
    meaning: dict[str, Any], field: "models.ForeignKey[Any, Any]", header: str, phase: str
) -> Reference:
    if isinstance(meaning, KeyMeaning):
        column = meaning.column
        return Reference(column.field, column.key, column.get_queryset)
    related = field.related_model
    if meaning.get("whole") != table_label(related):
        raise PhaserError(
            f"These rows are from an earlier run, so the queryset in which a ModelColumn found "
            f"{header!r} is not at hand. Declare that column in phase {phase!r} too, "
            "or run the whole pipeline on the source."
        )
    [key] = fields_named(related, [meaning["field"]])
    return Reference(key.name, key, related._base_manager.all)


def _unclear(field: "models.ForeignKey[Any, Any]", header: str, value: Any, why: str) -> TableError:
    names = [f.name for f in field.related_model._meta.concrete_fields if f != field.target_field]
    like = "code" if "code" in names or not names else names[0]
    return TableError(
        f"The column {header!r} has values such as '{text_of(value)}' for "
        f"{field.model.__name__}.{field.name}, {why}. Name the column {field.attname!r} for "
        f"{field.target_field.name}s, or like '{field.name}__{like}' for another field; or "
        "declare it with a ModelColumn after the last step that sets it.",
        code="ambiguous",
        column=header,
    )


def _is_instance(cell: Any) -> bool:
    return isinstance(cell, models.Model)


def _objects(table: Table, header: str) -> Iterator[Any]:
    for part in table.parts(header) if header in table.mixed else ():
        yield from part.to_list()


def _plain_values(table: Table, header: str) -> Iterator[Any]:
    """Cells that are neither empty nor instances."""
    for part in table.parts(header):
        cells = part.to_list() if part.dtype == pl.Object else part.filter(~missing_cells(part))
        yield from (cell for cell in cells if not (_is_instance(cell) or is_missing(cell)))

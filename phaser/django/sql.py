"""The two statements that the ORM has no good form for."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db import connections, models

from phaser.django.fields import Field, Model
from phaser.django.lookup import Key


def update_many(model: Model, database: str, changes: Mapping[Key, Mapping[Field, Any]]) -> None:
    """Set some fields of each record, found by its primary key.

    `bulk_update` builds an expression for every cell, which is many times slower, and an upsert
    needs every required column even for a record that exists.
    """
    connection, meta = connections[database], model._meta
    quoted = connection.ops.quote_name
    compiler = models.QuerySet(model).query.get_compiler(database)

    def terms(values: Mapping[Any, Any], parameters: list[Any]) -> list[str]:
        written = []
        for field, value in values.items():
            parameters.append(value := field.get_db_prep_save(value, connection))
            own = getattr(field, "get_placeholder", None)
            placeholder = own(value, compiler, connection) if own else "%s"
            written.append(f"{quoted(field.column)} = {placeholder}")
        return written

    statements = defaultdict(list)
    for key, values in changes.items():
        parameters: list[Any] = []
        assignments = ", ".join(terms(values, parameters))
        where = " AND ".join(terms(dict(zip(meta.pk_fields, key, strict=True)), parameters))
        statement = f"UPDATE {quoted(meta.db_table)} SET {assignments} WHERE {where}"
        statements[statement].append(parameters)
    with connection.cursor() as cursor:
        for statement, each in statements.items():
            cursor.executemany(statement, each)


def move_sequence_past(model: Model, database: str, highest: int) -> None:
    """PostgreSQL would later hand out ids that rows brought with them.

    Django's own reset can also move a sequence back, and so give out a deleted record's id again.
    """
    connection, meta = connections[database], model._meta
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT setval(name, %s) FROM pg_get_serial_sequence(%s, %s) AS name "
                "WHERE nextval(name) < %s",
                [highest, connection.ops.quote_name(meta.db_table), meta.pk.column, highest],
            )

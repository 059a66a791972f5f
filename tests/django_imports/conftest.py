import os
import sqlite3

import pytest
from django_imports.postgres import cluster, why_no_postgres
from django_imports.project import Router

# isort: split
from django.apps import apps
from django.core.management.color import no_style
from django.db import connections
from django_imports.models import Supplier

# The search for doctests would import these a second time, under other names.
collect_ignore = ["models.py", "project.py"]


def _create_tables(connection):
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)


@pytest.fixture(scope="package")
def sqlite():
    connection = connections["default"]
    _create_tables(connection)
    # Builds differ, so hold this one to the limit that Django states.
    connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    yield connection
    # Django never closes a database that is in memory.
    connection.connection.close()
    del connections["default"]


@pytest.fixture(scope="package")
def postgres():
    if why := why_no_postgres():
        (pytest.fail if os.environ.get("PHASER_REQUIRE_POSTGRES") else pytest.skip)(why)
    with cluster() as settings:
        connections.settings["postgres"] = connections.settings["default"] | settings
        connection = connections["postgres"]
        with connection.cursor() as cursor:
            cursor.execute(
                "CREATE COLLATION nocase "
                "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
            )
        _create_tables(connection)
        yield connection
        connection.close()
        del connections["postgres"], connections.settings["postgres"]


@pytest.fixture(autouse=True)
def _despite_event_loops(monkeypatch):
    """A browser test may have left one running on this thread."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, monkeypatch):
    """The connection to a database that has three suppliers. Commits are real."""
    connection = request.getfixturevalue(request.param)
    monkeypatch.setattr(Router, "alias", connection.alias)
    for code in ("ACME", "007"):
        Supplier.objects.create(code=code)
    Supplier.objects.create(code="GONE", active=False)
    yield connection
    assert not connection.in_atomic_block
    tables = [model._meta.db_table for model in apps.get_models()]
    flush = connection.ops.sql_flush(no_style(), tables, reset_sequences=True)
    connection.ops.execute_sql_flush(flush)

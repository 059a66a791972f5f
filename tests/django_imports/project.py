"""Settings for these tests. They leave the process's time zone and logging alone."""

import pytest

django = pytest.importorskip("django", reason="The Django tests need the django extra.")

from django.conf import settings  # noqa: E402


class Router:
    """Sends every query to the database that is under test."""

    alias = "default"

    def db_for_read(self, model, **hints):
        return self.alias

    db_for_write = db_for_read


settings.configure(
    # conftest.py adds PostgreSQL, once it has started.
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    DATABASE_ROUTERS=[Router()],
    INSTALLED_APPS=["django_imports"],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    LOGGING_CONFIG=None,
    TIME_ZONE="Europe/Oslo",
    USE_TZ=True,
)
django.setup()

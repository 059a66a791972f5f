import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from orders import BAD, GOOD
from spark_sessions import LOCAL, Sessions

pytest.register_assert_rewrite("engines")

_shared = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
# Seeded and quick by default. HYPOTHESIS_PROFILE=thorough explores new cases.
settings.register_profile("quick", max_examples=100, derandomize=True, **_shared)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **_shared)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def order_files(tmp_path, monkeypatch):
    """Work in a folder that holds only good.csv and bad.csv."""
    monkeypatch.chdir(tmp_path)
    Path("good.csv").write_text(GOOD)
    Path("bad.csv").write_text(BAD)


@pytest.fixture(scope="session")
def spark_sessions(tmp_path_factory):
    sessions = Sessions(tmp_path_factory.mktemp("spark"))
    yield sessions
    sessions.stop()


@pytest.fixture
def spark(spark_sessions):
    return spark_sessions.on(LOCAL)

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from orders import BAD, GOOD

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

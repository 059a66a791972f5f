import os

from hypothesis import HealthCheck, settings

_shared = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
# Seeded and quick by default. HYPOTHESIS_PROFILE=thorough explores new cases.
settings.register_profile("quick", max_examples=100, derandomize=True, **_shared)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **_shared)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

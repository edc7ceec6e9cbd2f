import os

from hypothesis import settings

pytest_plugins = ["remit.testing.fixtures"]

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# No test may reach a developer's own servers or a real model by accident.
for name in list(os.environ):
    if name.startswith(("TEMPORAL_", "OPENAI_", "ANTHROPIC_", "REMIT_", "OTEL_")) or name == "DATABASE_URL":
        os.environ[f"OUTER_{name}"] = os.environ.pop(name)

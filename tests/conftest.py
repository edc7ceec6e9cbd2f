import gc
import os

from hypothesis import settings

# With every SDK in one process, collections at the default threshold take half of the time spent importing.
gc.set_threshold(50_000, 20, 100)

pytest_plugins = ["remit.testing.fixtures"]

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# No test may reach a developer's own servers or a real model by accident.
for name in list(os.environ):
    if name.startswith(("TEMPORAL_", "OPENAI_", "ANTHROPIC_", "REMIT_", "OTEL_")) or name == "DATABASE_URL":
        os.environ[f"OUTER_{name}"] = os.environ.pop(name)


# These mostly wait, for leases and timeouts. Started first, they wait while the others work.
LONGEST = ("drill/test_drill.py", "crashes/test_workers.py")


def pytest_collection_modifyitems(items):
    places = {f"tests/{name}": place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))
    gc.freeze()

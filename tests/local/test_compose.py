import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

FILE = Path(__file__).parents[2] / "docker-compose.yml"

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on the PATH")


def services(**settings):
    result = subprocess.run(
        ["docker-compose", "--file", FILE, "--env-file", os.devnull, "config", "--format", "json"],
        env={"PATH": os.environ["PATH"], **settings},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def test_every_port_is_published_on_loopback_only():
    assert {port.get("host_ip") for service in services().values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }


def test_a_service_that_is_awaited_can_become_ready():
    stack = services()
    assert {"migrate", "temporal-namespace", "gateway"} <= stack["worker"]["depends_on"].keys()
    for service in stack.values():
        for name, wait in service.get("depends_on", {}).items():
            if wait["condition"] == "service_healthy":
                assert stack[name]["healthcheck"]["test"]
            else:
                assert "restart" not in stack[name]


def test_only_the_worker_gets_the_model_key_and_unset_settings_stay_unset():
    stack = services(OPENAI_API_KEY="key", DATABASE_URL="postgresql://127.0.0.1/mine")
    assert [name for name, service in stack.items() if "key" in service.get("environment", {}).values()] == ["worker"]
    assert stack["worker"]["environment"].get("OPENAI_BASE_URL") is None
    assert "@postgres:5432/" in stack["worker"]["environment"]["DATABASE_URL"]

import pytest
from aiohttp import web

from remit.core.settings import Settings
from remit.models import Endpoints
from tests.models.wire_server import WireServer


@pytest.fixture
async def wire(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    server = WireServer()
    runner = web.ServerRunner(web.Server(server.serve, handler_cancellation=True), shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    server.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    server.endpoints = Endpoints(server.url, settings=Settings(anthropic_base_url=server.url))
    yield server
    await server.endpoints.close()
    await runner.cleanup()

"""The shop's webhook, served as a user would serve it."""

import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn

from remit.examples.shop.gateway import Gateway
from remit.examples.shop.on_stripe.webhook import app
from remit.testing import eventually

SECRET = "whsec_for_the_test"


@asynccontextmanager
async def gateway_with_webhook(stack, monkeypatch):
    monkeypatch.setenv("STRIPE_WEBHOOK_SECRET", SECRET)
    monkeypatch.setenv("DATABASE_URL", stack.database_url)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        serving = asyncio.create_task(server.serve([listening]))
        try:
            await eventually(lambda: server.started or serving.done())
            async with Gateway(delay=600) as gateway:
                gateway.webhook = f"http://127.0.0.1:{listening.getsockname()[1]}/stripe", SECRET
                yield gateway
        finally:
            server.should_exit = True
            await serving

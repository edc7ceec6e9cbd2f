"""The health check."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Literal

from fastapi import APIRouter, Response

from remit.client.operator import connections_of
from remit.core.data import Data
from remit.ledger.store import queries
from remit.server.hub import Shared

router = APIRouter(tags=["Health"])

_PATIENCE = timedelta(seconds=2)


class Health(Data):
    status: Literal["ok", "degraded", "down"]
    postgres: bool
    temporal: bool


async def _works(probe: Callable[[], Awaitable[object]]) -> bool:
    try:
        await probe()
    except Exception:
        return False
    return True


@router.get("/healthz", responses={503: {"model": Health, "description": "Postgres is out of reach."}})
async def health(hub: Shared, response: Response) -> Health:
    """200 while Postgres answers, since approvals need nothing else. Never takes much over two seconds."""

    async def temporal() -> None:
        await (await connections_of(hub.client).temporal()).service_client.check_health(timeout=_PATIENCE)

    # A probe that hangs is left running and shared: cancelling a query can itself wait on the server.
    for name, probe in (("postgres", lambda: queries.paused(hub.db)), ("temporal", temporal)):
        if name not in hub.probes or hub.probes[name].done():
            hub.probes[name] = asyncio.create_task(_works(probe))
    probes = dict(hub.probes)
    await asyncio.wait(probes.values(), timeout=_PATIENCE.total_seconds())
    up = {name: task.done() and task.result() for name, task in probes.items()}
    response.status_code = 200 if up["postgres"] else 503
    return Health(status="ok" if all(up.values()) else "degraded" if up["postgres"] else "down", **up)

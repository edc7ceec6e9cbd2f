"""`remit mcp`: a team's tools and effects for any MCP client."""

import asyncio
import io
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from remit.agents.team import Team
from remit.apps import load_teams
from remit.cli.apps import App
from remit.cli.running import run, stop_requested, working
from remit.cli.terminal import err
from remit.core import limits, logs
from remit.core.settings import Settings, environment
from remit.errors import InvalidInput

if TYPE_CHECKING:
    from remit.embedded import Ledger

_HOST, _PORT = "127.0.0.1", 8001


def command(
    app: App,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Which team, if APP has several.")] = None,
    host: Annotated[str | None, typer.Option(help=f"The address to listen on: {_HOST}. 0.0.0.0 is all.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65_535, help=f"{_PORT}. 0 takes a free port.")] = None,
    stdio: Annotated[bool, typer.Option("--stdio", help="Serve one local client, with no token.")] = False,
    principal: Annotated[str | None, typer.Option(help="With --stdio: the customer that the client acts for.")] = None,
    tenant: Annotated[str | None, typer.Option(help="With --stdio: that customer's tenant.")] = None,
) -> None:
    """Serve a team's tools, effects and decisions to MCP clients."""
    if stdio and (host is not None or port is not None):
        raise InvalidInput("--stdio listens on no address. Leave out --host and --port.")
    if not stdio and (principal is not None or tenant is not None):
        raise InvalidInput("--principal and --tenant go with --stdio. Over HTTP, give them to `remit token create`.")
    principal, tenant = limits.check_principal(principal), limits.check_tenant(tenant)
    # Before the team's code is imported: a stray print() would break the protocol.
    wire = _taken_stdout() if stdio else None
    os.environ.update(environment())
    chosen = _chosen(load_teams(app), team)
    if wire is None:
        run(_over_http(chosen, host or _HOST, _PORT if port is None else port))
    elif chosen.require_tenant and tenant is None:
        raise InvalidInput(f'Team "{chosen.name}" requires a tenant. Add --tenant.')
    else:
        run(_over_stdio(chosen, principal, tenant, wire))


def _taken_stdout() -> TextIO:
    wire, sys.stdout = sys.stdout, sys.stderr
    if isinstance(wire, io.TextIOWrapper):
        wire.reconfigure(encoding="utf-8", newline="\n")
    return wire


def _chosen(teams: list[Team], name: str | None) -> Team:
    match [team for team in teams if name in (None, team.name)]:
        case [only]:
            return only
    raise InvalidInput(f"Choose one of APP's teams with --team: {', '.join(team.name for team in teams)}.")


async def _over_http(team: Team, host: str, port: int) -> None:
    from remit.embedded import parts_of
    from remit.embedded.toolset import Toolset
    from remit.mcp import http
    from remit.server.hosting import hosting
    from remit.server.rates import PER_MINUTE, Rates

    rate = environment().get("REMIT_RATE_LIMIT", str(PER_MINUTE)).strip()
    if not (rate.isascii() and rate.isdigit()):
        raise InvalidInput(f"REMIT_RATE_LIMIT is {rate!r}. Set it to a number of requests a minute, or 0 for no limit.")
    async with (
        _working(team) as ledger,
        http.application(Toolset(ledger), parts_of(ledger).db, Rates(int(rate)).spend) as app,
        hosting(app, host=host, port=port) as url,
    ):
        with stop_requested() as stop:
            err.print(f'Serving the team "{team.name}" to MCP clients at {url}{http.PATH}', soft_wrap=True)
            err.print("Make a token with: remit token create NAME --role client --principal CUSTOMER", soft_wrap=True)
            await stop.wait()


async def _over_stdio(team: Team, principal: str | None, tenant: str | None, wire: TextIO) -> None:
    from remit.embedded.toolset import Asker, Toolset
    from remit.mcp import stdio

    async with _working(team) as ledger:
        with stop_requested() as stop:
            serving = asyncio.create_task(stdio.serve(Toolset(ledger), Asker(principal=principal, tenant=tenant), wire))
            serving.add_done_callback(lambda _: stop.set())
            try:
                await stop.wait()
            finally:
                serving.cancel()
                await asyncio.wait([serving])
            if not serving.cancelled():
                serving.result()


@asynccontextmanager
async def _working(team: Team) -> AsyncIterator["Ledger"]:
    """A `Ledger` does all of the ledger's work. Where there is a Temporal, a worker adds edits and conversations."""
    from remit import telemetry
    from remit.embedded import Ledger, parts_of
    from remit.temporal import connect_temporal, has_worker
    from remit.worker import Plugin

    settings = Settings.load()
    logs.configure(settings)
    async with Ledger(team) as ledger, AsyncExitStack() as held:
        observers = await held.enter_async_context(telemetry.from_settings(None, database_url=settings.database_url))
        if "TEMPORAL_ADDRESS" in environment():
            temporal, parts = await connect_temporal(), parts_of(ledger)
            await has_worker(temporal, team.name)
            shared = replace(parts.team, lifespan=lambda: nullcontext(parts.deps))
            await held.enter_async_context(working(temporal, {shared: [Plugin(shared), *observers]}, settings))
        yield ledger

"""`remit dev`"""

import os
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from remit import telemetry
from remit.agents.agent import Agent
from remit.agents.model import Model, Price
from remit.agents.rebuild import with_agents
from remit.agents.team import Roster, Team
from remit.apps import load, load_teams
from remit.cli import dev_file
from remit.cli.apps import App
from remit.cli.running import require_worker, run, stop_requested, working
from remit.cli.stand_in import StandIn
from remit.cli.terminal import err, out, plain
from remit.client import connect, migrate
from remit.core.settings import Settings, read_dotenv
from remit.errors import InvalidInput
from remit.local import Services
from remit.temporal import connect_temporal
from remit.testing.scripted import Script, ScriptedModel
from remit.worker import HarnessPlugin


def command(
    app: App,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the API and console. 0 picks a free one.")] = 0,
) -> None:
    """Run APP on embedded Temporal and Postgres, with the API and the console. Data is kept in .remit/."""
    given = read_dotenv() | {name: value for name, value in os.environ.items() if value}
    if overriding := [name for name in ("DATABASE_URL", "TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE") if name in given]:
        names = " and ".join(overriding)
        _note(f"`remit dev` uses servers of its own, but other commands follow your {names}. Unset to reach it.")
    with dev_file.claimed() as folder:
        run(_serve(app, folder, port, {n: v for n, v in given.items() if not n.startswith("TEMPORAL_")}))


def _note(text: str) -> None:
    err.print(plain(text, "yellow"), soft_wrap=True)


async def _serve(app: str, folder: Path, port: int, given: dict[str, str]) -> None:
    from remit.server import serving

    async with AsyncExitStack() as held:
        services = await held.enter_async_context(Services(folder, ui=True))
        found = {
            "DATABASE_URL": services.database_url,
            "TEMPORAL_ADDRESS": services.temporal_address,
            "TEMPORAL_NAMESPACE": "default",
        }
        # Before APP is imported, so that code which reads these as it loads gets the embedded servers.
        os.environ.update(found)
        teams = load_teams(app)
        env = {"REMIT_LOG_LEVEL": "warning", "REMIT_SHUTDOWN_SECONDS": "3"} | given | found
        settings = Settings.load(env)
        await migrate(services.database_url)
        temporal = await connect_temporal(env | {"TEMPORAL_CONFIG_FILE": os.devnull})
        unset = [team for team in teams if any(_lacks_model(a, settings) for a in Roster.of(team).agents.values())]
        script = _script_beside(app)
        teams = [await _scripted(t, script or StandIn(t), settings, held) if t in unset else t for t in teams]
        client = await held.enter_async_context(connect(temporal=temporal, database_url=services.database_url))
        observers = await held.enter_async_context(telemetry.from_settings(env, database_url=services.database_url))
        plugins = {team: [HarnessPlugin(team, settings), *observers] for team in teams}
        await held.enter_async_context(working(temporal, plugins, settings))
        server = await held.enter_async_context(
            serving(client, host="127.0.0.1", port=port, temporal_ui=services.ui_url, teams=[t.name for t in teams])
        )
        for team in teams:
            await require_worker(client, team.name, seconds=120)
        with stop_requested() as stop:
            dev_file.publish(folder, found)
            _greet(teams, server.url, await server.sign_in_link(), services.ui_url)
            if unset:
                how = "it follows the `script` beside the team" if script else "it makes the tool calls that you type"
                _note(f"No model is configured, so a scripted one stands in: {how}.")
                _note("For a real one, set REMIT_MODEL and OPENAI_API_KEY (or OPENAI_BASE_URL) in .env.")
            await stop.wait()
            err.print("Stopping.", style="dim")


def _lacks_model(agent: Agent, settings: Settings) -> bool:
    if isinstance(agent.model, Model) and (agent.model.base_url or agent.model.api_key):
        return False
    api = agent.model.api if isinstance(agent.model, Model) else None
    return not ((agent.model or settings.model) and settings.has_model_server(api))


def _script_beside(app: str) -> Script | None:
    with suppress(InvalidInput):
        script = load(f"{app.rpartition(':')[0] or app}:script")
        if callable(script):
            return script
    return None


async def _scripted(team: Team, script: Script, settings: Settings, held: AsyncExitStack) -> Team:
    served = await held.enter_async_context(ScriptedModel(script, keep_requests=False))
    model = Model("scripted", base_url=served.base_url, api_key="scripted", price=Price(input=0, output=0))
    return with_agents(team, lambda agent: replace(agent, model=model) if _lacks_model(agent, settings) else agent)


def _greet(teams: list[Team], api: str, console: str, temporal_ui: str | None) -> None:
    out.print(plain(f"Remit is ready, serving {', '.join(team.name for team in teams)}.", "bold green"))
    rows = {"Console": console, "API": api, "Temporal UI": temporal_ui}
    if talking := next((team for team in teams if team.orchestrator), None):
        rows["Try"] = f"remit chat {talking.name} --principal C-9931    (in this folder, in another terminal)"
    for name, value in rows.items():
        out.print(Text(f"  {name:<12}", "dim") + plain(value), soft_wrap=True)
